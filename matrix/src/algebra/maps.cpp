// Operations that take one strip, or one whole row, at a time.

#include "algebra/lowering.hpp"
#include "trivet/kernels/selection.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {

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

Formula without_diagonal(const Formula& a, Where where) {
  return filter_strips(a, "drop the diagonal", where, [](const Tile& tile) { return mask_diagonal(tile, false); });
}

// Each cell keeps the top of its part of a row. Where there are several column bands, those are brought together.
Formula top_per_row(const Formula& a, std::size_t count, bool largest, Where where, ValuesOf scores) {
  const char* const name = largest ? "keep the top of each row" : "keep the bottom of each row";
  const Formula partial = filter_strips(
      a, name, where,
      [=, scores = std::move(scores)](const Tile& tile) {
        return top_per_row(tile, scores ? scores(tile) : with_entry_values(tile).values, count, largest);
      },
      MapKind::by_key);
  return make_formula({partial}, a.type, where, [select = meaning_of(partial)->operation.map](Planner&, auto in) {
    return in[0].grid()[1] == 1 ? in[0] : in[0].in_whole(row_axis).map(select.name, select.transform);
  });
}

}  // namespace trivet::detail
