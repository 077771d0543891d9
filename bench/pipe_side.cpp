// Jobs on pipes, from file to file. Their input is a folder with left.tsv and right.tsv, or a text.

#include "timing.hpp"

namespace bench {
namespace {

void time_job(const Setting& setting, const trivet::Execution<void>& job) {
  const double seconds = seconds_for([&] { trivet::Engine(setting.options).run(job); });
  std::printf("%.6f %zu\n", seconds, peak_memory());
}

template <class K>
Works works_for(const std::string& suffix) {
  static constexpr auto left = [](const Setting& s) {
    return trivet::read_records<std::pair<K, std::int64_t>>(s.file + "/left.tsv");
  };
  const auto join = [](const Setting& s) {
    const auto right = trivet::read_records<std::pair<K, std::int64_t>>(s.file + "/right.tsv");
    time_job(s, left(s).group().join(right.group()).write(s.output));
  };
  const auto distinct = [](const Setting& s) {
    time_job(s, trivet::read_records<K>(s.file + "/left.tsv", {.fields = {"1"}}).distinct().write(s.output));
  };
  const auto sort = [](const Setting& s) {
    time_job(s, left(s).sort_by([](const auto& pair) { return pair.first; }).write(s.output));
  };
  const auto top = [](const Setting& s) {
    time_job(s, left(s).group().sort_by(std::negate<>()).take(3).write(s.output));
  };
  return {{"sum" + suffix, [](const Setting& s) { time_job(s, left(s).sum_by_key().write(s.output)); }},
          {"join" + suffix, join},
          {"distinct" + suffix, distinct},
          {"sort" + suffix, sort},
          {"top" + suffix, top}};
}

void tokenize(std::string_view line, trivet::Emit<std::string>& emit) {
  trivet::for_each_word(line, [&](std::string_view word) { emit(word); });
}

}  // namespace

Works pipe_works() {
  Works works = works_for<std::int64_t>("-integers");
  works.merge(works_for<std::string>("-strings"));
  works["words"] = [](const Setting& s) {
    time_job(s, trivet::read_lines(s.file).flat_map(tokenize).group_by(std::identity{}).size().write(s.output));
  };
  return works;
}

}  // namespace bench
