// How much of a job no number of cores can shorten:  serial_share JOB INPUT
//
// It runs the job on one thread that passes for 64, and times every body of every parallel loop; the linker sends the
// library's calls through the functions here. A loop counts as its longest body, and a pipeline as its slowest serial
// step. It prints the length of that longest chain, and the whole time, in seconds. The output goes to /dev/null, since
// the disk is a limit of its own. The longest of many bodies would be one that was interrupted, so the job runs several
// times, and each stretch counts with its best time.

#include "timing.hpp"

namespace {

using trivet::detail::FunctionRef;
using Body = FunctionRef<void(std::size_t)>;
using LaneBody = FunctionRef<void(std::size_t, std::size_t)>;
using Claim = FunctionRef<bool(std::size_t)>;

/// Every run reads it at the same places.
struct BestClock {
  std::vector<double> stretches;
  std::size_t readings = 0;
  double last = 0, total = 0;

  void restart() { *this = {std::move(stretches), 0, bench::now()}; }
  double read() {
    const double stretch = bench::now() - last;
    last += stretch;
    if (readings == stretches.size()) stretches.push_back(stretch);
    double& best = stretches[readings++];
    return total += best = std::min(best, stretch);
  }
} best_clock;

double saved = 0;  ///< seconds so far that other cores would have taken over

double chain_of(const std::function<void()>& work) {
  const double start = best_clock.read() - saved;
  work();
  return best_clock.read() - saved - start;
}

/// The bodies of one loop. Handing them out is not serial.
class Loop {
 public:
  /// `run` calls them, and returns the longest chain among them.
  static void count(const std::function<double(Loop&)>& run) {
    Loop loop;
    const double start = best_clock.read() - saved;
    const double chain = run(loop);
    saved = best_clock.read() - start - chain;
  }
  void add(const std::function<void()>& body) { longest = std::max(longest, chain_of(body)); }
  double longest = 0;
};

}  // namespace

// The linker's names for the library's functions, and for those that take their place.
void real_for(std::size_t, Body) asm("__real_" PARALLEL_FOR);
void timed_for(std::size_t count, Body body) asm("__wrap_" PARALLEL_FOR);
void real_lanes(std::size_t, std::size_t, LaneBody) asm("__real_" PARALLEL_LANES);
void timed_lanes(std::size_t count, std::size_t lanes, LaneBody body) asm("__wrap_" PARALLEL_LANES);
void real_pipeline(Claim, Body, Body, std::size_t) asm("__real_" PIPELINE);
void timed_pipeline(Claim claim, Body work, Body finish, std::size_t slots) asm("__wrap_" PIPELINE);
std::size_t many_workers() asm("__wrap_" WORKER_COUNT);

std::size_t many_workers() { return 64; }

void timed_for(std::size_t count, Body body) {
  Loop::count([&](Loop& loop) {
    real_for(count, [&](std::size_t i) { loop.add([&] { body(i); }); });
    return loop.longest;
  });
}

void timed_lanes(std::size_t count, std::size_t lanes, LaneBody body) {
  Loop::count([&](Loop& loop) {
    real_lanes(count, lanes, [&](std::size_t lane, std::size_t i) { loop.add([&] { body(lane, i); }); });
    return loop.longest;
  });
}

void timed_pipeline(Claim claim, Body work, Body finish, std::size_t slots) {
  Loop::count([&](Loop& loop) {
    double claiming = 0;
    double finishing = 0;
    const auto timed_claim = [&](std::size_t slot) {
      bool more = false;
      claiming += chain_of([&] { more = claim(slot); });
      return more;
    };
    real_pipeline(
        timed_claim, [&](std::size_t slot) { loop.add([&] { work(slot); }); },
        [&](std::size_t slot) { finishing += chain_of([&] { finish(slot); }); }, slots);
    return loop.longest + std::max(claiming, finishing);
  });
}

int main(int argc, char** argv) {
  using bench::Id;
  using Pair = std::pair<std::string, Id>;
  const std::string input = argc == 3 ? argv[2] : "";
  const std::string output = "/dev/null";
  trivet::Engine engine({.threads = 1});
  const auto graph = trivet::read_matrix<trivet::Key, trivet::Key>(input);
  const auto side = [&](const char* name) { return trivet::read_records<Pair>(input + name).group(); };
  const std::map<std::string, std::function<trivet::Execution<void>()>> jobs = {
      {"pagerank", [&] { return trivet::pagerank(engine, graph).scores.write(output); }},
      {"transpose", [&] { return graph.transpose().write(output); }},
      {"square", [&] { return (graph * graph).write(output); }},
      {"triangles", [&] { return trivet::triangles(graph).write(output); }},
      {"words", [&] { return bench::word_counts(input).write(output); }},
      {"sum", [&] { return side("/left.tsv").sum().write(output); }},
      {"join", [&] { return side("/left.tsv").join(side("/right.tsv")).write(output); }},
  };
  if (input.empty() || !jobs.contains(argv[1])) {
    std::fputs("usage: serial_share JOB INPUT; scripts/bench calls it\n", stderr);
    return 2;
  }
  double chain = 0;
  for (int run = 0; run < 4; ++run) {
    if (run == 1) best_clock = {};  // the first also made the library's constants
    const std::size_t expected = best_clock.readings;
    best_clock.restart();
    chain = chain_of([&] { engine.run(jobs.at(argv[1])()); });
    if (run > 1 && best_clock.readings != expected) {
      std::fputs("the runs differ in their loops\n", stderr);
      return 1;
    }
  }
  std::println("{} {}", chain, best_clock.total);
}
