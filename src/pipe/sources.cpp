// Sources of records in memory and of lines.

#include "pipe/sources.hpp"

#include <fmt/core.h>

#include <cmath>

#include "pipe/steps.hpp"
#include "trivet/base/parallel.hpp"
#include "trivet/base/progress.hpp"
#include "trivet/pipe/emit.hpp"
#include "trivet/plan/mocks.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t least_split_bytes = std::size_t{1} << 20;

using Offsets = Batch<std::pair<std::int64_t, std::string>>;

void read_split(Task& task, const InputFile& file, const Split& split, bool with_offsets) {
  const Meter meter(Progress::bytes, 0);
  PieceReader reader(file, split, cached_piece_bytes);
  for (Piece piece; reader.next(piece); meter.advance(piece.text.size())) {
    Column<std::string> lines;
    Column<std::int64_t> offsets;
    lines.texts.reserve(piece.text.size() / 32, piece.text.size());
    for_each_line(piece.text, [&](std::span<char> line) {
      lines.texts.push_padded({line.data(), line.size()});
      if (with_offsets) offsets.push(static_cast<std::int64_t>(piece.offset) + (line.data() - piece.text.data()));
    });
    if (lines.size() == 0) continue;
    if (with_offsets) {
      task.emit(Offsets::with({std::move(offsets), std::move(lines)}));
    } else {
      task.emit(Batch<std::string>::with(std::move(lines)));
    }
  }
}

}  // namespace

// More splits keep more threads busy, and larger ones give a task more to combine before its shuffle. So both grow with
// the file: 100 MB have 20 splits, 1 GB has 60, and 16 GB have 250.
std::size_t split_bytes_for(std::uint64_t size) {
  const auto root = static_cast<std::size_t>(std::sqrt(static_cast<double>(size)));
  return std::clamp(std::min(size / 16, 512 * root), least_split_bytes, std::size_t{64} << 20);
}

TextFiles::TextFiles(Planner& planner, const InputPath& path, const std::string& encoding)
    : files(path.input().find(planner, encoding)), name(files.size() == 1 ? files[0].name : path.input().path()) {
  for (const InputFile& file : files) {
    file.require_known();
    if (file.kind == FileKind::hdf5)
      throw Error(file.name + ": this is an HDF5 file, not text\n  read it with read_matrix");
    bytes += file.usual_bytes();
  }
  split_bytes = split_bytes_for(bytes);
  least_splits = divide_up(planner.resources().least_tasks(bytes), std::max<std::size_t>(files.size(), 1));
}

std::vector<std::pair<std::size_t, Split>> TextFiles::line_splits() const {
  const std::size_t each = std::max(split_bytes / 2, least_split_bytes);  // unlike records, they have one thread each
  std::vector<std::pair<std::size_t, Split>> splits;
  for (std::size_t i = 0; i < files.size(); ++i) {
    for (const Split& split : cut_into_splits(files[i], files[i].start, each, least_splits))
      splits.emplace_back(i, split);
  }
  return splits;
}

StepPtr TextFiles::source(const std::string& action, Where where, std::size_t tasks, Decode decode,
                          Operator run) const {
  StepPtr step = source_step(action + name, where, tasks, bytes, decode, std::move(run));
  step->text_bytes = text_size(files);
  return step;
}

StepPtr mocked(Planner& planner, const std::string& name, Decode decode) {
  const Mocks* const mocks = planner.resources().mocks;
  if (mocks == nullptr || !mocks->contains(name) || mocks->at(name).decode != decode) return nullptr;
  return planner.plan(mocks->at(name).records);
}

NodePtr range_node(std::size_t count, std::size_t bytes, Where where, Decode decode, RangeFunction produce) {
  constexpr std::size_t records_per_split = std::size_t{1} << 18;
  return make_node({}, where, [=, produce = std::move(produce)](Planner& planner, const auto&) {
    const std::size_t least = std::min(count, planner.resources().least_partitions);
    const std::size_t splits = std::max({divide_up(count, records_per_split), least, std::size_t{1}});
    return source_step("values in memory", where, splits, count * bytes, decode, [=](Task& task) {
      const std::size_t i = task.partition();
      produce(count * i / splits, count * (i + 1) / splits, [&](const BlockPtr& block) { task.emit(block); });
    });
  });
}

NodePtr source_node(std::string name, std::size_t partitions, Where where, Decode decode,
                    std::function<void(std::size_t, BlockSink)> produce) {
  constexpr std::uint64_t unknown_bytes = std::uint64_t{1} << 30;
  return make_node({}, where, [=, name = std::move(name), produce = std::move(produce)](Planner& planner, const auto&) {
    if (StepPtr stand_in = mocked(planner, name, decode)) return stand_in;
    if (planner.resources().mocks != nullptr && planner.resources().mocks->contains(name))
      throw UsageError(name + ": the test has records of another type there");
    return source_step("read " + name, where, partitions, unknown_bytes, decode, [produce](Task& task) {
      produce(task.partition(), [&](const BlockPtr& block) { task.emit(block); });
    });
  });
}

NodePtr lines_node(InputPath path, std::string encoding, bool with_offsets, Where where) {
  const Decode decode = with_offsets ? &Offsets::decode : &Batch<std::string>::decode;
  return make_node({}, where,
                   [=, path = std::move(path), encoding = std::move(encoding)](Planner& planner, const auto&) {
                     if (StepPtr stand_in = mocked(planner, path.input().path(), decode)) return stand_in;
                     const auto text = std::make_shared<const TextFiles>(planner, path, encoding);
                     const auto splits = text->line_splits();
                     return text->source("read lines of ", where, splits.size(), decode, [=](Task& task) {
                       const auto& [file, split] = splits[task.partition()];
                       read_split(task, text->files[file], split, with_offsets);
                     });
                   });
}

}  // namespace trivet::detail
