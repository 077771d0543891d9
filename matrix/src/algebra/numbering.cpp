// Keys as numbers and back, so that a key can be the value of an entry. No task holds more than two bands of keys.

#include <numeric>

#include "algebra/lowering.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

/// For each value, the place of the equal one among ascending `numbers`, or `no_id`.
Buffer<std::uint32_t> places_of(const Values& values, std::span<const double> numbers) {
  const bool counts_up = !numbers.empty() && numbers.back() == static_cast<double>(numbers.size());
  return tabulate<std::uint32_t>(values.count, [&](std::size_t i) {
    const double value = values.as<double>()[i];
    if (numbers.empty() || !(value >= numbers.front() && value <= numbers.back())) return no_id;
    const auto place = counts_up
                           ? static_cast<std::uint32_t>(value) - 1
                           : static_cast<std::uint32_t>(std::ranges::lower_bound(numbers, value) - numbers.begin());
    return numbers[place] == value ? place : no_id;
  });
}

/// A one in column `places[row]` of each row that has a place. Columns without one are left out.
Tile one_per_row(const DictionaryPtr& rows, const DictionaryPtr& cols, Buffer<std::uint32_t> places) {
  const Array<std::uint64_t> offsets =
      offsets_from(cut_evenly(places.size()), [&](std::size_t row) { return places[row] == no_id ? 0 : 1; });
  if (offsets[places.size()] < places.size())
    places = translate(ids_where(places.size(), [&](std::size_t row) { return places[row] != no_id; }), places.data());
  const DictionaryPtr used = only_used(cols, places);
  return {rows, used, 0, offsets, std::move(places), Spread::one, single(1.0)};
}

}  // namespace

// A key's number is the count of the keys up to it in every band.
Formula key_numbers(const Formula& column, const MatrixType& values, Where where) {
  const MatrixType type = column.type.with_values_of(values);
  const auto number = [](Task& task) {
    DictionaryPtr own;
    read_strips(task, 0, [&](const Tile& tile) { own = tile.rows; });
    Buffer<double> numbers(own->size());
    bool is_first = true;
    read_strips(task, 1, [&](const Tile& band) {
      const Buffer<std::uint32_t> places = own->places_in(*band.rows, true);
      parallel_ranges(numbers.size(), [&](std::size_t begin, std::size_t end) {
        for (std::size_t id = begin; id < end; ++id) numbers[id] = (is_first ? 0 : numbers[id]) + places[id];
      });
      is_first = false;
    });
    const Cell cell = {static_cast<std::uint32_t>(task.partition()), 0};
    task.emit(
        std::make_shared<Tiles>(cell, std::vector{dense_tile(own, Dictionary::unit(), erase(std::move(numbers)))}));
  };
  return make_formula({keys(column, row_axis, real_type(), where)}, type, where, [=](Planner&, auto in) {
    const TilePipe bands = in[0].stored();
    const Grid grid = bands.grid();
    const std::array<TilePipe::Side, 2> sides = {{{bands, by_cell(grid)}, {bands, {{0, 0}, grid[0], 1}}}};
    return TilePipe::joined("join each band with all, number the keys", sides, grid[0], grid, number).as(type);
  });
}

Formula keys_numbered(const Formula& column, Where where) {
  const MatrixType type = column.type.with_key(col_axis, column.type.keys[row_axis]).with_values_of(real_type());
  const auto look_up = [kernels = column.type.kernels](Task&, std::span<const Tile> tiles, StripSink emit) {
    const Values values = kernels->dense(tiles[0]).values;
    const std::span numbers(tiles[1].values.as<double>(), tiles[1].values.count);
    emit({one_per_row(tiles[0].rows, tiles[1].rows, places_of(values, numbers))});
  };
  return make_formula({column, key_numbers(column, real_type(), where)}, type, where, [=](Planner&, auto in) {
    const std::uint32_t bands = in[0].grid()[0];
    const std::array<TilePipe::Side, 2> sides = {{{in[0], {{bands, 0}, bands, 1}}, {in[1], {{1, 0}, bands, bands}}}};
    const auto cell_of = [bands](std::size_t task) { return cell_of_task(task, {bands, bands}); };
    return TilePipe::join("join on the number", sides, std::size_t{bands} * bands, {bands, bands}, cell_of, look_up)
        .as(type);
  });
}

}  // namespace trivet::detail
