// The benchmarks of single operations and of the optimizer. The peers have their formulas under the same names.

#include <trivet/eigen.hpp>

#include "timing.hpp"

namespace bench {
namespace {

using trivet::Norm;

/// Ordinary arithmetic, as a user would write it.
struct OwnSemiring {
  using Value = double;
  static double zero() { return 0; }
  static double one() { return 1; }
  static double plus(double a, double b) { return a + b; }
  static double times(double a, double b) { return a * b; }
};

trivet::ColVector<Id> full_vector(const Setting& setting, const trivet::ColVector<Id>& keys) {
  return stored(setting, keys.map_entries([](Id key, auto, double) { return static_cast<double>(key % 7 + 1); }));
}

/// `x` and `y` are full vectors over the rows and the columns.
struct Operands {
  Setting setting;
  Graph a;
  trivet::ColVector<Id> x = full_vector(setting, a.row_keys());
  trivet::ColVector<Id> y = full_vector(setting, a.col_keys().transpose());

  [[nodiscard]] Graph b() const { return stored(setting, a.transpose()); }
};

template <class Formula>
Works::mapped_type of(Formula formula) {
  return [=](const Setting& s) { return time_matrix(s, formula(Operands{s, loaded(s)})); };
}

template <class Formula>
Works::mapped_type of_square(Formula formula) {
  return [=](const Setting& s) { return time_matrix(s, formula(Operands{s, square(s, loaded(s))})); };
}

/// The values of `dense_values` in peers/algebra.py.
Graph dense(const Setting& setting, const std::vector<Id>& rows, Id width) {
  std::vector<Id> cols(static_cast<std::size_t>(width));
  std::ranges::iota(cols, 0);
  const auto value = [&](Eigen::Index row, Eigen::Index col) {
    return static_cast<double>((rows[static_cast<std::size_t>(row)] % 101 * 31 + col * 17) % 101 + 1) / 101;
  };
  return stored(setting, trivet::from_eigen(Eigen::MatrixXd::NullaryExpr(std::ssize(rows), width, value), rows, cols));
}

/// About half of the keys of a full vector.
trivet::ColVector<Id> some_of(const Setting& setting, const trivet::ColVector<Id>& full) {
  return stored(setting, full.filter_values([](double value) { return value > 3; }));
}

Graph times_dense(const Operands& o) {
  return o.a * dense(o.setting, trivet::Engine(o.setting.options).run(to_eigen_sparse(o.a.col_keys())).cols, 64);
}

Sample time_dense_square(const Setting& setting) {
  std::vector<Id> keys(3000);
  std::ranges::iota(keys, 0);
  const Graph a = dense(setting, keys, std::ssize(keys));
  return time_matrix(setting, a * a);
}

Sample time_own_semiring(const Setting& setting) {
  const auto a = stored(setting, loaded(setting).map_values<OwnSemiring>(std::identity{}));
  return time_matrix(setting, a * a);
}

/// Keys of text, read twice. Unless they are to share their keys, each factor has a few inner ones that the other
/// lacks.
Sample time_two_files(const Setting& setting, bool share_keys) {
  const auto read = [&](std::int64_t first_extra) {
    std::vector<std::pair<std::string, double>> extra;
    extra.reserve(1000);
    for (std::int64_t i = 0; i < 1000; ++i) extra.emplace_back(std::to_string(first_extra + 997 * i) + "x", 1);
    return trivet::read_matrix<std::string, std::string>(setting.file)
        .with_nodes(to_vector(trivet::from_values(extra)));
  };
  const auto a = stored(setting, read(1));
  const auto b = stored(setting, read(2));
  const auto all = a.nodes() + b.nodes();
  return time_matrix(setting,
                     share_keys ? stored(setting, a.with_nodes(all)) * stored(setting, b.with_nodes(all)) : a * b);
}

Sample time_chain_by_hand(Setting setting) {
  setting.options.optimize = false;
  return of_square([](const Operands& o) { return o.a * (o.a * (o.a * o.y)); })(setting);
}

}  // namespace

Works algebra_works() {
  using O = const Operands&;
  static constexpr auto larger = [](double x, double y) { return std::max(x, y); };
  return {
      {"square", of([](O o) { return o.a * o.a; })},
      {"gram", of([](O o) { return o.a.transpose() * o.a; })},
      {"times-vector", of([](O o) { return o.a * o.y; })},
      {"vector-times", of([](O o) { return o.x.transpose() * o.a; })},
      {"cube-vector", of_square([](O o) { return o.a * o.a * o.a * o.y; })},
      {"times-dense", of(times_dense)},
      {"scale", of([](O o) { return 3.0 * o.a; })},
      {"scale-rows", of([](O o) { return o.x.as_diagonal() * o.a; })},
      {"transpose", of([](O o) { return o.a.transpose(); })},
      {"add", of_square([](O o) { return o.a + o.b(); })},
      {"subtract", of_square([](O o) { return o.a - o.b(); })},
      {"hadamard", of_square([](O o) { return o.a.hadamard(o.b()); })},
      {"zip", of_square([](O o) { return o.a.zip(o.b(), larger); })},
      {"keep-cells", of_square([](O o) { return o.a.keep_cells(o.b()); })},
      {"remove-cells", of_square([](O o) { return o.a.remove_cells(o.b()); })},
      {"map", of([](O o) { return o.a.map_values([](double x) { return x + 1; }); })},
      {"filter", of([](O o) { return o.a.filter_values([](double x) { return x > 5; }); })},
      {"without-diagonal", of_square([](O o) { return o.a.without_diagonal(); })},
      {"lower", of_square([](O o) { return o.a.strictly_lower(); })},
      {"top", of([](O o) { return o.a.top_per_row(10); })},
      {"even-rows", of([](O o) { return o.a.filter_rows([](Id key) { return key % 2 == 0; }); })},
      {"merge-rows", of([](O o) { return o.a.map_row_keys([](Id key) { return key / 2; }); })},
      {"diagonal", of_square([](O o) { return o.a.diagonal().to_col(); })},
      {"sum", of([](O o) { return o.a.sum(); })},
      {"row-sums", of([](O o) { return o.a.row_sums(); })},
      {"col-sums", of([](O o) { return o.a.col_sums(); })},
      {"row-maxima", of([](O o) { return o.a.reduce_rows(larger); })},
      {"row-norms", of([](O o) { return o.a.row_norms(Norm::l2); })},
      {"row-means", of([](O o) { return o.a.row_means(); })},
      {"row-deviations", of([](O o) { return o.a.row_deviations(); })},
      {"center", of([](O o) { return o.a.center_rows(); })},
      {"normalize", of([](O o) { return o.a.normalize_rows(Norm::l2); })},
      {"normalize-cols", of([](O o) { return o.a.normalize_cols(Norm::l2); })},
      {"zip-rows", of([](O o) { return o.a.zip_rows(o.x, std::plus<>()); })},
      {"zip-cols", of([](O o) { return o.a.zip_cols(o.y, std::plus<>()); })},
      {"zip-both",
       of([](O o) { return o.a.zip_both(o.x, o.y, [](double v, double x, double y) { return v + x * y; }); })},
      {"keep-rows", of([](O o) { return o.a.keep_rows(some_of(o.setting, o.x)); })},
      {"keep-cols", of([](O o) { return o.a.keep_cols(some_of(o.setting, o.y)); })},
      {"ascending", of_square([](O o) { return o.a.ascending_in(o.x); })},
      {"map-entries", of([](O o) {
         return o.a.map_entries([](Id row, Id col, double v) { return v + static_cast<double>((row + col) % 2); });
       })},
      {"filter-entries",
       of([](O o) { return o.a.filter_entries([](Id row, Id col, double) { return (row + col) % 2 == 0; }); })},
      {"even-cols", of([](O o) { return o.a.filter_cols([](Id key) { return key % 2 == 0; }); })},
      {"merge-cols", of([](O o) { return o.a.map_col_keys([](Id key) { return key / 2; }); })},
      {"top-cols", of([](O o) { return o.a.top_per_col(10); })},
      {"col-norms", of([](O o) { return o.a.col_norms(Norm::l2); })},
      {"col-means", of([](O o) { return o.a.col_means(); })},
      {"norm", of([](O o) { return o.a.norm(Norm::l2); })},
      {"divide", of([](O o) { return o.a / o.a.sum(); })},
      {"propagate", of([](O o) { return o.a.propagate(o.y); })},
      {"random", of([](O o) { return o.a.random_values(1); })},
      {"map-rows", of([](O o) { return o.a.map_rows([](Id, auto entries) { return entries; }); })},
      {"dense-square", time_dense_square},
      {"own-semiring", time_own_semiring},
      {"other-keys", [](const Setting& s) { return time_two_files(s, false); }},
      {"shared-keys", [](const Setting& s) { return time_two_files(s, true); }},
      {"chain-by-hand", time_chain_by_hand},
  };
}

}  // namespace bench
