#include "algebra/tall.hpp"

#include <cmath>

#include "algebra/lowering.hpp"
#include "kernels/panels.hpp"
#include "trivet/algebra/entry_loops.hpp"

namespace trivet::detail {
namespace {

const KeyType* const number_type = &key_type<std::int64_t>;

DictionaryPtr numbers_to(std::size_t count) {
  Texts keys;
  for (std::size_t number = 1; number <= count; ++number)
    encode_key<std::int64_t>(static_cast<std::int64_t>(number), keys);
  return std::make_shared<Dictionary>(std::move(keys));
}

/// `make` gets the dense tiles of a band of rows, with equal row keys.
Formula joined(std::span<const Tall> blocks, const MatrixType& type, const char* name,
               std::function<Tile(std::span<const Tile>)> make) {
  std::vector<Formula> operands;
  std::vector<DictionaryPtr> cols;
  for (const Tall& block : blocks) {
    operands.push_back(block.formula);
    cols.push_back(numbers_to(block.width));
  }
  const auto join = [cols, kernels = type.kernels, make = std::move(make)](Task&, std::span<const Tile> tiles,
                                                                           StripSink emit) {
    DictionaryPtr rows = tiles[0].rows;
    for (const Tile& tile : tiles) rows = unite(rows, tile.rows);
    std::vector<Tile> dense(tiles.size());
    for (std::size_t i = 0; i < tiles.size(); ++i) dense[i] = kernels->dense(tiles[i], rows, cols[i]);
    emit({make(dense)});
  };
  return make_formula(std::move(operands), type, blocks[0].formula.where,
                      [=](Planner&, auto in) { return join_row_bands(name, in, join); });
}

Small values_of(Planner& planner, const Formula& small, std::size_t rows, const DictionaryPtr& cols) {
  const std::optional<Tile> tile = evaluate_tile(planner, small);
  if (!tile) return Small(rows * cols->size());
  const Values values = small.type.kernels->dense(*tile, numbers_to(rows), cols).values;
  return {values.as<double>(), values.as<double>() + values.count};
}

}  // namespace

Tall random_block(const Formula& column, std::size_t width, std::uint64_t seed) {
  const Where where = column.where;
  const MatrixType type = column.type.with_key(col_axis, number_type);
  const auto fill = [cols = numbers_to(width)](const Tile& keys) {
    return dense_tile(keys.rows, cols, erase(Buffer<double>(keys.rows->size() * cols->size(), 1.0)));
  };
  const Formula ones =
      make_formula({column}, type, where, [=](Planner&, auto in) { return in[0].map_cells("widen", fill); });
  return {values_mapped<PlusTimes<double>, PlusTimes<double>>(
              random_values(ones, seed, where), [](double draw) { return 2 * draw - 1; }, where),
          width};
}

Small cross_products(Planner& planner, std::span<const Tall> blocks) {
  std::size_t width = 0;
  for (const Tall& block : blocks) width += block.width;
  const DictionaryPtr cols = numbers_to(width);
  const MatrixType type = blocks[0].formula.type.with_key(row_axis, number_type);
  const Formula parts = joined(
      blocks, type, "join on the band, take cross products",
      [cols](std::span<const Tile> tiles) { return dense_tile(tiles.back().cols, cols, erase(cross_panels(tiles))); });
  return values_of(planner, parts, blocks.back().width, cols);  // bringing them into one cell adds them up
}

Tall combination(std::span<const Tall> blocks, Small factor, std::size_t width) {
  const auto combine = [factor = std::move(factor), cols = numbers_to(width)](std::span<const Tile> tiles) {
    return dense_tile(tiles[0].rows, cols, erase(combine_panels(tiles, factor, cols->size())));
  };
  return {joined(blocks, blocks[0].formula.type, "join on the band, combine the columns", combine), width};
}

Small leading_entries(Planner& planner, const Tall& block) {
  constexpr int digits = 8;
  const Where where = block.formula.where;
  const Formula rows = transpose(block.formula, where);
  const Formula sizes =
      values_mapped<PlusTimes<double>, PlusTimes<double>>(rows, [](double value) { return std::abs(value); }, where);
  const Formula leading = mask_cells(rows, top_per_row(sizes, Best{1, digits}, where), true, where);
  return values_of(planner, sums(leading, row_axis, where), block.width, Dictionary::unit());
}

}  // namespace trivet::detail
