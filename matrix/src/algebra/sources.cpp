// Matrices from records, from memory and from documents.

#include "algebra/assembly.hpp"
#include "algebra/operation.hpp"
#include "base/key_table.hpp"
#include "formats/documents.hpp"
#include "trivet/base/progress.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

/// The keys of one axis, for each record. Integers below 2^32 need no table, as long as no other key comes.
class AxisKeys {
 public:
  explicit AxisKeys(const KeyType& type) : head_(type.integer_head()) {}

  [[nodiscard]] std::size_t memory() const { return table_.memory() + ids_.size() * sizeof(std::uint32_t); }

  void add(const Texts& keys) {
    if (append_tails(keys, head_, ids_)) return;
    if (!head_.empty()) {
      const Dictionary::Numbering so_far = take();
      static_cast<void>(table_.add(so_far.dictionary->keys()));
      ids_.append(so_far.ids.data(), so_far.ids.size());
      head_.clear();
    }
    ids_.append(table_.add(keys).data(), keys.size());
  }

  [[nodiscard]] Dictionary::Numbering take() {
    Buffer<std::uint32_t> ids = std::exchange(ids_, {});
    if (!head_.empty()) return Dictionary::of(head_, std::move(ids));
    const Dictionary::Numbering numbering = Dictionary::of(table_.take_keys());
    return {numbering.dictionary, translate(ids, numbering.ids.data())};
  }

 private:
  std::string head_;
  KeyTable table_;
  Buffer<std::uint32_t> ids_;
};

void tiles_from_records(Task& task, const Assembly& assembly, const TripleReader& read) {
  std::array axes = {AxisKeys(*assembly.type.keys[row_axis]), AxisKeys(*assembly.type.keys[col_axis])};
  std::vector<Values> values;
  std::size_t records = 0;
  const ValueType& value_type = assembly.type.values();
  const auto flush = [&] {
    std::array<DictionaryPtr, 2> keys;
    std::array<Buffer<std::uint32_t>, 2> ids;
    for (const Axis axis : {row_axis, col_axis}) {
      Dictionary::Numbering numbering = axes[axis].take();
      keys[axis] = assembly.type.is_unit(axis) ? Dictionary::unit() : numbering.dictionary;
      ids[axis] = std::move(numbering.ids);
    }
    records = 0;
    std::vector<Triples> triples;
    triples.push_back(
        {std::move(ids[row_axis]), std::move(ids[col_axis]), value_type.concatenate(std::exchange(values, {}))});
    assembly.emit(task, sort_triples(std::move(triples), keys[row_axis], keys[col_axis]));
  };
  task.read(0, [&](const BlockPtr& block) {
    const std::size_t bytes = axes[0].memory() + axes[1].memory() + records * value_type.size;
    if (bytes > task.memory_share() && !values.empty()) flush();
    std::array<Texts, 2> keys;
    values.push_back(read(*block, keys[row_axis], keys[col_axis]));
    records += values.back().count;
    for (const Axis axis : {row_axis, col_axis}) axes[axis].add(keys[axis]);
  });
  flush();
}

}  // namespace

Formula from_triples(NodePtr records, const MatrixType& type, Repeats repeats, TripleReader read, Where where) {
  auto lower = [=, read = std::move(read)](Planner& planner, std::vector<StepPtr> inputs) {
    const Assembly assembly{type, repeats};
    StepPtr source = apply(std::move(inputs[0]), "build tiles", where, type.decode,
                           [=](Task& task) { tiles_from_records(task, assembly, read); });
    return assembly.lower(planner, std::move(source)).step();
  };
  return {make_node({std::move(records)}, where, std::move(lower)), type, where};
}

Formula from_tile(std::function<Tile()> make, const MatrixType& type, Where where) {
  return make_formula({}, type, where, [=, make = std::move(make)](Planner& planner, auto) {
    const Assembly assembly{type, Repeats::plus};
    const Operator run = [=](Task& task) { assembly.emit(task, make()); };
    return assembly.lower(planner, source_step("a matrix in memory", where, 1, 0, type.decode, run));
  });
}

Formula from_column(const DictionaryPtr& keys, std::span<const double> values, const MatrixType& type, Where where) {
  if (values.size() != keys->size()) throw UsageError("a column needs one value for each row of the view");
  Buffer<double> copy(values.size());  // not on all threads, since the caller may be outside an engine
  std::ranges::copy(values, copy.begin());
  const Tile column = dense_tile(keys, Dictionary::unit(), erase(std::move(copy)));
  return make_formula({}, type, where, [=](Planner&, auto) {
    const Operator emit = [column](Task& task) { task.emit(std::make_shared<Tiles>(Cell{0, 0}, std::vector{column})); };
    return TilePipe(source_step("a column in memory", where, 1, 0, type.decode, emit), *type.kernels, where);
  });
}

Formula from_documents(std::vector<InputPath> paths, const MatrixType& type, std::string encoding, Where where) {
  const auto lower = [=, paths = std::move(paths), encoding = std::move(encoding)](Planner& planner, auto) {
    const auto shares =
        std::make_shared<const std::vector<std::vector<DocumentPart>>>(find_documents(planner, paths, encoding));
    std::vector<InputFile> files;
    for (const std::vector<DocumentPart>& share : *shares) {
      for (const DocumentPart& part : share) {
        if (part.split.begin == part.file.start) files.push_back(part.file);
      }
    }
    const Meter meter(Progress::bytes, text_size(files));
    const Assembly assembly{type, Repeats::plus};
    const Operator run = [=](Task& task) { assembly.emit(task, count_terms((*shares)[task.partition()], type)); };
    return assembly.lower(planner,
                          source_step("read documents, count terms", where, shares->size(), 0, type.decode, run));
  };
  return make_formula({}, type, where, lower);
}

}  // namespace trivet::detail
