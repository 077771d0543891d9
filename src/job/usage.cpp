#include "job/usage.hpp"

#include <fmt/core.h>

#include "trivet/io/shown.hpp"

namespace trivet::detail {
namespace {

std::string described(const std::vector<Option>& options) {
  std::size_t width = 0;
  for (const Option& option : options) width = std::max(width, option.name.size() + option.value.size() + 1);
  std::string text;
  for (const Option& option : options)
    text += fmt::format("  --{:{}}  {}\n", option.name + " " + option.value, width, option.help);
  return text;
}

}  // namespace

const std::vector<Option> job_options = {
    {"threads", "N", "threads to use (default: all that this process may use)"},
    {"memory", "SIZE", "the memory budget, such as 256M; past it, data spills to disk"},
    {"temp-dir", "DIR", "where spilled data goes (default: TMPDIR, or /tmp)"},
    {"spark", "MASTER", "run on Apache Spark; --memory is then for each task (default: 2G)"},
    {"spark-conf", "NAME=VALUE...", "settings for Spark"},
    {"explain", "", "print the stages of the first run, and stop"},
    {"explain-graph", "", "the same, as a graph for Graphviz"},
    {"stats", "FILE", "write times, peak memory and bytes spilled, as JSON"},
    {"help", "", "print this"},
};

std::string help_for(const std::string& program, const Usage& usage) {
  std::string text = fmt::format("Usage: {} [--name value ...]\n\n", program);
  if (!usage.summary.empty()) text += usage.summary + "\n\n";
  if (!usage.options.empty()) text += "Options:\n" + described(usage.options) + "\n";
  return text + "Beside its own options, every job takes:\n" + described(job_options);
}

void require_known(const Args& args, const Usage& usage) {
  std::vector<std::string> known = {""};
  for (const auto* options : {&usage.options, &job_options}) {
    for (const Option& option : *options) known.push_back(option.name);
  }
  if (const std::vector<std::string> others = args.words_without(known); !others.empty()) {
    const std::string& word = others[0];
    throw UsageError(
        fmt::format("there is no option {}\n  --help lists them", in_quotes(word.substr(0, word.find('=')))));
  }
}

JobOptions job_options_in(const Args& args) {
  JobOptions options;
  if (args.flag("explain")) options.explain = PlanFormat::text;
  if (args.flag("explain-graph")) options.explain = PlanFormat::graphviz;
  options.spark = args.optional("spark").value_or("");
  options.spark_settings = args.list("spark-conf");
  options.stats = args.optional("stats").value_or("");
  options.engine.threads = args.count("threads", 0);
  options.engine.temp_dir = args.optional("temp-dir").value_or("");
  if (const auto memory = args.optional("memory")) options.engine.memory = parse_bytes(*memory);
  return options;
}

}  // namespace trivet::detail
