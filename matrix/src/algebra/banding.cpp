#include "algebra/banding.hpp"

#include "algebra/cell_sum.hpp"
#include "base/key_table.hpp"
#include "pipe/steps.hpp"
#include "trivet/kernels/bands.hpp"
#include "trivet/pipe/sketches.hpp"

namespace trivet::detail {
namespace {

constexpr std::uint32_t most_bands = 32;  // a product has the cube of this in tasks

std::size_t cells_of(Grid grid) { return std::size_t{grid[0]} * grid[1]; }

/// One cell while the matrix leaves room for the few copies that operations make.
bool fits_one_cell(const Resources& resources, std::uint64_t bytes) { return bytes <= resources.budget / 8; }

/// Then a cell is no larger than that, and whatever grows with a whole band fits a task's share of memory.
std::uint32_t bands_for(const Resources& resources, std::uint64_t in_cells, std::uint64_t in_bands) {
  std::uint32_t bands = std::max(2U, least_bands(resources, in_cells));
  while (bands < most_bands &&
         (!fits_one_cell(resources, in_cells / bands / bands) || in_bands / bands > resources.share()))
    bands *= 2;
  return bands;
}

struct Census {
  std::array<HyperLogLog, 2> distinct = {HyperLogLog{10}, HyperLogLog{10}};
  std::array<std::int64_t, 2> keys = {};
  std::array<std::int64_t, 2> key_bytes = {};
  std::int64_t entries = 0;
};

Census take_census(Planner& planner, const TilePipe& pieces) {
  const Operator count = [](Task& task) {
    Census census;
    read_strips(task, 0, [&](const Tile& tile) {
      census.entries += static_cast<std::int64_t>(tile.size());
      for (const Axis axis : {row_axis, col_axis}) {
        const Texts& keys = tile.keys(axis)->keys();
        for (std::size_t id = 0; id < keys.size(); ++id) census.distinct[axis].add_bytes(keys[id]);
        census.keys[axis] += static_cast<std::int64_t>(keys.size());
        census.key_bytes[axis] += static_cast<std::int64_t>(keys.memory());
      }
    });
    task.emit(Batch<Census>::with({{1, census}}));
  };
  Census total;
  for (const BlockPtr& block :
       planner.collect(apply(pieces.step(), "count the keys", pieces.step()->where, &Batch<Census>::decode, count)))
    add_to(total, Batch<Census>::of(*block)[0]);
  return total;
}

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

struct GridChoice {
  Grid grid;
  bool shares_keys;
};

GridChoice choose_grid(Planner& planner, const TilePipe& pieces, std::array<bool, 2> is_unit, std::uint64_t bytes) {
  const Resources& resources = planner.resources();
  if (least_bands(resources, bytes) == 1 && fits_one_cell(resources, bytes)) return {{1, 1}, false};
  if (is_unit[row_axis] || is_unit[col_axis]) {
    const std::uint32_t bands = bands_for(resources, 0, bytes);
    return {{is_unit[row_axis] ? 1 : bands, is_unit[col_axis] ? 1 : bands}, false};
  }
  const Census census = take_census(planner, pieces);
  const auto entries = static_cast<std::uint64_t>(census.entries);
  std::uint64_t keys = 0;
  std::uint64_t key_bytes = 0;  // of the larger axis
  for (const Axis axis : {row_axis, col_axis}) {
    const std::int64_t distinct = census.distinct[axis].estimate();
    keys += distinct;
    key_bytes = std::max<std::uint64_t>(
        key_bytes, distinct * census.key_bytes[axis] / std::max<std::int64_t>(census.keys[axis], 1));
  }
  constexpr std::uint64_t most_keys_per_entry = 16;  // counted once for each cell that has them
  const std::uint32_t shared =
      bands_for(resources, entries * (sizeof(std::uint32_t) + pieces.kernels().zero().type->size), 2 * key_bytes);
  if (keys * shared <= most_keys_per_entry * entries) return {{shared, shared}, true};
  const std::uint32_t bands = bands_for(resources, 2 * bytes, bytes / 4);
  return {{bands, bands}, false};
}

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

}  // namespace

std::uint32_t least_bands(const Resources& resources, std::uint64_t bytes) {
  std::uint32_t bands = 1;
  while (bands < most_bands && std::size_t{bands} * bands < resources.least_tasks(bytes)) bands *= 2;
  return bands;
}

TilePipe gathered(Planner& planner, const TilePipe& pieces, std::uint64_t bytes, const Gathering& how) {
  const auto [grid, shares_keys] = choose_grid(planner, pieces, how.is_unit, bytes);
  const Kernels* const kernels = &pieces.kernels();
  if (shares_keys) {
    return into_shared_bands(pieces, grid, [how, kernels](Task& task, const Tile& sorted) {
      return how.finish(task, [&] { return kernels->combine_repeats(sorted, how.repeats); });
    });
  }
  return pieces.cut(grid).group_by("group by cell, combine repeats", grid, [how, kernels](Task& task) {
    return how.finish(task, [&] {
      CellSum sum(*kernels, how.repeats, task.memory_share());
      read_strips(task, 0, [&](const Tile& tile) { sum.add(tile); });
      return sum.take();
    });
  });
}

std::optional<TilePipe> on_finer_grid(Planner& planner, const TilePipe& parts) {
  const std::uint64_t bytes = planner.measure(parts.step(), "whether the product needs a finer grid").bytes;
  if (fits_one_cell(planner.resources(), bytes / cells_of(parts.grid())) ||
      parts.grid() == Grid{most_bands, most_bands})
    return std::nullopt;
  const Kernels* const kernels = &parts.kernels();
  const auto whole = [kernels](const BlockPtr& run, BlockSink out) {
    out(std::make_shared<Tiles>(Cell{0, 0}, std::vector{kernels->compressed(concatenate(Tiles::of(*run).strips))}));
  };
  const Where where = parts.step()->where;
  const TilePipe pieces(map_blocks(parts.step(), "join the strips", where, parts.step()->decode, whole), *kernels,
                        where);
  pieces.step()->layout = {};
  return gathered(planner, pieces, bytes, {{false, false}, Repeats::plus, [kernels](Task&, FunctionRef<Tile()> sum) {
                                             return kernels->without_zeros(sum());
                                           }});
}

TilePipe fitted(Planner& planner, const TilePipe& matrix) {
  if (!matrix.step()->layout.may_outgrow) return matrix;
  const TilePipe kept = matrix.stored();
  return on_finer_grid(planner, kept).value_or(kept);
}

}  // namespace trivet::detail
