// Matrices from records and from files. Each task of a source makes whole tiles of whatever entries it meets. Their
// measured size picks the grid; they are cut into its cells and grouped by cell.

#include <fmt/core.h>

#include "algebra/cell_sum.hpp"
#include "algebra/reductions.hpp"
#include "base/key_table.hpp"
#include "formats/native.hpp"
#include "formats/read_text.hpp"
#include "trivet/algebra/sources.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t most_bands = 32;  // a product has the cube of this in tasks
constexpr std::size_t most_text_per_tile = std::size_t{2} << 30;

std::uint32_t least_bands(const Resources& resources) {
  std::uint32_t bands = 1;
  while (bands < most_bands && std::size_t{bands} * bands < resources.least_partitions) bands *= 2;
  return bands;
}

/// One cell while the matrix leaves room for the few copies that operations make. Past that, a cell fits a task's share
/// of memory, and a row band, which sorted output brings together, a quarter of the budget.
Grid grid_for(const Resources& resources, std::uint64_t bytes, const MatrixType& type) {
  const auto fits = [&](std::uint32_t bands) {
    return bands == 1 ? bytes <= resources.budget / 8
                      : bytes / bands / bands <= resources.share() && bytes / bands <= resources.budget / 4;
  };
  std::uint32_t bands = least_bands(resources);
  while (bands < most_bands && !fits(bands)) bands *= 2;
  return {type.keys[row_axis]->kind == KeyType::Kind::unit ? 1 : bands,
          type.keys[col_axis]->kind == KeyType::Kind::unit ? 1 : bands};
}

/// How a source's entries become a matrix.
struct Assembly {
  MatrixType type;
  Repeats repeats;
  bool undirected = false;
  /// May throw a better error than the one that names only the cell.
  std::function<void(const RepeatedCell&)> locate = {};

  Tile refusing_repeats(FunctionRef<Tile()> combine) const {
    try {
      return combine();
    } catch (const RepeatedCell& cell) {
      if (locate) locate(cell);
      throw Error(
          fmt::format("the cell {}, {} is listed a second time\n  combine repeats by sum, min, max, first or last",
                      quoted(type.keys[row_axis]->spell(cell.row)), quoted(type.keys[col_axis]->spell(cell.col))));
    }
  }

  /// Emits the result of `sort_triples`.
  void emit(Task& task, Tile sorted) const {
    task.count("listed", sorted.entries());
    sorted = refusing_repeats([&] { return type.kernels->combine_repeats(sorted, repeats); });
    task.emit(std::make_shared<Tiles>(Cell{0, 0}, std::vector{std::move(sorted)}));
  }

  Tile combine_cell(Task& task) const {
    Tile cell = refusing_repeats([&] {
      CellSum sum(*type.kernels, repeats, task.memory_share());
      read_strips(task, 0, [&](const Tile& tile) { sum.add(tile); });
      return sum.take();
    });
    task.count("cells", cell.entries());
    return cell;
  }

  Tile finish_cell(Task& task, const Tile& cell) const {
    const Tile tile = type.kernels->without_zeros(cell);
    task.count("zeros", cell.entries() - tile.entries());
    task.count("entries", tile.entries());
    const bool is_vector =
        type.keys[row_axis]->kind == KeyType::Kind::unit || type.keys[col_axis]->kind == KeyType::Kind::unit;
    return is_vector && 2 * tile.entries() >= tile.rows->size() * tile.cols->size() ? type.kernels->dense(tile) : tile;
  }

  /// Runs the source. Adds the counters of the stages that it runs to `counted`.
  TilePipe lower(Planner& planner, StepPtr source, Counters& counted) const {
    const Where where = source->where;
    source->layout = {};
    const TilePipe pieces(stored(std::move(source)), *type.kernels, where);
    Measures measures = planner.measure(pieces.step(), "the grid, shown here as for a small matrix");
    counted.merge(measures.counters);
    const Grid grid = grid_for(planner.resources(), measures.bytes, type);
    const Assembly self = *this;
    if (!undirected) {
      return pieces.cut(grid).group_by("group by cell, combine repeats", grid,
                                       [self](Task& task) { return self.finish_cell(task, self.combine_cell(task)); });
    }
    const TilePipe cells =
        pieces.cut(grid)
            .group_by("group by cell, combine repeats", grid, [self](Task& task) { return self.combine_cell(task); })
            .stored();
    counted.merge(planner.measure(cells.step()).counters);
    return cells.join_cells(
        "join with the transpose", cells.map_transposing("transpose", [](const Tile& tile) { return transpose(tile); }),
        by_cell(grid), [self](Task& task, const Tile& a, const Tile& b, StripSink emit) {
          emit({self.finish_cell(task, self.type.kernels->merge(a, b, self.type.kernels->stronger()))});
        });
  }
};

void tiles_from_records(Task& task, const Assembly& assembly, const TripleReader& read) {
  std::array<KeyTable, 2> tables;
  std::array<Buffer<std::uint32_t>, 2> ids;
  std::vector<Values> values;
  const ValueType& value_type = *assembly.type.kernels->zero().type;
  const auto flush = [&] {
    std::array<DictionaryPtr, 2> keys;
    for (const Axis axis : {row_axis, col_axis}) {
      const Dictionary::Numbering numbering = Dictionary::of(tables[axis].take_keys());
      keys[axis] = assembly.type.keys[axis]->kind == KeyType::Kind::unit ? Dictionary::unit() : numbering.dictionary;
      for (std::uint32_t& id : ids[axis]) id = numbering.ids[id];
    }
    std::vector<Triples> triples;
    triples.push_back(
        {std::move(ids[row_axis]), std::move(ids[col_axis]), value_type.concatenate(std::exchange(values, {}))});
    assembly.emit(task, sort_triples(std::move(triples), keys[row_axis], keys[col_axis]));
  };
  task.read(0, [&](const BlockPtr& block) {
    const std::size_t bytes =
        tables[0].memory() + tables[1].memory() + ids[0].size() * (2 * sizeof(std::uint32_t) + value_type.size);
    if (bytes > task.memory_share() && !values.empty()) flush();
    std::array<Texts, 2> keys;
    values.push_back(read(*block, keys[row_axis], keys[col_axis]));
    for (const Axis axis : {row_axis, col_axis})
      ids[axis].append(tables[axis].add(keys[axis]).data(), keys[axis].size());
  });
  flush();
}

