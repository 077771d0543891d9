#include <map>
#include <numeric>

#include "support/pipes.hpp"

using namespace trivet;
using namespace testing;

BOOST_AUTO_TEST_SUITE(groups_test)

namespace {

std::map<std::string, std::vector<int>> by_key(const Pairs& pairs) {
  std::map<std::string, std::vector<int>> groups;
  for (const auto& [key, value] : pairs) groups[key].push_back(value);
  return groups;
}

/// Each key with each of `f(its values)`.
Pairs per_key(const Pairs& pairs, const std::function<std::vector<int>(std::vector<int>)>& f) {
  Pairs results;
  for (const auto& [key, values] : by_key(pairs)) {
    for (const int result : f(values)) results.emplace_back(key, result);
  }
  return results;
}

/// Also with each key's values in the expected order.
bool gives_in_order(const Pipe<std::pair<std::string, int>>& pipe, const Pairs& expected) {
  bool same = true;
  on_every_engine([&](Engine& engine) { same = same && by_key(engine.run(pipe.collect())) == by_key(expected); });
  return same;
}

int scrambled(int value) { return value * 7919 % 101; }

std::vector<int> ranked(std::vector<int> values, int sign, std::size_t count) {
  std::ranges::stable_sort(values, {}, [&](int value) { return sign * scrambled(value); });
  values.resize(std::min(count, values.size()));
  return values;
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_secondary_sort_is_stable_both_ways) {
  Random random(20);
  for (const auto& [count, keys] : {std::pair(0, 1), {70000, 3}, {40000, 30000}}) {
    const Pairs pairs = random_pairs(random, count, keys);
    const auto sorted = from_values(pairs).group().sort_by(scrambled);
    BOOST_CHECK(gives_in_order(sorted.pairs(), per_key(pairs, [](auto all) { return ranked(all, 1, SIZE_MAX); })));
    BOOST_CHECK(gives_in_order(sorted.reverse().take(3), per_key(pairs, [](auto all) { return ranked(all, -1, 3); })));
    BOOST_CHECK(gives_in_order(sorted.take(0), {}));
  }
}

BOOST_AUTO_TEST_CASE(text_that_starts_another_sorts_first_and_last_in_reverse) {
  const auto words = from_values<std::string>({"ab", "", "b", "a"});
  const std::vector<std::string> falling = {"b", "ab", "a", ""};
  BOOST_CHECK(Engine().run(words.group_all().sorted().reverse().pairs().values().collect()) == falling);
  BOOST_CHECK(Engine().run(words.sort_by([](std::string_view word) { return descending(word); }).collect()) == falling);
}

BOOST_AUTO_TEST_CASE(streamed_values_follow_the_pipe) {
  Random random(21);
  const Pairs pairs = random_pairs(random, 12000, 20);
  const auto groups = from_values(pairs).group();
  const auto is_early = [](int value) { return scrambled(value) < 90; };
  const auto part = [&](bool front, const auto& cut_of) {
    return per_key(pairs, [&](std::vector<int> all) {
      const auto cut = cut_of(all);
      return front ? std::vector(all.begin(), cut) : std::vector(cut, all.end());
    });
  };
  const auto after_five = [](auto& all) { return all.begin() + std::min<std::ptrdiff_t>(5, std::ssize(all)); };
  const auto at_late = [&](auto& all) { return std::ranges::find_if_not(all, is_early); };
  BOOST_CHECK(gives_in_order(groups.take(5), part(true, after_five)));
  BOOST_CHECK(gives_in_order(groups.drop(5), part(false, after_five)));
  BOOST_CHECK(gives_in_order(groups.take_while(is_early), part(true, at_late)));
  BOOST_CHECK(gives_in_order(groups.drop_while(is_early), part(false, at_late)));

  const auto mix = [](int state, int value) { return (3 * state + value) % 1009; };
  const auto states = [&](std::vector<int> all) {
    for (int state = 1; int& value : all) value = state = mix(state, value);
    return all;
  };
  BOOST_CHECK(gives_in_order(groups.scan(1, mix), per_key(pairs, states)));
  BOOST_CHECK(
      gives_in_order(groups.fold(1, mix), per_key(pairs, [&](auto all) { return std::vector{states(all).back()}; })));
  const auto mix_text = [&](const std::string& state, int value) {
    return std::to_string(mix(std::stoi(state), value));
  };
  const auto number = [](const std::string& state) { return std::stoi(state); };
  BOOST_CHECK(gives_in_order(groups.fold(std::string("1"), mix_text).map_values(number),
                             per_key(pairs, [&](auto all) { return std::vector{states(all).back()}; })));
  BOOST_CHECK(gives_in_order(groups.sort_with([](int a, int b) { return scrambled(a) < scrambled(b); }).pairs(),
                             per_key(pairs, [](auto all) { return ranked(all, 1, SIZE_MAX); })));
}

BOOST_AUTO_TEST_CASE(aggregators_compose) {
  Random random(22);
  const Pairs pairs = random_pairs(random, 9000, 300);
  const auto is_odd = [](int value) { return value % 2 == 1; };
  const auto all = agg::zip(agg::first(), agg::last(), agg::min(scrambled), agg::max(scrambled),
                            agg::greatest(4, scrambled), agg::count(is_odd), agg::all(is_odd),
                            agg::distinct_count().of(scrambled).then(std::negate<>()), agg::to_vector(), agg::mean());
  using Results =
      std::tuple<int, int, int, int, std::vector<int>, std::int64_t, bool, std::int64_t, std::vector<int>, double>;
  std::vector<std::pair<std::string, Results>> expected;
  for (const auto& [key, values] : by_key(pairs)) {
    std::set<int> distinct;
    for (const int value : values) distinct.insert(scrambled(value));
    expected.emplace_back(
        key,
        Results(values.front(), values.back(), ranked(values, 1, 1)[0], ranked(values, -1, 1)[0], ranked(values, -1, 4),
                std::ranges::count_if(values, is_odd), std::ranges::all_of(values, is_odd), -std::ssize(distinct),
                values, std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size())));
  }
  BOOST_CHECK(gives(from_values(pairs).group().aggregate(all), expected));
}

