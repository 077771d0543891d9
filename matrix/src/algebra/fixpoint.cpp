// The fixpoint is a join in which each cell of the graph carries the values of a frontier as far as its own edges go,
// and a group-by that keeps the best. On one cell that is the answer. On a grid it is a round, and the values that it
// changed are the next frontier. So a graph that fits in memory is brought into one cell first.

#include "trivet/kernels/fixpoint.hpp"

#include <fmt/core.h>

#include "algebra/lowering.hpp"
#include "trivet/io/shown.hpp"

namespace trivet::detail {
namespace {

Error endless(const MatrixType& type, const std::string& place) {
  const bool lengths = std::string_view(type.kernels->semiring()) == MinPlus<double>::name;
  return Error{fmt::format("the graph has {}{}\n  mend the values on that cycle, or drop one of its edges",
                           lengths ? "a negative cycle" : "a cycle that improves a path on every turn", place)};
}

/// `cells` has a square grid.
TilePipe lower_round(const TilePipe& frontier, const TilePipe& cells, const MatrixType& type, Edges edges) {
  const std::uint32_t bands = cells.grid()[0];
  const auto spread = [=](Task& task, std::span<const Tile> tiles, StripSink emit) {
    if (task.partition() / bands != task.partition() % bands) {  // no edge here leads to another
      type.kernels->multiply(tiles[1], tiles[0], {task.memory_share(), [](const Tile& strip) { return strip; }, emit});
      return;
    }
    try {
      emit({type.kernels->fixpoint(tiles[1], tiles[0], edges)});
    } catch (const EndlessCycle& cycle) {
      throw endless(type, " through " + in_quotes(type.keys[col_axis]->spell(cycle.key)));
    }
  };
  const TilePipe::Side by_row_band = {frontier.refined({1, bands}), {{0, bands}, bands, 1}};
  return cells.join_cells("join on the band, spread to a fixpoint", by_row_band, spread).in_whole(col_axis);
}

TilePipe lower_rounds(Planner& planner, const Formula& start, Formula graph, Edges edges) {
  const Where where = start.where;
  const MatrixType type = start.type;
  const Formula all_nodes = materialize(planner, transpose(nodes(graph, type, where), where));
  graph =
      with_keys(with_keys(graph, row_axis, all_nodes, where), col_axis, all_nodes, where);  // so no round aligns keys
  if (edges == Edges::both_ways) graph = add(graph, transpose(graph, where), Repeats::plus);
  const auto square = [](Planner&, auto in) {
    const std::uint32_t bands = std::ranges::max(in[0].grid());
    return in[0].refined({bands, bands});
  };
  graph = materialize(planner, make_formula({graph}, graph.type, where, square));

  Formula state = materialize(planner, with_keys(start, col_axis, all_nodes, where));
  const auto count = [&](const Formula& ones) { return evaluate_real(planner, total(ones, where)); };
  const double size = count(keys(state, col_axis, real_type(), where));
  const auto changes = [kernels = type.kernels](const Tile& now, const Tile& before) {
    return std::vector{kernels->changes(kernels->dense(now), kernels->dense(before, now.rows, now.cols))};
  };
  Formula frontier = state;
  for (std::uint64_t round = 0; static_cast<double>(round) <= size; ++round) {
    const Formula reached = make_formula({frontier, graph}, type, where,
                                         [=](Planner&, auto in) { return lower_round(in[0], in[1], type, edges); });
    const Formula next = materialize(planner, add(state, reached, Repeats::plus));
    frontier = materialize(planner, zip(next, std::exchange(state, next), type, where, changes));
    planner.note("repeat these stages until no value changes");
    if (count(cells(frontier, where)) == 0) return plan_tiles(planner, state);
  }
  throw endless(type, "");
}

}  // namespace

Formula fixpoint(const Formula& start, const Formula& graph, Edges edges, Where where) {
  const auto lower = [=, row = start.type, square = graph.type](Planner& planner, auto in) {
    TilePipe cells = in[1];
    if (cells.grid() != Grid{1, 1}) {
      cells = cells.stored();
      const std::uint64_t bytes = planner.measure(cells.step(), "whether the graph fits one cell").bytes;
      if (planner.resources().least_partitions > 1 || !fits_in_memory(planner, bytes)) {
        return lower_rounds(planner, {stored_node(in[0].stored().step()), row, where},
                            {stored_node(cells.step()), square, where}, edges);
      }
      cells = cells.sum_by("group into one cell", {1, 1});
    }
    return lower_round(in[0].in_whole(row_axis), cells, row, edges);
  };
  return make_formula({start, graph}, start.type, where, lower);
}

}  // namespace trivet::detail
