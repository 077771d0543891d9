// The benchmarks of single operations and of the optimizer.

#include <trivet/eigen.hpp>

#include "timing.hpp"

namespace bench {
namespace {

using Id = std::int64_t;

/// Ordinary arithmetic, as a user would write it.
struct OwnSemiring {
  using Value = double;
  static double zero() { return 0; }
  static double one() { return 1; }
  static double plus(double a, double b) { return a + b; }
  static double times(double a, double b) { return a * b; }
};

/// With all nodes on both axes, as the peers' square matrices have them.
Graph square_graph(const Setting& setting) {
  const Graph graph = loaded(setting);
  return stored(setting, graph.with_nodes(graph.nodes()));
}

void time_with_transpose(const Setting& setting, Graph (*formula)(const Graph&, const Graph&)) {
  const Graph a = square_graph(setting);
  time_matrix(setting, formula(a, stored(setting, a.transpose())));
}

/// The values of `dense_values` in peers.py.
Graph dense(const Setting& setting, const std::vector<Id>& rows, Id width) {
  std::vector<Id> cols(static_cast<std::size_t>(width));
  std::iota(cols.begin(), cols.end(), 0);
  const auto value = [&](Eigen::Index row, Eigen::Index col) {
    return static_cast<double>((rows[static_cast<std::size_t>(row)] * 31 + col * 17) % 101 + 1) / 101;
  };
  return stored(setting, trivet::from_eigen(Eigen::MatrixXd::NullaryExpr(std::ssize(rows), width, value), rows, cols));
}

void time_times_dense(const Setting& setting) {
  const Graph a = loaded(setting);
  const auto inner = trivet::Engine(setting.options).run(to_eigen_sparse(a.col_keys())).cols;
  time_matrix(setting, a * dense(setting, inner, 64));
}

void time_dense_square(const Setting& setting) {
  std::vector<Id> keys(3000);
  std::iota(keys.begin(), keys.end(), 0);
  const Graph a = dense(setting, keys, std::ssize(keys));
  time_matrix(setting, a * a);
}

void time_own_semiring(const Setting& setting) {
  const auto a = stored(setting, loaded(setting).map_values<OwnSemiring>(std::identity{}));
  time_matrix(setting, a * a);
}

/// Keys of text, read twice. Unless they are to share their keys, each factor has a few inner ones that the other
/// lacks.
void time_two_files(const Setting& setting, bool share_keys) {
  const auto read = [&](std::int64_t first_extra) {
    std::vector<std::pair<std::string, double>> extra;
    for (std::int64_t i = 0; i < 1000; ++i) extra.emplace_back(std::to_string(first_extra + 997 * i) + "x", 1);
    return trivet::read_matrix<std::string, std::string>(setting.file)
        .with_nodes(to_vector(trivet::from_values(extra)));
  };
  const auto a = stored(setting, read(1));
  const auto b = stored(setting, read(2));
  const auto all = a.nodes() + b.nodes();
  time_matrix(setting, share_keys ? stored(setting, a.with_nodes(all)) * stored(setting, b.with_nodes(all)) : a * b);
}

void time_chain(Setting setting, bool by_hand) {
  const Graph a = loaded(setting);
  const auto v = stored(setting, a.col_sums().transpose());
  setting.options.optimize = !by_hand;
  time_matrix(setting, by_hand ? a * (a * (a * v)) : a * a * a * v);
}

}  // namespace

Works algebra_works() {
  return {
      {"add", [](const Setting& s) { time_with_transpose(s, [](const Graph& a, const Graph& b) { return a + b; }); }},
      {"hadamard",
       [](const Setting& s) { time_with_transpose(s, [](const Graph& a, const Graph& b) { return a.hadamard(b); }); }},
      {"normalize", [](const Setting& s) { time_matrix(s, loaded(s).normalize_rows(trivet::Norm::l2)); }},
      {"row-sums", [](const Setting& s) { time_matrix(s, loaded(s).row_sums()); }},
      {"col-sums", [](const Setting& s) { time_matrix(s, loaded(s).col_sums()); }},
      {"times-dense", time_times_dense},
      {"dense-square", time_dense_square},
      {"own-semiring", time_own_semiring},
      {"other-keys", [](const Setting& s) { time_two_files(s, false); }},
      {"shared-keys", [](const Setting& s) { time_two_files(s, true); }},
      {"chain", [](const Setting& s) { time_chain(s, false); }},
      {"chain-by-hand", [](const Setting& s) { time_chain(s, true); }},
  };
}

}  // namespace bench
