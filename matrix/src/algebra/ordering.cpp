// On a grid, each cell gives its entries the places that their keys have among all, and a sort puts them in that order.

#include "algebra/ordering.hpp"

#include "algebra/banding.hpp"
#include "algebra/operation.hpp"
#include "pipe/sort.hpp"
#include "pipe/steps.hpp"
#include "trivet/kernels/forms.hpp"

namespace trivet::detail {
namespace {

using Parts = Batch<std::pair<std::uint64_t, std::uint64_t>>;  // the words of a value: real, and perhaps imaginary
constexpr const char* entry_counter = "entries in order";

/// Inputs 1 and 2 are the numbers of the row and column keys.
void key_by_place(Task& task, const Kernels& kernels, const Kernels& of_numbers) {
  const std::array numbers = {read_cell(task, 1, of_numbers).tile, read_cell(task, 2, of_numbers).tile};
  read_strips(task, 0, [&](const Tile& strip) {
    const Tile tile = with_entry_values(kernels.compressed(strip));
    std::array<Values, 2> places;
    for (const Axis axis : {row_axis, col_axis})
      places[axis] = values_for(numbers[axis].values, *numbers[axis].rows, *tile.keys(axis), 0.0);
    const Buffer<std::uint32_t> rows = row_ids(tile);
    const Words words = tile.values.type->number->to_words(tile.values);
    for (std::size_t first = 0; first < rows.size(); first += light_grain) {
      const std::size_t count = std::min(light_grain, rows.size() - first);
      const auto place = [&](Axis axis, std::uint32_t id) {
        return static_cast<std::uint64_t>(places[axis].as<double>()[id]) - 1;
      };
      Texts keys;
      encode_keys<std::uint64_t>(
          count,
          [&](std::size_t i) { return place(row_axis, rows[first + i]) << 32 | place(col_axis, tile.ids[first + i]); },
          keys);
      const auto parts = std::make_shared<Parts>();
      for (std::size_t at = first; at < first + count; ++at)
        parts->column.push(std::pair(words.real[at].bits, words.imaginary.empty() ? 0 : words.imaginary[at].bits));
      task.emit(std::make_shared<Keyed>(std::move(keys), parts));
    }
    task.count(entry_counter, rows.size());
  });
}

/// Makes strips of sorted entries, and holds back the row that may go on.
class StripMaker {
 public:
  StripMaker(std::array<DictionaryPtr, 2> keys, const NumberType& number, StripUse use)
      : keys_(std::move(keys)), number_(number), use_(use) {}

  void add(const Keyed& entries) {
    constexpr std::size_t strip_entries = std::size_t{1} << 18;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const auto place = decode_key<std::uint64_t>(entries.keys[i]);
      const auto row = static_cast<std::uint32_t>(place >> 32);
      if (row >= next_row() && ids_.size() >= strip_entries) end_before(row);
      while (next_row() <= row) offsets_.push_back(ids_.size());
      ids_.push_back(static_cast<std::uint32_t>(place));
      words_.real.push_back(Word{Parts::of(*entries.values).first[i]});
      if (number_.is_complex) words_.imaginary.push_back(Word{Parts::of(*entries.values).second[i]});
    }
  }

  void end_before(std::size_t row) {
    while (next_row() <= row) offsets_.push_back(ids_.size());
    use_({keys_[row_axis], keys_[col_axis], std::exchange(first_row_, static_cast<std::uint32_t>(row)),
          std::exchange(offsets_, {}), std::exchange(ids_, {}), Spread::by_entry,
          number_.from_words(std::exchange(words_, {}))});
  }

 private:
  [[nodiscard]] std::size_t next_row() const { return first_row_ + offsets_.size(); }

  std::array<DictionaryPtr, 2> keys_;
  const NumberType& number_;
  StripUse use_;
  std::uint32_t first_row_ = 0;
  Buffer<std::uint64_t> offsets_;
  Buffer<std::uint32_t> ids_;
  Words words_;
};

void deliver_whole(Planner& planner, const TilePipe& matrix, const std::string& action,
                   FunctionRef<void(const OrderedMatrix&)> use) {
  const TilePipe tile = matrix.sum_by("group into one cell", {1, 1})
                            .map_cells("join the strips", [kernels = &matrix.kernels()](const Tile& all) {
                              return kernels->compressed(all);
                            });
  planner.deliver(tile.step(), action, [&](BlockStream stream) {
    stream([&](const BlockPtr& block) {
      const Tile& all = Tiles::of(*block).strips[0];
      use({all.rows, all.cols, all.entries(), [&](StripUse each) { each(all); }, true});
    });
  });
}

}  // namespace

void deliver_in_order(Planner& planner, const Formula& a, const std::string& action,
                      FunctionRef<void(const OrderedMatrix&)> use) {
  const Where where = a.where;
  const NumberType* const number = a.type.values().number;
  TilePipe matrix = plan_tiles(planner, a);
  if (!a.type.has_unit()) matrix = fitted(planner, matrix);
  if (matrix.grid() == Grid{1, 1} || number == nullptr) return deliver_whole(planner, matrix, action, use);

  matrix = matrix.stored();
  const Formula stored = {stored_node(matrix.step()), a.type, where};
  std::vector<TilePipe::Side> sides = {{matrix, by_cell(matrix.grid())}};
  for (const Axis axis : {row_axis, col_axis}) {
    const Formula own = keys(stored, axis, real_type(), where);
    const Formula numbers = key_numbers(as_column(own, axis, where), real_type(), where);
    sides.push_back(beside_bands(matrix, axis, plan_tiles(planner, materialize(planner, numbers))).second);
  }
  const Operator run = [kernels = a.type.kernels](Task& task) { key_by_place(task, *kernels, *real_type().kernels); };
  const StepPtr placed = TilePipe::joined("join on both bands, key by place", sides,
                                          std::size_t{matrix.grid()[0]} * matrix.grid()[1], matrix.grid(), run)
                             .yielding(&Keyed::decode<std::pair<std::uint64_t, std::uint64_t>>)
                             .stored()
                             .step();
  const std::uint64_t entries = planner.measure(placed).counters[entry_counter];
  const StepPtr sorted = sort_keyed(planner, placed, false);

  std::array<DictionaryPtr, 2> all_keys;
  for (const Axis axis : {row_axis, col_axis}) {
    planner.deliver(sides[1 + axis].pipe.step(), "take the keys", [&](BlockStream stream) {
      stream([&](const BlockPtr& band) {
        const DictionaryPtr& own = Tiles::of(*band).strips[0].rows;
        all_keys[axis] = all_keys[axis] ? unite(all_keys[axis], own) : own;
      });
    });
  }
  planner.deliver(sorted, action, [&](BlockStream stream) {
    const auto for_each_strip = [&](StripUse each) {
      StripMaker maker(all_keys, *number, each);
      stream([&](const BlockPtr& block) { maker.add(Keyed::of(*block)); });
      maker.end_before(all_keys[row_axis]->size());
    };
    use({all_keys[row_axis], all_keys[col_axis], entries, for_each_strip, false});
  });
}

}  // namespace trivet::detail
