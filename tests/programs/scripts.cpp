// Scripts for streaming_test.py and hadoop_test.py, chosen by --job.

#include <trivet/pipes.hpp>

using namespace trivet;

namespace {

/// Numbers the lines, and has hooks.
struct Numbering {
  std::string tag;
  int seen = 0;

  void before(Collector& out) const { out.status("starting\n" + tag); }
  void operator()(FieldList fields, Collector& out) { out(++seen, fields.size(), tag); }
  void after(Collector& out) const { Counter("a,b", "lines").add(seen), out("end", seen, tag); }
};

/// Joins each user's pages in the order in which they come.
void trail(std::string_view user, Values<std::pair<std::string, std::string>> visits, Collector& out) {
  std::string pages;
  for (const auto& [time, page] : visits) pages += page;
  out(user, pages);
}

JobConf configure(const Args& args) {
  const std::string job = args.required("job");
  if (job == "number") return {.mapper = mapper<FieldList>(Numbering{args.optional("tag").value_or("")})};
  if (job == "trail")
    return {.reducer = reducer<std::string, std::pair<std::string, std::string>>(trail), .sort_fields = 2};
  if (job == "double")
    return {.mapper = mapper<std::pair<std::string, int>>(
                [](const auto& pair, Collector& out) { out(pair.first, 2 * pair.second); })};
  if (job == "field") return {.mapper = mapper([](std::string_view line, Collector& out) { out(line); })};
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  return run_script(argc, argv, {"", {{"job", "NAME", ""}, {"tag", "TEXT", ""}}}, configure);
}
