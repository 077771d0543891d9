#include "trivet/job/job.hpp"

#include <fmt/core.h>

#include <chrono>
#include <csignal>
#include <ctime>
#include <filesystem>

#include "base/machine.hpp"
#include "cluster/process_backend.hpp"
#include "cluster/replay_backend.hpp"
#include "cluster/spark/backend.hpp"
#include "engine/engine_state.hpp"
#include "io/output.hpp"
#include "job/usage.hpp"
#include "trivet/base/error.hpp"

namespace trivet {
namespace {

constexpr std::size_t most_threads = 1024;
constexpr std::size_t usual_task_memory = std::size_t{2} << 30;
constexpr std::size_t least_memory = std::size_t{1} << 20;

std::string program_name(const std::vector<std::string>& words) {
  return words.empty() ? "trivet" : std::filesystem::path(words[0]).filename();
}

void print(std::string_view text) { detail::OutputFile("-").write(text); }

/// The readers speak in the options of the `trivet` command.
bool names_text_option(std::string_view message) {
  constexpr std::array options = {" --encoding", " --fields",  " --separator", " --header", " --comment",
                                  " --quote",    " --decimal", " --wide",      " --totals"};
  return std::ranges::any_of(options, [&](const char* option) { return message.contains(option); });
}

int report_errors(const std::vector<std::string>& words, detail::FunctionRef<void()> program) {
  const auto report = [&](std::string_view message, int status) {
    std::fputs(fmt::format("{}: {}\n", program_name(words), message).c_str(), stderr);
    return status;
  };
  std::signal(SIGPIPE, SIG_DFL);  // a reader that has seen enough ends the program quietly
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file sizes is then an error with a message
  try {
    program();
    return 0;
  } catch (const UsageError& error) {
    return report(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return report("out of memory\n  set a lower --memory, so that more spills to disk", 1);
  } catch (const std::exception& error) {
    return report(error.what(), 1);
  }
}

void check(const JobOptions& options) {
  if (options.engine.threads > most_threads) throw UsageError(fmt::format("--threads takes at most {}", most_threads));
  if (options.engine.memory != 0 && options.engine.memory < least_memory) {
    throw UsageError("--memory takes at least 1M\n  give it with a unit, such as 256M or 4G");
  }
  if (const std::string& folder = options.engine.temp_dir; !folder.empty() && !std::filesystem::is_directory(folder)) {
    throw Error(folder + ": --temp-dir is not a folder");
  }
  if (options.spark.empty() && !options.spark_settings.empty()) throw UsageError("--spark-conf needs --spark");
  if (!options.stats.empty()) detail::OutputFile::check(options.stats);
}

void write_stats(const std::string& path, const Engine& engine, std::size_t threads,
                 std::chrono::duration<double> elapsed) {
  const EngineStats stats = engine.stats();
  detail::OutputFile file(path);
  file.write(fmt::format(
      R"({{"seconds": {:.6f}, "cpu_seconds": {:.6f}, "threads": {}, "peak_memory_bytes": {}, "bytes_spilled": {}, "bytes_between_stages": {}, "stages": {}, "tasks": {}}}{})",
      elapsed.count(), static_cast<double>(std::clock()) / CLOCKS_PER_SEC, threads, detail::peak_resident_bytes(),
      stats.bytes_spilled, stats.bytes_between_stages, stats.stages, stats.tasks, '\n'));
  file.commit();
}

[[noreturn]] void replay(detail::EngineState& state, std::unique_ptr<detail::Assignment> assignment,
                         detail::FunctionRef<void()> program) {
  state.resources.workers = assignment->order.workers;
  auto backend = std::make_unique<detail::ReplayBackend>(*state.store, std::move(assignment));
  detail::ReplayBackend& task = *backend;
  state.backend = std::move(backend);
  try {
    program();
  } catch (const std::exception& error) {
    task.end_early(fmt::format("the error \"{}\"", error.what()));
  }
  task.end_early("ended before it");
}

}  // namespace

struct detail::JobStarter {
  static void start(const std::vector<std::string>& words, JobOptions options, Args args, const JobFunction& function);
  static int start_from_args(int argc, char** argv, const Usage* usage, const JobFunction& function);
};

void Job::end_if_explained() const {
  if (explaining_ && !state().explanation->text().empty()) throw Explained{};
}

void detail::JobStarter::start(const std::vector<std::string>& words, JobOptions options, Args args,
                               const JobFunction& function) {
  const auto began = std::chrono::steady_clock::now();
  std::unique_ptr<detail::Assignment> assignment = detail::Assignment::receive();
  if (assignment) {
    const TaskOrder& order = assignment->order;
    options.engine = {.threads = assignment->threads,
                      .memory = order.budget,
                      .partitions = order.least_partitions,
                      .optimize = order.optimize};
  } else {
    check(options);
    if (!options.spark.empty() && options.engine.memory == 0) options.engine.memory = usual_task_memory;
  }
  if (options.engine.threads == 0) options.engine.threads = detail::usable_threads();
  const ThreadLimit limit(options.engine.threads);
  Job job(options.engine, std::move(args), options.explain.has_value());
  detail::EngineState& state = job.state();

  if (assignment) replay(state, std::move(assignment), [&] { function(job); });
  if (options.explain) {
    print(job.engine_.explain_all(
        [&] {
          try {
            function(job);
          } catch (const Job::Explained&) {
            return;
          }
        },
        *options.explain));
    return;
  }
  if (!options.spark.empty()) {
    const SparkSetup setup = {options.spark, options.spark_settings, words, options.engine.memory,
                              options.engine.temp_dir};
    state.backend = std::make_unique<SparkBackend>(*state.store, state.resources, setup);
  } else if (detail::environment("TRIVET_TEST_BACKEND") == "processes") {
    state.backend = std::make_unique<detail::ProcessBackend>(*state.store, words);
  }
  function(job);
  for (const auto& [name, amount] : state.backend->counters(false))
    fmt::print(stderr, "{}: {}: {}\n", name.first, name.second, amount);
  for (const std::string& name : job.args_.unused())
    fmt::print(stderr, "{}: {} was not used\n", program_name(words), name);
  if (!options.stats.empty()) {
    write_stats(options.stats, job.engine_, static_cast<std::size_t>(state.arena.max_concurrency()),
                std::chrono::steady_clock::now() - began);
  }
}

int detail::JobStarter::start_from_args(int argc, char** argv, const Usage* usage, const JobFunction& function) {
  const std::vector<std::string> words(argv, argv + argc);
  return report_errors(words, [&] {
    Args args(std::span{words}.subspan(std::min<std::size_t>(1, words.size())));
    if (args.has("help")) return print(help_for(program_name(words), usage == nullptr ? Usage() : *usage));
    if (usage != nullptr) require_known(args, *usage);
    const JobOptions options = job_options_in(args);
    try {
      start(words, options, std::move(args), function);
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      if (!names_text_option(error.what())) throw;
      throw Error(fmt::format("{}\n  in a program, that is a member of TextOptions, or an argument of the source",
                              error.what()));
    }
  });
}

int run_job(int argc, char** argv, const JobFunction& function) {
  return detail::JobStarter::start_from_args(argc, argv, nullptr, function);
}

int run_job(int argc, char** argv, const Usage& usage, const JobFunction& function) {
  return detail::JobStarter::start_from_args(argc, argv, &usage, function);
}

int run_job(int argc, char** argv, const JobOptions& options, const JobFunction& function) {
  const std::vector<std::string> words(argv, argv + argc);
  return report_errors(words, [&] { detail::JobStarter::start(words, options, {}, function); });
}

}  // namespace trivet
