// Matrices from records and from files.

#include <fmt/core.h>

#include "algebra/assembly.hpp"
#include "algebra/lowering.hpp"
#include "base/key_table.hpp"
#include "formats/native.hpp"
#include "formats/read_text.hpp"
#include "trivet/algebra/sources.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t most_text_per_tile = std::size_t{2} << 30;

void tiles_from_records(Task& task, const Assembly& assembly, const TripleReader& read) {
  std::array<KeyTable, 2> tables;
  std::array<Buffer<std::uint32_t>, 2> ids;
  std::vector<Values> values;
  const ValueType& value_type = assembly.type.values();
  const auto flush = [&] {
    std::array<DictionaryPtr, 2> keys;
    for (const Axis axis : {row_axis, col_axis}) {
      const Dictionary::Numbering numbering = Dictionary::of(tables[axis].take_keys());
      keys[axis] = assembly.type.is_unit(axis) ? Dictionary::unit() : numbering.dictionary;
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
  const auto matrix = std::make_shared<TextMatrix>(TextMatrix{file, {}, assembly.type, options.transpose});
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
  account.rows = count_keys(planner, matrix, row_axis);
  account.cols = count_keys(planner, matrix, col_axis);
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

Formula from_tile(std::function<Tile()> make, const MatrixType& type, Where where) {
  return make_formula({}, type, where, [=, make = std::move(make)](Planner& planner, auto) {
    const Assembly assembly{type, Repeats::plus};
    const Operator run = [=](Task& task) { assembly.emit(task, make()); };
    Counters counted;
    return assembly.lower(
        planner,
        std::make_shared<Step>(Step{.name = "a matrix in memory", .where = where, .decode = type.decode, .run = run}),
        counted);
  });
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
            assembly.emit(task, read_native(file, type, options.transpose, options.binary));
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

Execution<std::optional<StoredType>> stored_type(InputPath path) {
  return Execution<std::optional<StoredType>>(
      [path = std::move(path)](detail::Planner& planner) -> std::optional<StoredType> {
        const detail::InputFile file = path.input().find(planner);
        if (!file.hdf5) return std::nullopt;
        return planner.once([&] { return detail::native_type(file); });
      });
}

}  // namespace trivet
