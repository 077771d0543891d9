// The command line of a script.

#include <fmt/core.h>
#include <unistd.h>

#include "base/process.hpp"
#include "io/output.hpp"
#include "io/output_folder.hpp"
#include "job/streaming.hpp"
#include "job/usage.hpp"

namespace trivet {
namespace {

const std::vector<Option> script_options = {
    {"map", "", "run the mapper from standard input to standard output"},
    {"combine", "", "the same for the combiner"},
    {"reduce", "", "the same for the reducer, on sorted lines"},
    {"run", "local|hadoop IN... OUT", "run the whole job; OUT is a folder of parts, or locally also -"},
    {"dry-run", "", "print Hadoop's command, or the local stages, and stop"},
    {"partition-fields", "N", "lines that agree on N fields go to one reducer task"},
    {"sort-fields", "N", "Hadoop sorts by N fields"},
    {"reduce-tasks", "N", "how many reducer tasks Hadoop runs"},
    {"hadoop-conf", "NAME=VALUE...", "more settings for Hadoop"},
};

/// Hadoop's command takes the place of this process, so that signals and its exit status need no go-between.
void run_on_hadoop(std::vector<std::string> command, bool is_dry) {
  if (is_dry) {
    detail::OutputFile("-").write(detail::as_shell_words(command) + "\n");
    return;
  }
  ::execvp(command[0].c_str(), detail::pointers_to(command).data());
  throw Error(fmt::format("{}: cannot start: {}\n  set HADOOP_HOME, put mapred on the PATH, or use --run local",
                          command[0], std::generic_category().message(errno)));
}

void run_whole(Job& job, const JobConf& conf, std::vector<std::string> words) {
  const Args& args = job.args();
  if (words.size() < 3 || (words[0] != "local" && words[0] != "hadoop"))
    throw UsageError("--run takes local or hadoop, an input and an output\n  as in: --run local texts/ counts/");
  const std::vector<std::string> inputs(words.begin() + 1, words.end() - 1);
  const std::vector<std::string> settings = args.list("hadoop-conf");
  if (words[0] == "hadoop") {
    if (std::ranges::any_of(words, [](const std::string& word) { return word.empty() || word[0] == '-'; }))
      throw UsageError("Hadoop reads and writes paths, not standard streams\n  name them, or use --run local");
    std::vector<std::string> left_out;
    for (const auto* options : {&script_options, &detail::job_options}) {
      for (const Option& option : *options) left_out.push_back(option.name);
    }
    run_on_hadoop(detail::hadoop_command(conf, inputs, words.back(), args.words_without(left_out), settings),
                  args.flag("dry-run") || args.flag("explain") || args.flag("explain-graph"));
  } else if (args.flag("dry-run")) {
    detail::OutputFile("-").write(job.engine().explain(conf.run(inputs, words.back(), {})));
  } else {
    job.run(conf.run(inputs, words.back(), {}));
  }
}

void run_mode(Job& job, JobConf conf) {
  const Args& args = job.args();
  conf.partition_fields = args.count("partition-fields", conf.partition_fields);
  conf.sort_fields = args.count("sort-fields", conf.sort_fields);
  conf.reduce_tasks = args.count("reduce-tasks", conf.reduce_tasks);
  conf = detail::settled(std::move(conf));
  const std::array modes = {args.flag("map"), args.flag("combine"), args.flag("reduce"), args.has("run")};
  if (std::ranges::count(modes, true) != 1)
    throw UsageError("give one of --map, --combine, --reduce and --run\n  --help says what each does");
  if (modes[3]) return run_whole(job, conf, args.list("run"));
  const Phase& phase = modes[0] ? conf.mapper : modes[1] ? conf.combiner : conf.reducer;
  detail::stream_phase(phase ? phase : detail::settled({}).mapper);
}

}  // namespace

int run_script(int argc, char** argv, Usage usage, const std::function<JobConf(const Args&)>& configure) {
  std::vector<std::string> words(argv, argv + argc);
  if (const auto mark = std::ranges::find(words, detail::encoded_mark); mark != words.end()) {
    const auto first = words.erase(mark);
    std::transform(first, words.end(), first, detail::unescape_name);
  }
  usage.options.append_range(script_options);
  return run_job(static_cast<int>(words.size()), detail::pointers_to(words).data(), usage,
                 [&](Job& job) { run_mode(job, configure(job.args())); });
}

int run_script(int argc, char** argv, const JobConf& conf) {
  return run_script(argc, argv, {conf.name}, [&](const Args&) { return conf; });
}

}  // namespace trivet
