// Results that stay in the engine, or come to the caller.

#include <fmt/core.h>

#include "algebra/lowering.hpp"
#include "trivet/kernels/selection.hpp"
#include "trivet/kernels/structure.hpp"
#include "trivet/kernels/vector_layout.hpp"

namespace trivet::detail {

Formula persist(const Formula& a, Where where) {
  const Formula kept = make_formula({a}, a.type, where, [](Planner&, auto in) {
    return in[0].map_cells("prepare for reuse", [](Tile tile) {
      if (!tile.cache || !tile.cache->lasts) tile.cache = std::make_shared<TileCache>(true);
      return tile;
    });
  });
  return {persisted_node(kept.node, where), a.type, where, a.name};
}

Formula materialize(Planner& planner, const Formula& a) {
  return {materialize_node(planner, a.node), a.type, a.where, a.name};
}

Formula in_one_cell(const Formula& a) {
  return make_formula({a}, a.type, a.where,
                      [](Planner&, auto in) { return in[0].sum_by("group into one cell", {1, 1}); });
}

Values value_of(Planner& planner, const TilePipe& scalar) {
  const std::vector<BlockPtr> blocks = planner.collect(scalar.step());
  if (blocks.empty()) return scalar.kernels().zero();
  return scalar.kernels().dense(Tiles::of(*blocks[0]).strips[0], Dictionary::unit(), Dictionary::unit()).values;
}

Values evaluate_scalar(Planner& planner, const Formula& a) { return value_of(planner, plan_tiles(planner, a)); }

std::optional<Tile> evaluate_tile(Planner& planner, const Formula& a) {
  const TilePipe whole = plan_tiles(planner, in_one_cell(a)).map_cells("join the strips", std::identity{});
  const std::vector<BlockPtr> blocks = planner.collect(whole.step());
  if (blocks.empty()) return std::nullopt;
  return Tiles::of(*blocks[0]).strips[0];
}

Tile tile_in_memory(Planner& planner, const Formula& a, std::string_view purpose) {
  const StepPtr cells = planner.materialize(a.node);
  if (const std::uint64_t bytes = planner.measure(cells).bytes; !fits_in_memory(planner, bytes)) {
    throw Error(fmt::format(
        "for {} the matrix must be in memory, and it takes over half the budget\n  give --memory {}M or more", purpose,
        (2 * bytes >> 20) + 1));
  }
  if (const std::optional<Tile> tile = evaluate_tile(planner, {stored_node(cells), a.type, a.where}))
    return a.type.kernels->compressed(*tile);
  const DictionaryPtr none = Dictionary::of({}).dictionary;
  return {none, none, 0, even_offsets(0, 0)};
}

Preview preview(Planner& planner, const Formula& a, std::size_t count) {
  const Operator keep_first = [count, kernels = a.type.kernels](Task& task) {
    std::size_t left = count;
    bool started = false;
    task.read(0, [&](const BlockPtr& block) {
      for (const Tile& strip : Tiles::of(*block).strips) {
        const Tile tile = kernels->compressed(strip);
        task.count("entries", tile.entries());
        if (std::exchange(started, true) && (left == 0 || tile.entries() == 0)) continue;
        task.emit(std::make_shared<Tiles>(Tiles::of(*block).cell, std::vector{first_entries(tile, left)}));
        left -= std::min(left, tile.entries());
      }
    });
  };
  const auto lower = [=, type = a.type, where = a.where](Planner&, auto in) {
    return TilePipe(apply(in[0].step(), "count, and keep the first entries", where, type.decode, keep_first),
                    *type.kernels, where);
  };
  const TilePipe fronts = plan_tiles(planner, make_formula({a}, a.type, a.where, lower, {.streams = true})).stored();
  const std::uint64_t entries = planner.measure(fronts.step()).counters["entries"];
  const Formula first =
      make_formula({in_one_cell({stored_node(fronts.step()), a.type, a.where})}, a.type, a.where, lower);
  return {materialize(planner, first), entries, count_keys(planner, fronts, row_axis),
          count_keys(planner, fronts, col_axis)};
}

}  // namespace trivet::detail
