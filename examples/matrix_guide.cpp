// The examples of docs/matrices.md. Each prints its result.

#include <iostream>
#include <set>
#include <trivet/eigen.hpp>

namespace {

using trivet::Norm;
using Graph = trivet::Matrix<std::string, std::string>;

struct Reached {
  using Value = std::set<std::string>;
  static Value zero() { return {}; }
  static Value plus(Value a, const Value& b) {
    a.insert(b.begin(), b.end());
    return a;
  }
};

template <class Matrix>
void print(trivet::Engine& engine, const Matrix& matrix) {
  std::cout << std::flush;
  engine.run(matrix.write("-"));
}

void formulas(trivet::Engine& engine, const Graph& follows) {
  const auto shared = (follows * follows.transpose()).without_diagonal();  // how many people both follow
  const auto two_steps = follows.power(2).remove_cells(follows).without_diagonal();
  const auto mutual = follows.hadamard(follows.transpose());
  print(engine, shared.top_per_row(1) + two_steps.keep_rows(mutual.row_sums()));

  const auto out_degrees = follows.row_sizes();                         // a ColVector<std::string>
  const auto walk = out_degrees.as_diagonal().inverse() * follows;      // scales the rows
  const auto from_ann = follows.row("ann").normalize(Norm::l1) * walk;  // a RowVector<std::string>
  const double cycles = engine.run(follows.power(3).trace() / 3);       // a Scalar runs to its value
  print(engine, from_ann);
  std::cout << cycles << '\n';
}

void keys_and_values(trivet::Engine& engine, const Graph& follows) {
  const auto initial = [](const std::string& name) { return std::pair(name[0], name.size()); };
  print(engine, follows.map_row_keys(initial).filter_cols([](std::string_view name) { return name != "cy"; }));

  const auto self = follows.nodes().transpose().map_entries<Reached>(
      [](const std::string& name, trivet::Unit, double) { return Reached::Value{name}; });
  const auto within_two = follows.propagate(self + follows.propagate(self));
  print(engine, within_two.map_values([](const Reached::Value& names) { return names.size(); }));
}

void with_eigen(trivet::Engine& engine, const Graph& follows) {
  const auto [rows, cols, values] = engine.run(trivet::to_eigen_dense(follows));
  const Eigen::MatrixXd gram = values.transpose() * values;
  print(engine, trivet::from_eigen(gram, cols, cols).diagonal());
}

}  // namespace

int main() {
  using Edge = trivet::Entry<std::string, std::string>;
  const auto edges = trivet::from_values<Edge>({{"ann", "bo", 1}, {"ann", "cy", 1}, {"bo", "cy", 1}, {"cy", "ann", 1}});
  const auto follows = trivet::to_matrix(edges).persist();
  trivet::Engine engine;
  formulas(engine, follows);
  keys_and_values(engine, follows);
  with_eigen(engine, follows);
}
