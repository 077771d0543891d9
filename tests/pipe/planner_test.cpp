// The rules, on random plans against the plain definitions, and each on its own.

#include <atomic>
#include <map>

#include "support/pipes.hpp"

using namespace trivet;
using namespace testing;

BOOST_AUTO_TEST_SUITE(planner_test)

namespace {

using Pair = std::pair<int, int>;

struct Plan {
  Pipe<Pair> pipe;
  std::vector<Pair> plain;
};

Plan source(Random& random) {
  std::vector<Pair> pairs(random.below(5) == 0 ? 0 : random.below(150));
  for (Pair& pair : pairs) pair = {random.below(60), random.below(100)};
  return {from_values(pairs), pairs};
}

Plan each(const Pipe<Pair>& pipe, const Plan& input, const std::function<std::optional<Pair>(Pair)>& f) {
  Plan plan{pipe, {}};
  for (const Pair& pair : input.plain) {
    if (const std::optional<Pair> result = f(pair)) plan.plain.push_back(*result);
  }
  return plan;
}

Plan per_key(const Pipe<Pair>& pipe, const Plan& input, const std::function<void(std::vector<int>&)>& f) {
  std::map<int, std::vector<int>> groups;
  for (const auto& [key, value] : in_order(input.plain)) groups[key].push_back(value);
  Plan plan{pipe, {}};
  for (auto& [key, values] : groups) {
    f(values);
    for (const int value : values) plan.plain.emplace_back(key, value);
  }
  return plan;
}

Plan joined(const Plan& a, const Plan& b, bool outer) {
  const auto mix = [](std::pair<std::optional<int>, std::optional<int>> two) {
    return (two.first.value_or(1) + 3 * two.second.value_or(2)) % 100;
  };
  Plan plan{outer ? a.pipe.group().outer_join(b.pipe.group()).map_values(mix)
                  : a.pipe.group().join(b.pipe.group()).map_values(mix),
            {}};
  for (const auto& [key, x] : a.plain) {
    for (const auto& [other, y] : b.plain) {
      if (key == other) plan.plain.emplace_back(key, mix({x, y}));
    }
    if (outer && !std::ranges::contains(b.plain, key, &Pair::first)) plan.plain.emplace_back(key, mix({x, {}}));
  }
  for (const auto& [key, y] : b.plain) {
    if (outer && !std::ranges::contains(a.plain, key, &Pair::first)) plan.plain.emplace_back(key, mix({{}, y}));
  }
  return plan;
}

Plan grown(Random& random, const Plan& a, Plan b) {
  const int n = 2 + random.below(4);
  switch (random.below(11)) {
    case 0: return each(a.pipe.swap(), a, [](Pair pair) { return Pair(pair.second, pair.first); });
    case 1:
      return each(a.pipe.map_values([n](int value) { return value / n; }), a,
                  [n](Pair pair) { return Pair(pair.first, pair.second / n); });
    case 2:
    case 3:
      return each(a.pipe.filter_keys([n](int key) { return key % n != 0; }), a,
                  [n](Pair pair) { return pair.first % n != 0 ? std::optional(pair) : std::nullopt; });
    case 4:
      return each(a.pipe.filter_not([n](Pair pair) { return pair.second % n == 0; }), a,
                  [n](Pair pair) { return pair.second % n != 0 ? std::optional(pair) : std::nullopt; });
    case 5: b.plain.append_range(a.plain); return {a.pipe.concat(b.pipe), b.plain};
    case 6: return per_key(a.pipe.group().max(), a, [](auto& values) { values = {values.back()}; });
    case 7:
      return per_key(a.pipe.group().sorted().take(2), a,
                     [](auto& values) { values.resize(std::min<std::size_t>(2, values.size())); });
    case 8:
      b.plain = in_order(a.plain);
      b.plain.resize(std::min<std::size_t>(40, b.plain.size()));
      return {a.pipe.sorted().take(40), b.plain};
    case 9:
      return per_key(a.pipe.distinct(), a,
                     [](auto& values) { values.erase(std::unique(values.begin(), values.end()), values.end()); });
    default: return a.plain.size() * b.plain.size() > 200000 ? a : joined(a, b, n == 2);
  }
}

std::size_t count_of(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

Pipe<Pair> many(int count, int keys) {
  std::vector<Pair> pairs;
  for (int i = 0; i < count; ++i) pairs.emplace_back(i % keys, i % 7);
  return from_values(pairs);
}

}  // namespace

BOOST_AUTO_TEST_CASE(random_plans_give_the_plain_result_in_no_more_stages) {
  for (int seed = 0; seed < 120; ++seed) {
    Random random(seed);
    std::vector<Plan> plans = {source(random), source(random)};
    for (int step = 0; step < 7; ++step)
      plans.push_back(
          grown(random, plans[plans.size() - 1 - random.skewed(plans.size())], plans[random.below(plans.size())]));
    EngineOptions options = {.memory = seed % 3 == 0 ? 20000U : 0U, .partitions = seed % 2 == 0 ? 1U : 4U};
    Engine optimized(options);
    options.optimize = false;
    Engine literal(options);
    for (Engine* engine : {&optimized, &literal})
      BOOST_TEST((in_order(engine->run(plans.back().pipe.collect())) == in_order(plans.back().plain)), "seed " << seed);
    if (options.memory == 0) BOOST_TEST(optimized.stats().stages <= literal.stats().stages, "seed " << seed);
  }
}

BOOST_AUTO_TEST_CASE(work_on_an_unchanged_key_takes_no_new_shuffle) {
  const auto sums = many(100, 10).sum_by_key().map_values([](int sum) { return sum / 2; });
  const std::string plan =
      Engine().explain(sums.group().join(many(50, 10).sum_by_key().group()).group().size().collect());
  BOOST_TEST(count_of(plan, "shuffle by key") == 2U, plan);
}

BOOST_AUTO_TEST_CASE(a_filter_on_keys_moves_before_the_shuffle) {
  const Counter folded("test", "folded");
  const auto sums = many(1000, 10).group().reduce([folded](int a, int b) { return folded.add(), a + b; });
  Engine engine;
  BOOST_TEST(engine.run(sums.filter_keys([](int key) { return key == 3; }).size()) == 1);
  BOOST_TEST(engine.counters().at(folded.name()) == 99);
}

BOOST_AUTO_TEST_CASE(the_join_follows_the_sizes) {
  const auto join = many(50000, 50000).group().join(many(3000, 3000).group()).collect();
  BOOST_TEST(contains(Engine().explain(join), "the right side goes to every task"));
  BOOST_TEST(count_of(Engine({.memory = 100000}).explain(join), "shuffle by key") == 2U);
}

BOOST_AUTO_TEST_CASE(a_shared_branch_is_computed_once) {
  const Counter seen("test", "seen");
  const auto branch = many(100, 10).inspect([seen](Pair) { seen.add(); });
  on_every_engine([&](Engine& engine) {
    engine.run(branch.concat(branch.swap()).collect());
    BOOST_TEST(engine.run(get_counters(true)).at(seen.name()) == 100);
    engine.run(branch.collect().zip(branch.sum_by_key().collect()).zip(branch.swap().collect()));
    BOOST_TEST(engine.run(get_counters(true)).at(seen.name()) == 100);
    const auto twice = branch.collect();
    engine.run(twice.flat_map([twice](const auto&) { return Execution(twice); }));
    BOOST_TEST(engine.run(get_counters(true)).at(seen.name()) == 100);
    const auto swapped = branch.swap();  // the first plan reads the branch through it, and also beside it
    engine.run(branch.concat(swapped).collect().zip(swapped.collect()));
    BOOST_TEST(engine.counters().at(seen.name()) == 100);
  });
}

BOOST_AUTO_TEST_CASE(a_plan_is_drawn_for_graphviz) {
  const std::string graph =
      Engine().explain(many(9, 3).named("say \"hi\"").sum_by_key().collect(), PlanFormat::graphviz);
  BOOST_TEST(graph.starts_with("digraph plan {"));
  BOOST_TEST(contains(graph, R"(label="say \"hi\")"));
  BOOST_TEST(contains(graph, "stage_1 -> step_"));
}

BOOST_AUTO_TEST_SUITE_END()
