#pragma once

#include "algebra/tile_pipe.hpp"

namespace trivet::detail {

/// How entries in no order become a matrix. Each task of a source makes whole tiles of whatever entries it meets. Their
/// measured size picks the grid; they are cut into its cells and grouped by cell.
struct Assembly {
  MatrixType type;
  Repeats repeats;
  bool undirected = false;
  /// May throw a better error than the one that names only the cell.
  std::function<void(const RepeatedCell&)> locate = {};

  /// Emits the result of `sort_triples`.
  void emit(Task& task, Tile sorted) const;
  /// Runs the source. Adds the counters of the stages that it runs to `counted`.
  TilePipe lower(Planner& planner, StepPtr source, Counters* counted = nullptr) const;

 private:
  [[nodiscard]] Tile refusing_repeats(FunctionRef<Tile()> combine) const;
  [[nodiscard]] TilePipe into_cells(Planner& planner, const TilePipe& pieces, std::uint64_t bytes,
                                    std::function<Tile(Task&, const Tile&)> finish) const;
  [[nodiscard]] Tile finish_cell(Task& task, const Tile& cell) const;
};

}  // namespace trivet::detail