BOOST_AUTO_TEST_CASE(values_that_own_text_are_compared_and_kept) {
  const auto pairs = from_values<std::pair<std::string, int>>({{"b", 1}, {std::string(40, 'a'), 2}, {"c", 0}});
  const auto [least, best_two, word] =
      Engine().run(pairs.aggregate(agg::zip(agg::min(), agg::greatest(2, [](const auto& pair) { return pair.second; }),
                                            agg::max().of([](const auto& pair) { return pair.first; }))));
  BOOST_TEST(least.second == 2);
  BOOST_TEST(best_two.at(1).first == "b");
  BOOST_TEST(word == "c");
}

BOOST_AUTO_TEST_CASE(sums_go_by_member_and_by_key) {
  using Tally = std::tuple<int, std::map<std::string, double>, std::optional<int>, std::string>;
  const auto tallies = from_values<Tally>({{1, {{"a", 1}}, {}, "x"}, {2, {{"a", 2}, {"b", 5}}, 4, "y"}});
  on_every_engine(
      [&](Engine& engine) { BOOST_CHECK(engine.run(tallies.sum()) == Tally(3, {{"a", 3}, {"b", 5}}, 4, "xy")); });
}

BOOST_AUTO_TEST_CASE(every_join_has_every_pair_with_equal_keys) {
  using Side = std::optional<int>;
  using Match = std::pair<std::string, std::pair<Side, Side>>;
  const auto widened = [](const auto& joined) {
    return joined.map([](const auto& match) { return Match(match.first, match.second); });
  };
  Random random(23);
  for (const auto& [lefts, rights] : {std::pair(0, 10), {10, 0}, {4000, 200}, {200, 3000}}) {
    const Pairs left = random_pairs(random, lefts, 300);
    const Pairs right = random_pairs(random, rights, 400);
    const auto expected = [&](bool keeps_left, bool keeps_right) {
      std::vector<Match> matches;
      auto ours = by_key(left);
      auto theirs = by_key(right);
      for (const auto& [key, a] : left) {
        for (const int b : theirs[key]) matches.push_back({key, {a, b}});
        if (keeps_left && theirs[key].empty()) matches.push_back({key, {a, {}}});
      }
      for (const auto& [key, b] : right) {
        if (keeps_right && ours[key].empty()) matches.push_back({key, {{}, b}});
      }
      return matches;
    };
    const auto a = from_values(left).group();
    const auto b = from_values(right).group();
    for (const auto& inner : {a.join(b), a.broadcast_join(b), a.skew_join(b)})
      BOOST_CHECK(gives(widened(inner), expected(false, false)));
    for (const auto& kept : {a.left_join(b), a.broadcast_left_join(b), a.skew_left_join(b)})
      BOOST_CHECK(gives(widened(kept), expected(true, false)));
    BOOST_CHECK(gives(widened(a.right_join(b)), expected(false, true)));
    BOOST_CHECK(gives(a.outer_join(b), expected(true, true)));
    const auto by_streams = [](std::string_view, Stream<int> ours, Stream<int> theirs,
                               Emit<std::pair<Side, Side>>& emit) {
      const std::vector<int> held = theirs.to_vector();
      for (const int x : ours) {
        for (const int y : held) emit(std::pair(x, y));
      }
    };
    BOOST_CHECK(gives(a.cogroup(b, by_streams), expected(false, false)));
  }
}

