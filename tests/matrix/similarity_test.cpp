#include <fmt/core.h>

#include "support/graphs.hpp"

using namespace trivet;
using namespace testing;

BOOST_AUTO_TEST_SUITE(similarity_test)

namespace {

using Rows = std::map<int, std::map<int, double>>;
using Cells = Plain<int, int>;

Rows rows_of(const Cells& plain) {
  Rows rows;
  for (const int key : plain.rows) rows[key];
  for (const auto& [cell, value] : plain.cells) rows[cell.first][cell.second] = value;
  return rows;
}

double printed(double value, int digits) {
  return std::strtod(fmt::format("{:.{}e}", value, digits - 1).c_str(), nullptr);
}

double plain_score(const std::map<int, double>& a, const std::map<int, double>& b, Metric metric, std::size_t least) {
  double dot = 0;
  std::size_t shared = 0;
  for (const auto& [key, value] : a) {
    dot += b.contains(key) ? value * b.at(key) : 0;
    shared += b.count(key);
  }
  const auto length = [](const auto& row) {
    return std::sqrt(std::accumulate(row.begin(), row.end(), 0.0,
                                     [](double sum, const auto& entry) { return sum + entry.second * entry.second; }));
  };
  if (shared < least) return 0;
  if (metric == Metric::cosine) return dot / length(a) / length(b);
  return static_cast<double>(shared) /
         static_cast<double>(metric == Metric::jaccard ? a.size() + b.size() - shared : std::min(a.size(), b.size()));
}

/// Whether each row has the `top` best of its `scores`, by rounded value and then by key.
void check_best(const std::vector<Edge>& found, const Rows& scores, std::size_t top) {
  std::vector<Edge> expected;
  for (const auto& [row, own] : scores) {
    std::vector<std::pair<double, int>> order;
    for (const auto& [col, score] : own) {
      if (score != 0) order.emplace_back(-printed(score, 12), col);
    }
    std::ranges::sort(order);
    order.resize(std::min(top, order.size()));
    std::ranges::sort(order, {}, &std::pair<double, int>::second);
    for (const auto& [score, col] : order) expected.push_back({row, col, -score});
  }
  BOOST_TEST(std::ranges::equal(found, expected, [](const Edge& a, const Edge& b) {
    return a.row == b.row && a.col == b.col && std::abs(a.value - b.value) <= 2e-11 * std::abs(b.value);
  }));
}

void check_similar(Engine& engine, const Both<int, int>& a, const SimilarOptions<int>& options) {
  const Rows rows = rows_of(a.plain);
  Rows scores;
  for (const auto& [row, x] : rows) {
    if (!options.only.empty() && !std::ranges::contains(options.only, row)) continue;
    for (const auto& [other, y] : rows) {
      const double score = plain_score(x, y, options.metric, options.min_overlap);
      if (other != row && printed(score, 12) >= options.min_score.value_or(-1)) scores[row][other] = score;
    }
  }
  check_best(engine.run(similar(engine, a.matrix, options).collect()), scores, options.top.value_or(SIZE_MAX));
}

}  // namespace

BOOST_AUTO_TEST_CASE(rounding_to_digits_gives_what_printing_gives) {
  Random random(80);
  for (int round = 0; round < 20'000; ++round) {
    const int digits = 1 + random.below(12);
    const double size = std::pow(10, random.below(round % 4 == 0 ? 600 : 30) - (round % 4 == 0 ? 300 : 15));
    const double value = round % 7 == 0 ? std::nextafter(size, round % 2 * size * 2) : size * (random.real() - 0.5);
    BOOST_REQUIRE_EQUAL(round_to_digits(value, digits), printed(value, digits));
  }
  BOOST_TEST((round_to_digits(0, 3) == 0 && round_to_digits(-HUGE_VAL, 3) == -HUGE_VAL));
}

BOOST_AUTO_TEST_CASE(every_metric_follows_its_definition) {
  std::size_t turn = 0;
  for_random_matrices(81, [&](Engine& engine, const Both<int, int>& a, const auto&) {
    const auto metric = static_cast<Metric>(++turn % 3);
    check_similar(engine, a, {.metric = metric, .top = turn % 5, .min_overlap = 1 + turn % 2});
    check_similar(engine, a, {.metric = metric, .top = {}, .min_score = 0.5});
    if (!a.plain.rows.empty()) check_similar(engine, a, {.metric = metric, .only = {*a.plain.rows.begin()}});
  });
}

