#pragma once

#include <cmath>

#include "trivet/algebra/operators.hpp"
#include "trivet/algebra/sources.hpp"
#include "trivet/engine/engine.hpp"

namespace trivet {

/// Terms outside these bounds are dropped, keys and all, before the weighting.
struct TfidfOptions {
  std::size_t min_df = 1;  ///< documents that a term is in, at least
  double max_df = 1;       ///< the share of the documents, at most
};

/// Each count times `ln((1 + documents) / (1 + documents with the term)) + 1`, with each row then scaled to length 1,
/// as a formula. Rows without entries count as documents.
template <class Document, class Term>
[[nodiscard]] Matrix<Document, Term> tfidf(Engine& engine, const Matrix<Document, Term>& matrix,
                                           const TfidfOptions& options = {}) {
  if (!(options.max_df >= 0 && options.max_df <= 1))
    throw UsageError("--max-df is a share of the documents, from 0 to 1, such as 0.5");
  const auto counts = engine.run(matrix.materialize());
  const double documents = engine.run(counts.row_keys().sum());
  auto spread = counts.col_sizes();
  if (options.min_df > 1 || options.max_df < 1) {
    const auto is_wanted = [=](double df) {
      return df >= static_cast<double>(options.min_df) && df / documents <= options.max_df;
    };
    spread = to_vector(spread.filter_values(is_wanted).pairs());
  }
  const auto rarity = spread.map_values([=](double df) { return std::log((1 + documents) / (1 + df)) + 1; });
  return (counts * rarity.as_diagonal()).normalize_rows(Norm::l2);
}

}  // namespace trivet