BOOST_AUTO_TEST_CASE(more_than_the_buckets_hold_is_cut_again_and_a_heavy_key_streams) {
  std::vector<std::pair<int, int>> all;
  std::vector<std::pair<int, int>> heavy(50000, {7, 1});
  std::vector<std::pair<int, std::pair<int, int>>> expected(heavy.size(), {7, {-7, 1}});
  for (int i = 0; i < 200000; ++i) all.emplace_back(i, -i);
  Engine engine({.memory = 100000});
  BOOST_CHECK(in_order(engine.run(from_values(all).sum_by_key().collect())) == all);
  BOOST_TEST(engine.stats().tasks > 2 * 256U);
  BOOST_CHECK(engine.run(from_values(all).group().join(from_values(heavy).group()).collect()) == expected);
}

BOOST_AUTO_TEST_CASE(several_inputs_join_as_flat_tuples) {
  const auto a = from_values<std::pair<int, int>>({{1, 10}, {2, 20}}).group();
  const auto b = from_values<std::pair<int, std::string>>({{1, "x"}, {3, "z"}}).group();
  const auto c = from_values<std::pair<int, int>>({{1, 7}, {4, 8}}).group();
  BOOST_CHECK(gives(join_all(a, b, c), {{1, {10, "x", 7}}}));
  BOOST_CHECK(gives(left_join_all(a, b, c), {{1, {10, "x", 7}}, {2, {20, {}, {}}}}));
  BOOST_CHECK(gives(outer_join_all(a, b, c),
                    {{1, {10, "x", 7}}, {2, {20, {}, {}}}, {3, {std::nullopt, "z", {}}}, {4, {std::nullopt, {}, 8}}}));
  const auto sides = [](int, Stream<int> x, Stream<std::string> y, Stream<int> z, Emit<int>& emit) {
    emit((x.empty() ? 0 : 1) + (y.empty() ? 0 : 2) + (z.empty() ? 0 : 4));
  };
  BOOST_CHECK(gives(a.cogroup(std::tuple(b, c), sides), {{1, 7}, {2, 1}, {3, 2}, {4, 4}}));
}

BOOST_AUTO_TEST_SUITE_END()
