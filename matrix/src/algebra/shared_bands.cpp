// The keys of each tile go to their band's task, which numbers them and sends the ids back. The tile then deals its
// entries to the cells, as ids.

#include "algebra/shared_bands.hpp"

#include "base/key_table.hpp"
#include "pipe/steps.hpp"
#include "trivet/kernels/bands.hpp"

namespace trivet::detail {
namespace {

/// On its way to a band's task, the keys that one tile has in that band. On the way back, their ids. At last, that
/// band's dictionary.
struct KeyRun final : Block {
  std::uint32_t origin = 0;  ///< the tile's partition
  std::uint32_t slot = 0;    ///< the row bands, then the column bands
  Texts keys;
  Buffer<std::uint32_t> ids;
  DictionaryPtr dictionary;

  static const KeyRun& of(const Block& block) { return static_cast<const KeyRun&>(block); }
  [[nodiscard]] std::size_t bytes() const override {
    return keys.memory() + ids.size() * sizeof(std::uint32_t) + (dictionary ? dictionary->memory() : 0);
  }
  void encode(Encoder& out) const override {
    out.put(std::tuple(origin, slot, dictionary != nullptr));
    put_texts(out, keys);
    put_array(out, ids.data(), ids.size());
    if (dictionary) dictionary->encode(out);
  }
  static BlockPtr decode(Decoder& in) {
    const auto run = std::make_shared<KeyRun>();
    bool has_dictionary = false;
    std::tie(run->origin, run->slot, has_dictionary) = in.get<std::tuple<std::uint32_t, std::uint32_t, bool>>();
    run->keys = get_texts(in);
    run->ids = get_array<std::uint32_t>(in);
    if (has_dictionary) run->dictionary = Dictionary::decode(in);
    return run;
  }
};

void cut_keys(Task& task, Grid grid) {
  read_strips(task, 0, [&](const Tile& tile) {
    std::uint32_t slot = 0;
    for (const Axis axis : {row_axis, col_axis}) {
      for (const Buffer<std::uint32_t>& ids : ids_by_band(*tile.keys(axis), grid[axis])) {
        const auto run = std::make_shared<KeyRun>();
        run->origin = static_cast<std::uint32_t>(task.partition());
        run->slot = slot++;
        run->keys.gather(tile.keys(axis)->keys(), ids);
        task.emit(run);
      }
    }
  });
}

void number_keys(Task& task) {
  KeyTable table;
  std::vector<std::pair<std::uint32_t, BlockRun::value_type>> waiting;
  task.read(0, [&](const BlockPtr& block) {
    const auto run = std::make_shared<KeyRun>();
    run->ids = table.add(KeyRun::of(*block).keys);
    waiting.emplace_back(KeyRun::of(*block).origin, task.keep(0, run));
  });
  const Dictionary::Numbering numbering = Dictionary::of(table.take_keys());
  for (auto& [origin, first_ids] : waiting) {
    const auto run = std::make_shared<KeyRun>();
    run->origin = origin;
    run->ids = translate(KeyRun::of(*std::exchange(first_ids, nullptr)->load()).ids, numbering.ids.data());
    task.emit(run);
  }
  const auto last = std::make_shared<KeyRun>();
  last->dictionary = numbering.dictionary;
  task.emit(last);
}

/// A band's keys for all its cells: a tile with none on the other axis.
void send_keys(Task& task, Grid grid, const Kernels& kernels) {
  const DictionaryPtr keys = KeyRun::of(*task.runs(0)[0].back()->load()).dictionary;
  const auto slot = static_cast<std::uint32_t>(task.partition());
  const bool are_rows = slot < grid[row_axis];
  const DictionaryPtr none = Dictionary::of({}).dictionary;
  const Tile tile =
      dense_tile(are_rows ? keys : none, are_rows ? none : keys, kernels.zero().type->gather(kernels.zero(), {}));
  for (std::uint32_t other = 0; other < grid[are_rows ? col_axis : row_axis]; ++other)
    task.emit(
        std::make_shared<Tiles>(are_rows ? Cell{slot, other} : Cell{other, slot - grid[row_axis]}, std::vector{tile}));
}

/// Input 1 has the ids for each tile from the first slot, then those from the second, and so on.
void deal_by_answers(Task& task, Grid grid, const Kernels& kernels) {
  const BlockRun& answers = task.runs(1)[0];
  const std::size_t tiles = answers.size() / (grid[0] + grid[1]);
  std::size_t number = 0;
  read_strips(task, 0, [&](const Tile& tile) {
    std::array<Buffer<BandPlace>, 2> places;
    std::size_t slot = 0;
    for (const Axis axis : {row_axis, col_axis}) {
      places[axis].resize(tile.keys(axis)->size());
      for (std::uint32_t band = 0; const Buffer<std::uint32_t>& own : ids_by_band(*tile.keys(axis), grid[axis])) {
        const BlockPtr answer = answers[slot++ * tiles + number]->load();
        for (std::size_t i = 0; i < own.size(); ++i) places[axis][own[i]] = {band, KeyRun::of(*answer).ids[i]};
        ++band;
      }
    }
    ++number;
    std::vector<Triples> dealt = deal_entries(kernels.compressed(tile), places, grid);
    for (std::size_t i = 0; i < dealt.size(); ++i) {
      if (!dealt[i].rows.empty()) task.emit(std::make_shared<Tiles>(cell_of_task(i, grid), std::move(dealt[i])));
    }
  });
}

/// From loose entries and the keys of the bands.
TilePipe into_cells(const TilePipe& model, std::vector<StepPtr> inputs, Grid grid,
                    std::function<Tile(Task&, const Tile&)> finish) {
  const Router route = [grid](const BlockPtr& block, RoutedSink send) {
    send(std::size_t{Tiles::of(*block).cell[0]} * grid[1] + Tiles::of(*block).cell[1], block);
  };
  const Operator build = [grid, count = inputs.size(), zero = model.kernels().zero(),
                          finish = std::move(finish)](Task& task) {
    std::vector<Triples> parts = {{{}, {}, zero}};
    std::array<DictionaryPtr, 2> keys;
    for (std::size_t input = 0; input < count; ++input) {
      task.read(input, [&](const BlockPtr& block) {
        const Tiles& some = Tiles::of(*block);
        if (some.loose) return parts.push_back(*some.loose);
        for (const Axis axis : {row_axis, col_axis}) {
          if (!keys[axis] || keys[axis]->size() == 0) keys[axis] = some.strips[0].keys(axis);
        }
      });
    }
    Tile cell = finish(task, sort_triples(std::move(parts), keys[row_axis], keys[col_axis]));
    task.emit(std::make_shared<Tiles>(cell_of_task(task.partition(), grid), std::vector{std::move(cell)}));
  };
  const Where where = model.step()->where;
  StepPtr step = source_step("group by cell, sort", where, cells_of(grid), 0, model.step()->decode, build);
  for (StepPtr& input : inputs)
    step->inputs.push_back(shuffled(std::move(input), "shuffle by cell", cells_of(grid), route));
  step->layout = {grid, by_cell(grid).strides};
  return {step, model.kernels(), where};
}

}  // namespace

TilePipe into_shared_bands(const TilePipe& pieces, Grid grid, std::function<Tile(Task&, const Tile&)> finish) {
  const StepPtr& tiles = pieces.step();
  const Where where = tiles->where;
  const Kernels* const kernels = &pieces.kernels();
  StepPtr runs =
      apply(tiles, "cut the keys into bands", where, &KeyRun::decode, [grid](Task& task) { cut_keys(task, grid); });
  runs = shuffled(std::move(runs), "shuffle keys by band", grid[0] + grid[1],
                  [](const BlockPtr& run, RoutedSink send) { send(KeyRun::of(*run).slot, run); });
  const StepPtr numbered =
      stored(apply(std::move(runs), "number the keys of each band", where, &KeyRun::decode, &number_keys));

  const StepPtr answers =
      shuffled(apply(numbered, "take the ids", where, &KeyRun::decode,
                     [](Task& task) { task.read(0, [&](const BlockPtr& run) { task.emit(run); }); }),
               "shuffle ids back", tiles->partitions, [](const BlockPtr& run, RoutedSink send) {
                 if (!KeyRun::of(*run).dictionary) send(KeyRun::of(*run).origin, run);
               });
  StepPtr entries = apply(tiles, "deal the entries to cells", where, tiles->decode,
                          [grid, kernels](Task& task) { deal_by_answers(task, grid, *kernels); });
  entries->inputs.push_back(answers);
  StepPtr keys = apply(numbered, "take the keys", where, tiles->decode,
                       [grid, kernels](Task& task) { send_keys(task, grid, *kernels); });
  return into_cells(pieces, {std::move(entries), std::move(keys)}, grid, std::move(finish));
}

}  // namespace trivet::detail
