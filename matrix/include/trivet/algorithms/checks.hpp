#pragma once

#include <string>
#include <vector>

#include "trivet/algebra/operators.hpp"
#include "trivet/engine/engine.hpp"
#include "trivet/io/shown.hpp"

// What the algorithms require of their inputs.

namespace trivet::detail {

/// Throws an `Error` that `describe` makes from the keys and value of an entry, if `faults` has any.
template <class Row, class Col, class Describe>
void refuse_any(Engine& engine, const Matrix<Row, Col>& faults, const Describe& describe) {
  for (const auto& entry : engine.run(faults.entries().take(1).collect())) {
    throw Error(describe(shown(entry.row), shown(entry.col), shown(entry.value)));
  }
}

inline constexpr auto is_no_weight = [](double value) { return !(value >= 0 && value < greatest<double>); };

/// The graph, stored. Throws `Error` unless its weights are finite and not negative.
template <class K>
Matrix<K, K> with_weights_checked(Engine& engine, const Matrix<K, K>& graph, const std::string& algorithm) {
  Matrix<K, K> stored = engine.run(graph.materialize());
  refuse_any(engine, stored.filter_values(is_no_weight), [&](auto&& from, auto&& to, auto&& weight) {
    return "the edge from " + from + " to " + to + " has the weight " + weight + ", and " + algorithm +
           " takes no negative or infinite one\n  ignore all weights with --binary";
  });
  return stored;
}

/// Throws an `Error` for the first of `unknown`, between these words.
template <class K>
void refuse_unknown(const std::vector<K>& unknown, const std::string& before, const std::string& after) {
  if (unknown.empty()) return;
  throw Error(before + " " + shown(unknown[0]) + " " + after + "\n  keys must match exactly, in case and spelling");
}

}  // namespace trivet::detail