constexpr std::array line_counters = {
    std::pair{"lines", &TextAccount::lines}, std::pair{"records", &TextAccount::records},
    std::pair{"blank", &TextAccount::blank}, std::pair{"comments", &TextAccount::comments},
    std::pair{"marked", &TextAccount::marked}};

void read_as_text(Planner& planner, const InputFile& file, const ReadOptions& options, Assembly& assembly, Step& source,
                  ReadAccount& account) {
  const auto matrix = std::make_shared<TextMatrix>(
      TextMatrix{file, {}, {assembly.type.keys, assembly.type.kernels}, options.transpose});
  if (std::ranges::any_of(assembly.type.keys, [](const KeyType* key) { return key->kind == KeyType::Kind::encoded; })) {
    throw UsageError(file.name +
                     ": text gives only integer and text keys\n  keep a matrix with other keys in a .h5ad file");
  }
  matrix->head = planner.once([&] { return read_head(file, options.text, {matrix->key_fields(), !options.binary}); });
  account.text = matrix->head.account;
  assembly.locate = [matrix](const RepeatedCell& cell) { matrix->refuse(cell); };

  const std::size_t tile_bytes = std::clamp(planner.resources().share(), PieceReader::usual_piece, most_text_per_tile);
  const std::vector<Split> splits =
      cut_into_splits(file, matrix->head.data_start, tile_bytes, least_bands(planner.resources()));
  source.partitions = splits.size();
  source.run = [=](Task& task) {
    const TextAccount lines =
        matrix->read(splits[task.partition()], tile_bytes, [&](Tile tile) { assembly.emit(task, std::move(tile)); });
    for (const auto& [name, member] : line_counters) task.count(name, lines.*member);
  };
}

void report(Planner& planner, const TilePipe& matrix, Counters counted, ReadAccount account,
            const ReadOptions& options) {
  counted.merge(planner.measure(matrix.step()).counters);
  if (planner.is_dry()) return;
  if (account.text) {
    for (const auto& [name, member] : line_counters) (*account.text).*member += counted[name];
  }
  account.repeats = counted["listed"] - counted["cells"];
  account.zeros = counted["zeros"];
  account.entries = counted["entries"];
  account.rows = planner.measure(lower_keys(matrix, row_axis).stored().step()).counters[key_counter];
  account.cols = planner.measure(lower_keys(matrix, col_axis).stored().step()).counters[key_counter];
  planner.once([&] { options.on_read(account); });
}

}  // namespace

Formula from_triples(NodePtr records, const MatrixType& type, Repeats repeats, TripleReader read, Where where) {
  auto lower = [=, read = std::move(read)](Planner& planner, std::vector<StepPtr> inputs) {
    const Assembly assembly{type, repeats};
    Counters counted;
    StepPtr source = apply(std::move(inputs[0]), "build tiles", where, type.decode,
                           [=](Task& task) { tiles_from_records(task, assembly, read); });
    return assembly.lower(planner, std::move(source), counted).step();
  };
  return {make_node({std::move(records)}, where, std::move(lower)), type, where};
}

Formula from_file(InputPath path, const MatrixType& type, ReadOptions options, Where where) {
  if (options.undirected && type.keys[row_axis] != type.keys[col_axis])
    throw UsageError("an undirected graph needs row and column keys of one type");
  return make_formula(
      {}, type, where, [=, options = std::move(options), path = std::move(path)](Planner& planner, auto) {
        const InputFile file = path.input().find(planner);
        Assembly assembly{type, options.binary && options.repeats != Repeats::error ? Repeats::first : options.repeats,
                          options.undirected};
        ReadAccount account{file.name};
        const auto source = std::make_shared<Step>(
            Step{.name = "read " + file.name + ", build tiles", .where = where, .decode = type.decode});
        if (file.hdf5) {
          if (!options.text.fields.empty())
            throw UsageError(file.name + ": --fields and --nodes read text, and this is an HDF5 file");
          source->run = [=](Task& task) {
            assembly.emit(task, read_native(file, {type.keys, type.kernels}, options.transpose, options.binary));
          };
        } else {
          read_as_text(planner, file, options, assembly, *source, account);
        }
        Counters counted;
        TilePipe matrix = assembly.lower(planner, source, counted);
        if (options.on_read) report(planner, matrix = matrix.stored(), std::move(counted), std::move(account), options);
        return matrix;
      });
}

}  // namespace trivet::detail

namespace trivet {

Execution<std::optional<std::string>> stored_semiring(InputPath path) {
  return Execution<std::optional<std::string>>(
      [path = std::move(path)](detail::Planner& planner) -> std::optional<std::string> {
        const detail::InputFile file = path.input().find(planner);
        if (!file.hdf5) return std::nullopt;
        return planner.once([&] { return detail::native_semiring(file); });
      });
}

}  // namespace trivet