// Rows this long choose their best straight from the array of sums.
BOOST_AUTO_TEST_CASE(long_rows_with_many_ties) {
  Random random(82);
  std::vector<Edge> entries;
  for (int row = 0; row < 300; ++row) {
    const double scale = 1 + random.real();
    entries.push_back({row, random.below(2), scale});
    for (int i = 0; i < 2; ++i) entries.push_back({row, random.skewed(400), scale});
  }
  const Both<int, int> a(entries);
  Engine engine({.threads = 3});
  check_similar(engine, a, {.top = 7});
  const auto pairs = a.matrix * a.matrix.transpose();
  BOOST_TEST((engine.run(pairs.without_diagonal().top_per_row(3).collect()) ==
              engine.run(pairs.persist().without_diagonal().top_per_row(3, std::identity{}).collect())));
}

BOOST_AUTO_TEST_CASE(recommendations_follow_the_definition) {
  for_random_graphs(83, 10, [](Engine& engine, const std::vector<Edge>& ratings) {
    const Both<int, int> a(ratings);
    const Rows cols = rows_of(a.plain.transpose());
    Rows scores;
    for (const auto& [row, own] : rows_of(a.plain)) {
      for (const auto& [col, raters] : cols) {
        for (const auto& [had, value] : own.contains(col) ? std::map<int, double>() : own)
          scores[row][col] += value * plain_score(cols.at(had), raters, Metric::cosine, 1);
      }
    }
    check_best(engine.run(recommend(engine, a.matrix, {.top = 3}).collect()), scores, 3);
  });
}

BOOST_AUTO_TEST_CASE(tfidf_follows_the_definition) {
  for_random_graphs(84, 10, [](Engine& engine, const std::vector<Edge>& counts) {
    const Both<int, int> a(counts);
    const auto documents = static_cast<double>(a.plain.rows.size());
    Cells weights{a.plain.rows};
    for (const auto& [term, uses] : rows_of(a.plain.transpose())) {
      const auto spread = static_cast<double>(uses.size());
      if (spread < 2 || spread > 0.75 * documents) continue;
      for (const auto& [row, count] : uses)
        weights.add(row, term, count * (std::log((1 + documents) / (1 + spread)) + 1));
    }
    BOOST_TEST(
        matches(engine, tfidf(engine, a.matrix, {.min_df = 2, .max_df = 0.75}), weights.normalize_rows(Norm::l2)));
  });
}

BOOST_AUTO_TEST_CASE(kmeans_ends_with_each_row_at_its_nearest_mean) {
  for_random_graphs(85, 5, [](Engine& engine, const std::vector<Edge>& entries) {
    const Both<int, int> a(entries);
    const auto found = kmeans(engine, a.matrix, 3);
    const auto assigned = engine.run(found.assignment.collect());
    BOOST_TEST((found.converged && assigned.size() == a.plain.rows.size()));
    Rows rows = rows_of(a.plain);
    Rows means;
    for (const auto& [row, cluster, one] : assigned) {
      const auto size = std::ranges::count(assigned, cluster, [](const auto& entry) { return entry.col; });
      for (const int col : a.plain.cols)
        means[static_cast<int>(cluster)][col] += rows[row][col] / static_cast<double>(size);
    }
    const auto gap = [&](int row, int cluster) {
      double sum = 0;
      for (const auto& [col, mean] : means[cluster]) sum += std::pow(rows[row][col] - mean, 2);
      return sum;
    };
    double inertia = 0;
    for (const auto& [row, cluster, one] : assigned) {
      inertia += gap(row, static_cast<int>(cluster));
      for (const auto& [other, mean] : means) BOOST_TEST(gap(row, static_cast<int>(cluster)) <= gap(row, other) + 1e-9);
    }
    BOOST_TEST(std::abs(found.inertia - inertia) < 1e-9);
  });
}

BOOST_AUTO_TEST_CASE(kmeans_finds_groups_that_lie_apart) {
  Random random(86);
  std::vector<Edge> entries(200);
  for (int row = 0; row < 200; ++row) entries[row] = {row, row % 5, 100 + random.real()};
  Engine engine;
  BOOST_TEST(kmeans(engine, Both<int, int>(entries).matrix, 5).inertia < 25);
  BOOST_TEST(engine.run(kmeans(engine, Both<int, int>(entries).matrix.pattern(), 9).centers.row_keys().sum()) == 5);
}

BOOST_AUTO_TEST_SUITE_END()
