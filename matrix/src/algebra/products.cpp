// Products, each lowered in one way for every grid.

#include <fmt/core.h>

#include "algebra/banding.hpp"
#include "algebra/lowering.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

/// What a product may make before it passes its strips on.
constexpr std::size_t largest_run_bytes = std::size_t{48} << 20;

MatrixType product_type(const Formula& a, const Formula& b) { return b.type.with_key(row_axis, a.type.keys[row_axis]); }

TilePipe::Join multiplying(const Kernels* kernels, std::vector<StripMap> maps) {
  return [kernels, maps = std::move(maps)](Task& task, std::span<const Tile> tiles, StripSink emit) {
    const auto finish = [&](Tile strip) {
      for (const StripMap& map : maps) strip = map.transform(strip);
      return strip;
    };
    const Best best = maps.empty() ? Best{} : maps[0].best;
    kernels->multiply(tiles[0], tiles[1], {std::min(task.memory_share(), largest_run_bytes), finish, emit, best});
  };
}

TilePipe::Join multiplying_masked(const Kernels* kernels, const Kernels* of_mask) {
  return [=](Task&, std::span<const Tile> tiles, StripSink emit) {
    const Tile cells = of_mask->compressed(tiles[2]).with_values(kernels->zero(), Spread::one);
    emit({kernels->multiply_masked(tiles[0], tiles[1], rekey(cells, tiles[0].rows, tiles[1].cols))});
  };
}

constexpr const char* summing = "group by output cell, sum";

TilePipe sum_of_parts(Planner& planner, const TilePipe& parts) {
  const TilePipe in_place = parts.shuffled_by_cell();
  if (std::optional<TilePipe> finer = on_finer_grid(planner, in_place)) return *finer;
  return in_place.map_cells(summing, std::identity{});
}

}  // namespace

/// Task (i, k, j) multiplies cell (i, k) by cell (k, j). So a left tile goes to every j, a right tile to every i, and a
/// mask's tile to every k. With one band on an outer axis, as for a vector, the other factor stays where it is; with
/// one inner band, nothing is left to add up.
TilePipe lower_product(Planner& planner, const TilePipe& left, const TilePipe& right, const ProductEnding& ending,
                       const TilePipe* mask) {
  const bool may_be_large = left.grid()[0] > 1 && right.grid()[1] > 1 && mask == nullptr;
  // Two cells of each factor fit a task, and are less to move than the parts of the product.
  const bool whole_sums = ending.whole_sums || (may_be_large && std::max(left.grid()[1], right.grid()[0]) == 2);
  const TilePipe a = whole_sums ? left.in_whole(row_axis) : left;
  const TilePipe b = whole_sums ? right.in_whole(col_axis) : right;
  const Grid least = mask == nullptr ? Grid{1, 1} : mask->grid();
  const std::uint32_t rows = std::max(a.grid()[0], least[0]);
  const std::uint32_t inner = std::max(a.grid()[1], b.grid()[0]);
  const std::uint32_t cols = std::max(b.grid()[1], least[1]);
  std::vector<TilePipe::Side> sides = {{a.refined({rows, inner}), {{inner * cols, cols}, cols, 1}},
                                       {b.refined({inner, cols}), {{cols, 1}, rows, inner * cols}}};
  const auto cell_of = [=](std::size_t task) {
    return Cell{static_cast<std::uint32_t>(task / cols / inner), static_cast<std::uint32_t>(task % cols)};
  };

  const bool fused = inner == 1 && mask == nullptr && !ending.maps.empty();
  std::string name = "join on the inner band, multiply";
  if (mask != nullptr) {
    sides.push_back({mask->refined({rows, cols}), {{inner * cols, 1}, inner, cols}});
    name += " at the cells of the mask";
  }
  for (std::size_t i = 0; fused && i < ending.maps.size(); ++i)
    name += fmt::format("{}{}", i == 0 ? "; inside the kernel: " : ", ", ending.maps[i].name);
  const TilePipe parts =
      TilePipe::join(name, sides, std::size_t{rows} * inner * cols, {rows, cols}, cell_of,
                     mask != nullptr ? multiplying_masked(&b.kernels(), &mask->kernels())
                                     : multiplying(&b.kernels(), fused ? ending.maps : std::vector<StripMap>()));
  TilePipe product = fused ? parts.as(ending.maps.back().result) : parts.like(b);
  product = may_be_large && inner > 1 ? sum_of_parts(planner, product) : product.sum_by(summing, {rows, cols});
  product.step()->layout.may_outgrow =
      mask == nullptr && inner == 1 &&
      std::ranges::none_of(ending.maps, [](const StripMap& map) { return map.best.count > 0; });
  for (std::size_t i = 0; !fused && i < ending.maps.size(); ++i)
    product = product.map(ending.maps[i].name, ending.maps[i].transform).as(ending.maps[i].result);
  return product;
}

