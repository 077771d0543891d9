// The command that hands a script to Hadoop Streaming.

#include <fmt/core.h>

#include <filesystem>

#include "base/machine.hpp"
#include "io/text.hpp"
#include "job/streaming.hpp"

namespace trivet::detail {
namespace {

std::string percent_encoded(std::string_view text) {
  const std::string encoded = detail::percent_encoded(text, [](unsigned char c) {
    return c < 128 && (std::isalnum(c) != 0 || std::string_view("-_.=/").contains(static_cast<char>(c)));
  });
  return encoded.empty() ? "%" : encoded;
}

/// What follows the phase in a task's command.
std::string task_options(const std::vector<std::string>& options) {
  std::string words;
  for (const std::string& option : options) words += " " + percent_encoded(option);
  return words.contains('%') ? fmt::format(" {}{}", encoded_mark, words) : words;
}

}  // namespace

std::vector<std::string> hadoop_command(const JobConf& conf, const std::vector<std::string>& inputs,
                                        const std::string& output, const std::vector<std::string>& options,
                                        const std::vector<std::string>& settings) {
  const std::filesystem::path self = std::filesystem::canonical("/proc/self/exe");
  std::string link = self.filename();  // its name in each task's folder
  if (link != percent_encoded(link)) link = "script";
  const std::string home = environment("HADOOP_HOME");
  std::vector<std::string> words = {home.empty() ? "mapred" : home + "/bin/mapred", "streaming"};
  const auto add = [&](const char* option, std::string value) {
    words.insert(words.end(), {option, std::move(value)});
  };

  std::string name = conf.name.empty() ? link : conf.name;
  for (std::size_t at = 0; (at = name.find("${", at)) != std::string::npos;) name.insert(++at, " ");
  add("-D", "mapreduce.job.name=" + name);
  if (!conf.reducer || conf.reduce_tasks > 0)
    add("-D", fmt::format("mapreduce.job.reduces={}", conf.reducer ? conf.reduce_tasks : 0));
  const bool cuts_elsewhere = conf.reducer && conf.sort_fields > 1;
  const bool partitions_on_fewer = conf.reducer && conf.partition_fields < conf.sort_fields;
  if (cuts_elsewhere) add("-D", fmt::format("stream.num.map.output.key.fields={}", conf.sort_fields));
  // A combiner's output is cut by the reducer's settings.
  if (cuts_elsewhere && conf.combiner)
    add("-D", fmt::format("stream.num.reduce.output.key.fields={}", conf.sort_fields));
  if (partitions_on_fewer)
    add("-D", fmt::format("mapreduce.partition.keypartitioner.options=-k1,{}", conf.partition_fields));
  for (const std::string& setting : settings) add("-D", setting);
  add("-files", fmt::format("file://{}#{}", percent_encoded(self.native()), link));

  for (const std::string& input : inputs) add("-input", input);
  add("-output", output);
  const auto command = [&](const char* phase) { return fmt::format("./{} {}{}", link, phase, task_options(options)); };
  add("-mapper", command("--map"));
  if (conf.combiner) add("-combiner", command("--combine"));
  if (conf.reducer) add("-reducer", command("--reduce"));
  if (partitions_on_fewer) add("-partitioner", "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner");
  return words;
}

}  // namespace trivet::detail
