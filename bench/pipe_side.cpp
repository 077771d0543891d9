// Jobs on pipes, from file to file. Their input is a folder with left.tsv and right.tsv, or a text.

#include "timing.hpp"

namespace bench {
namespace {

template <class T>
Sample time_job(const Setting& setting, const trivet::Pipe<T>& result) {
  trivet::Engine engine(setting.options);
  return measured([&] { engine.run(result.write(setting.output)); });
}

template <class K>
Works works_for(const std::string& suffix) {
  using Pair = std::pair<K, std::int64_t>;
  static constexpr auto left = [](const Setting& s) { return trivet::read_records<Pair>(s.file + "/left.tsv"); };
  const auto map = [](const Setting& s) {
    const auto kept = left(s).filter([](const auto& pair) { return pair.second % 3 != 0; });
    return time_job(s, kept.map_values([](std::int64_t value) { return 2 * value; }));
  };
  const auto join = [](const Setting& s) {
    return time_job(s, left(s).group().join(trivet::read_records<Pair>(s.file + "/right.tsv").group()));
  };
  const auto distinct = [](const Setting& s) {
    return time_job(s, trivet::read_records<K>(s.file + "/left.tsv", {.fields = {"1"}}).distinct());
  };
  const auto sort = [](const Setting& s) {
    return time_job(s, left(s).sort_by([](const auto& pair) { return pair.first; }));
  };
  const auto top = [](const Setting& s) { return time_job(s, left(s).group().sort_by(std::negate<>()).take(3)); };
  const auto left_join = [](const Setting& s) {
    const auto odd =
        trivet::read_records<Pair>(s.file + "/right.tsv").filter([](const auto& pair) { return pair.second % 2 == 1; });
    const auto or_zero = [](const auto& both) { return std::pair(both.first, both.second.value_or(0)); };
    return time_job(s, left(s).group().left_join(odd.group()).map_values(or_zero));
  };
  const auto fold = [](const Setting& s) {
    return time_job(
        s, left(s).group().fold(std::int64_t{0}, [](std::int64_t bits, std::int64_t value) { return bits ^ value; }));
  };
  const auto first = [](const Setting& s) { return time_job(s, left(s).sorted().take(100)); };
  return {
      {"pipe-map" + suffix, map},
      {"pipe-left-join" + suffix, left_join},
      {"pipe-fold" + suffix, fold},
      {"pipe-first" + suffix, first},
      {"pipe-count-distinct" + suffix, [](const Setting& s) { return time_job(s, left(s).group().distinct_count()); }},
      {"pipe-sum" + suffix, [](const Setting& s) { return time_job(s, left(s).sum_by_key()); }},
      {"pipe-mean" + suffix, [](const Setting& s) { return time_job(s, left(s).group().mean()); }},
      {"pipe-join" + suffix, join},
      {"pipe-distinct" + suffix, distinct},
      {"pipe-sort" + suffix, sort},
      {"pipe-top" + suffix, top}};
}

}  // namespace

Works pipe_works() {
  Works works = works_for<std::int64_t>("");
  works.merge(works_for<std::string>("-text"));
  works["pipe-words-text"] = [](const Setting& s) { return time_job(s, word_counts(s.file)); };
  return works;
}

}  // namespace bench
