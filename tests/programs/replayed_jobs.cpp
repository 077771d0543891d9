// Jobs that job_test.py and spark_test.py run in task processes:  replayed_jobs --job NAME...

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <map>
#include <trivet/pipes.hpp>

namespace {

using trivet::Job;

trivet::Pipe<int> numbers() { return trivet::from_values<int>({1, 2, 3, 4, 5, 6}); }

/// Prints how many processes ran its map, and whether the driver was one.
void count_processes(Job& job) {
  const int driver = job.once([] { return ::getpid(); });
  const auto tasks = job.run(numbers().map([](int) { return ::getpid(); }).group_by(std::identity{}).size().collect());
  const bool in_driver = std::ranges::any_of(tasks, [&](const auto& task) { return task.first == driver; });
  std::cout << tasks.size() << ' ' << in_driver << '\n';
}

/// Later plans rest on collected results, on a value of the driver's, and on an error that was caught.
void build_on_results(Job& job) {
  const int driver = job.once([] { return ::getpid(); });
  const int largest = job.run(numbers().sorted().collect()).back();
  int failures = 0;
  try {
    job.run(numbers().map([](int number) { return number == 5 ? throw trivet::Error("five") : number; }).collect());
  } catch (const trivet::Error&) {
    ++failures;
  }
  const auto pairs =
      numbers().map([=](int number) { return std::pair(number % 2, std::to_string(number * largest + failures)); });
  const auto ids = numbers().take(2).map([=](int number) { return std::pair(number % 2, driver); });
  for (const auto& [key, both] :
       job.run(pairs.group().reduce(std::plus<>()).group().join(ids.group()).sorted().collect())) {
    std::cout << key << ' ' << both.first << ' ' << (both.second == driver) << '\n';
  }
}

void differ_on_replay(Job& job) {
  const bool in_driver = job.once([] { return ::getpid(); }) == ::getpid();
  const auto in_the_driver = numbers().filter([](int) { return true; });
  const auto in_a_task = numbers().filter([](int) { return false; });
  job.run((in_driver ? in_the_driver : in_a_task).collect());
}

void throw_in_task(Job& job) {
  job.run(numbers()
              .map([](int number) { return number == 5 ? throw std::logic_error("no fives") : number; })
              .write("out.tsv"));
}

void die_in_task(Job& job) {
  job.run(numbers().map([](int number) { return number == 5 ? std::raise(SIGKILL) : number; }).write("out.tsv"));
}

/// True for the first caller in any process.
bool is_first(const char* mark) { return ::mkdir(mark, 0700) == 0; }

/// On Spark: a task's process and an executor each die once, and an attempt dies halfway through its part.
void survive_kills(Job& job) {
  const trivet::Counter seen("test", "seen");
  const auto kill_once = [](const char* mark, pid_t (*whom)()) {
    return [=](int number) {
      if (number == 4 && is_first(mark)) ::kill(whom(), SIGKILL), ::pause();
    };
  };
  const auto stored =
      job.run(numbers().inspect([seen](int) { seen.add(); }).inspect(kill_once("killed-task", ::getpid)).materialize());
  const int sum = job.run(stored.inspect(kill_once("killed-executor", ::getppid)).sum());
  job.run(stored.inspect(kill_once("killed-writer", ::getpid)).write_parts("parts"));
  std::cout << sum << ' ' << job.engine().counters().at(seen.name()) << '\n';
}

/// Long enough for Spark's lineage to be cut.
void loop(Job& job) {
  auto number = numbers().sum().pipe();
  for (int step = 0; step < 70; ++step)
    number = job.run(number.take(1).map([](int last) { return last + 1; }).materialize());
  std::cout << job.run(number.sum()) << '\n';
}

void print_errors(Job& job) {
  for (const auto fail : {throw_in_task, die_in_task}) {
    try {
      fail(job);
    } catch (const trivet::Error& error) {
      const std::string_view message = error.what();
      std::cout << message.substr(0, message.find('\n')) << '\n';
    }
  }
}

void hang(Job& job) {
  job.run(numbers().for_each([](int) { is_first("hanging"), ::pause(); }));
}

}  // namespace

int main(int argc, char** argv) {
  return trivet::run_job(argc, argv, [](Job& job) {
    const std::map<std::string, void (*)(Job&)> jobs = {{"processes", count_processes},
                                                        {"results", build_on_results},
                                                        {"differ", differ_on_replay},
                                                        {"throw", throw_in_task},
                                                        {"die", die_in_task},
                                                        {"survive", survive_kills},
                                                        {"loop", loop},
                                                        {"errors", print_errors},
                                                        {"hang", hang}};
    for (const std::string& name : job.args().list("job")) jobs.at(name)(job);
  });
}
