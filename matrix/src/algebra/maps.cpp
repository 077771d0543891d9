// Operations that take one strip, or one whole row, at a time.

#include "algebra/lowering.hpp"
#include "base/hash.hpp"
#include "trivet/kernels/elementwise.hpp"
#include "trivet/kernels/selection.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

constexpr const char* keep_top = "keep the top of each row";

/// In `partial`, each cell keeps the top of its part of a row. Where there are several column bands, those are brought
/// together.
Formula across_bands(const Formula& partial) {
  return make_formula(
      {partial}, partial.type, partial.where, [select = meaning_of(partial)->operation.map](Planner&, auto in) {
        return in[0].grid()[1] == 1 ? in[0] : in[0].in_whole(row_axis).map(select.name, select.transform);
      });
}

}  // namespace

Formula map_strips(const Formula& a, const MatrixType& result, const char* name, Where where, Transform transform,
                   MapKind kind) {
  Operation operation;
  if (kind == MapKind::linear && result.kernels == a.type.kernels) {
    operation = {.kind = Operation::linear, .on_factor = [=](const Formula& factor, Axis) {
                   return map_strips(factor, factor.type, name, where, transform, kind);
                 }};
  }
  auto map = [kernels = result.kernels, transform = std::move(transform)](const Tile& tile) {
    return kernels->without_zeros(transform(tile));
  };
  return make_map(a, where, {name, result, std::move(map), false, kind != MapKind::by_key}, std::move(operation));
}

Formula filter_strips(const Formula& a, const char* name, Where where, Transform transform, MapKind kind) {
  auto filter = [kernels = a.type.kernels, transform = std::move(transform)](const Tile& tile) {
    return transform(kernels->compressed(tile));
  };
  return make_map(a, where, {name, a.type, std::move(filter), true, kind != MapKind::by_key});
}

Formula map_whole_rows(const Formula& a, const MatrixType& result, const char* name, Where where, Transform transform) {
  const Formula bands = make_formula({a}, a.type, where, [](Planner&, auto in) { return in[0].in_whole(row_axis); });
  return map_strips(
      bands, result, name, where,
      [kernels = a.type.kernels, transform = std::move(transform)](const Tile& tile) {
        return transform(kernels->compressed(tile));
      },
      MapKind::by_key);
}

Formula pattern(const Formula& a, const MatrixType& values, Values value, Where where) {
  return map_strips(a, a.type.with_values_of(values), "take the pattern", where,
                    [kernels = a.type.kernels, value = std::move(value)](const Tile& tile) {
                      return kernels->compressed(tile).with_values(value, Spread::one);
                    });
}

Formula cells(const Formula& a, Where where) { return pattern(a, real_type(), single(1.0), where); }

Formula random_values(const Formula& a, std::uint64_t seed, Where where) {
  const auto prepare = [seed, kernels = a.type.kernels](const Tile& first) -> Transform {
    const auto hashes = [&](Axis axis) -> Array<std::uint64_t> {
      const Texts& keys = first.keys(axis)->keys();
      return tabulate<std::uint64_t>(keys.size(),
                                     [&](std::size_t id) { return hash_bytes(keys[id], 2 * seed + axis); });
    };
    return [kernels, rows = hashes(row_axis), cols = hashes(col_axis)](const Tile& strip) {
      const Tile cells = kernels->compressed(strip).with_values(single(1.0), Spread::one);
      const auto of_row = [&](std::size_t row) {
        return [&, own = rows[cells.first_row + row]](std::uint32_t col, double) {
          const std::uint64_t bits = hash_bytes({reinterpret_cast<const char*>(&cols[col]), sizeof own}, own);
          return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52;
        };
      };
      return cells.with_values(erase(tabulate_entries<double, double>(cells, of_row)), Spread::by_entry);
    };
  };
  const MatrixType type = a.type.with_values_of(real_type());
  return make_formula({a}, type, where,
                      [=](Planner&, auto in) { return in[0].map_prepared("draw random values", prepare).as(type); });
}

Formula without_diagonal(const Formula& a, Where where) {
  const auto drop = [kernels = a.type.kernels](const Tile& tile) {
    return without_diagonal(kernels->compressed(tile));
  };
  return make_map(
      a, where,
      {.name = "drop the diagonal", .result = a.type, .transform = drop, .selects = true, .drops_diagonal = true});
}

Formula triangle(const Formula& a, bool lower, Where where) {
  const auto prepare = [lower, kernels = a.type.kernels](const Tile& first) -> Transform {
    const auto borders = std::make_shared<const Buffer<std::uint32_t>>(first.rows->places_in(*first.cols, !lower));
    return [=](const Tile& strip) { return keep_triangle(kernels->compressed(strip), *borders, lower); };
  };
  const char* const name = lower ? "keep the lower triangle" : "keep the upper triangle";
  return make_formula({a}, a.type, where, [=](Planner&, auto in) { return in[0].map_prepared(name, prepare); },
                      {.streams = true});
}

StripMap keeping_best(const MatrixType& type, Best best) {
  const auto keep = [best, kernels = type.kernels](const Tile& tile) {
    return top_per_row(kernels->compressed(tile), best);
  };
  return {.name = keep_top, .result = type, .transform = keep, .selects = true, .symmetric = false, .best = best};
}

Formula top_per_row(const Formula& a, Best best, Where where) {
  if (best.digits < 0 || best.digits > std::numeric_limits<double>::digits10)
    throw UsageError("a double has from 1 to 15 significant digits");
  best.count = std::min<std::size_t>(best.count, no_id);
  return across_bands(make_map(a, where, keeping_best(a.type, best)));
}

Formula top_per_row(const Formula& a, std::size_t count, bool largest, Where where, ValuesOf scores) {
  if (largest && !scores && &a.type.values() == &value_type<double>()) return top_per_row(a, Best{count}, where);
  const auto keep = [=, scores = std::move(scores)](const Tile& tile) {
    return top_per_row(tile, scores ? scores(tile) : with_entry_values(tile).values, count, largest);
  };
  return across_bands(
      filter_strips(a, largest ? keep_top : "keep the bottom of each row", where, keep, MapKind::by_key));
}

}  // namespace trivet::detail