TilePipe lower_transpose(const TilePipe& matrix) {
  return matrix.map_cells("transpose", [](const Tile& tile) { return transpose(tile); }, true);
}

TilePipe lower_vector_transpose(const TilePipe& vector) {
  const auto turn = [](const Tile& tile) {
    return transpose(tile.is_full() ? dense_tile(tile.rows, tile.cols, tile.values) : tile);
  };
  return vector.map_cells("transpose", turn, true);
}

TilePipe lower_scale(const TilePipe& matrix, const Values& factor, bool from_left) {
  return matrix.map(
      "scale", [=, kernels = &matrix.kernels()](const Tile& tile) { return kernels->scale(tile, factor, from_left); });
}

TilePipe lower_scale_along(const TilePipe& matrix, Axis axis, const TilePipe& column) {
  const auto [refined, side] = beside_bands(matrix, axis, column);
  return refined.join_cells("join on the band, scale by the diagonal", side,
                            [axis, kernels = &matrix.kernels()](Task&, std::span<const Tile> tiles, StripSink emit) {
                              emit({kernels->scale_along(tiles[0], axis, tiles[1])});
                            });
}

Formula multiply(const Formula& a, const Formula& b) {
  const MatrixType type = product_type(a, b);
  const auto lower = [is_vector = type.has_unit()](Planner& planner, auto in) {
    TilePipe product = lower_product(planner, in[0], in[1]);
    product.step()->is_light = is_vector;  // the last step only sums
    return product;
  };
  return make_formula({a, b}, type, a.where, lower, {Operation::product});
}

Formula propagate(const Formula& pattern, const Formula& b, Where where) {
  return make_formula({cells(pattern, where), b}, product_type(pattern, b), where,
                      [](Planner& planner, auto in) { return lower_product(planner, in[0], in[1]); });
}

Formula power(const Formula& a, std::int64_t exponent, Where where) {
  if (exponent < 0) throw UsageError("a matrix has no negative power\n  the exponent is a whole number from 0");
  if (exponent == 0) return diagonal_matrix(transpose(nodes(a, a.type, where), where), where);
  if (exponent == 1) return a;
  const auto count = static_cast<std::size_t>(exponent);
  if (!a.type.kernels->laws().regroups) {
    Formula product = a;
    for (std::size_t i = 1; i < count; ++i) product = multiply(product, a);
    return product;
  }
  const auto by_squaring = [count](Planner& planner, auto in) {
    const TilePipe base = in[0].stored();
    TilePipe result = base;
    for (std::size_t bit = std::bit_floor(count) / 2; bit > 0; bit /= 2) {
      result = fitted(planner, result).stored();
      result = lower_product(planner, result, result);
      if ((count & bit) != 0) result = lower_product(planner, fitted(planner, result), base);
    }
    return result;
  };
  return make_formula({a}, a.type, where, by_squaring, {.kind = Operation::power, .exponent = count});
}

Formula transpose(const Formula& a, Where where) {
  const auto lower = a.type.has_unit() ? lower_vector_transpose : lower_transpose;
  return make_formula({a}, a.type.transposed(), where, [lower](Planner&, auto in) { return lower(in[0]); },
                      {Operation::transpose});
}

Formula scale(const Formula& a, Values factor, bool from_left) {
  const auto scale_strip = [=, kernels = a.type.kernels](const Tile& tile) {
    return kernels->scale(tile, factor, from_left);
  };
  return make_map(a, a.where, {"scale", a.type, scale_strip},
                  {.kind = Operation::scale, .constant = std::move(factor)});
}

Formula scale(const Formula& a, const Formula& scalar, bool from_left) {
  return make_formula(
      {a, scalar}, a.type, a.where,
      [from_left](Planner& planner, auto in) { return lower_scale(in[0], value_of(planner, in[1]), from_left); },
      {.kind = Operation::linear,
       .axis = from_left ? row_axis : col_axis,
       .on_factor = [=](const Formula& factor, Axis) { return scale(factor, scalar, from_left); }});
}

Formula scale_along(const Formula& a, Axis axis, const Formula& column) {
  return make_formula({a, column}, a.type, a.where,
                      [axis](Planner&, auto in) { return lower_scale_along(in[0], axis, in[1]); });
}

// Each band of the column becomes a cell of a grid with one column band.
Formula diagonal_matrix(const Formula& column, Where where) {
  const auto spread = [kernels = column.type.kernels](const Tile& tile) {
    Tile square = with_own_values(kernels->compressed(tile));
    square.cols = square.rows;
    square.ids = row_ids(square);
    square.cache = nullptr;
    return square;
  };
  return make_formula({column}, column.type.with_key(col_axis, column.type.keys[row_axis]), where,
                      [spread](Planner&, auto in) { return in[0].map("spread along the diagonal", spread); },
                      {Operation::diagonal_matrix});
}

}  // namespace trivet::detail
