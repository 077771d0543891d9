#include <numeric>

#include "io/pieces.hpp"
#include "io/text_output.hpp"
#include "pipe/steps.hpp"
#include "trivet/base/error.hpp"
#include "trivet/base/parallel.hpp"
#include "trivet/pipe/emit.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t records_per_split = std::size_t{1} << 18;
// Small files still spread over the threads, and large ones give a task enough to combine before its shuffle.
constexpr std::size_t usual_splits = 16;
constexpr std::size_t smallest_split = std::size_t{1} << 20;
constexpr std::size_t largest_split = std::size_t{64} << 20;

StepPtr source(std::string name, Where where, std::size_t partitions, Decode decode, Operator run) {
  return std::make_shared<Step>(
      Step{.name = std::move(name), .where = where, .partitions = partitions, .decode = decode, .run = std::move(run)});
}

void read_split(Task& task, const InputFile& file, const Split& split) {
  const auto out = [&](const BlockPtr& block) { task.emit(block); };
  Emit<std::string> emit(out);
  PieceReader reader(file, split);
  for (Piece piece; reader.next(piece);) {
    for_each_line(piece.text, [&](std::span<char> line) { emit(std::string_view(line.data(), line.size())); });
    emit.flush();
  }
}

}  // namespace

NodePtr range_node(std::size_t count, Where where, Decode decode, RangeFunction produce) {
  return make_node({}, where, [=, produce = std::move(produce)](Planner& planner, const auto&) {
    const std::size_t least = std::min(count, planner.resources().least_partitions);
    const std::size_t splits = std::max({divide_up(count, records_per_split), least, std::size_t{1}});
    return source("values in memory", where, splits, decode, [=](Task& task) {
      const std::size_t i = task.partition();
      produce(count * i / splits, count * (i + 1) / splits, [&](const BlockPtr& block) { task.emit(block); });
    });
  });
}

NodePtr lines_node(InputPath path, Where where) {
  return make_node({}, where, [where, path = std::move(path)](Planner& planner, const auto&) {
    const auto files = std::make_shared<const std::vector<InputFile>>(path.input().find(planner));
    std::uint64_t size = 0;
    for (const InputFile& file : *files) size += file.size;
    const std::size_t bytes = std::clamp(size / usual_splits, smallest_split, largest_split);
    std::vector<std::pair<const InputFile*, Split>> splits;
    for (const InputFile& file : *files) {
      file.require_known();
      if (file.kind == FileKind::hdf5)
        throw Error(file.name + ": this is an HDF5 file, not text\n  read it with read_matrix");
      for (const Split& split :
           cut_into_splits(file, file.start, bytes, divide_up(planner.resources().least_partitions, files->size())))
        splits.emplace_back(&file, split);
    }
    return source("read lines of " + (files->size() == 1 ? files->front().name : path.input().path()), where,
                  std::max<std::size_t>(splits.size(), 1), &Batch<std::string>::decode, [files, splits](Task& task) {
                    if (!splits.empty())
                      read_split(task, *splits[task.partition()].first, splits[task.partition()].second);
                  });
  });
}

StepPtr map_blocks(StepPtr input, const char* name, Where where, Decode decode, BlockFunction transform) {
  return apply(std::move(input), name, where, decode, [transform = std::move(transform)](Task& task) {
    task.read(0, [&](const BlockPtr& in) { transform(in, [&](const BlockPtr& out) { task.emit(out); }); });
  });
}

NodePtr map_node(NodePtr input, const char* name, Where where, Decode decode, BlockFunction transform) {
  const auto shared = std::make_shared<const BlockFunction>(std::move(transform));  // its captures may be large
  return make_node({std::move(input)}, where, [=](Planner&, std::vector<StepPtr> inputs) {
    return map_blocks(std::move(inputs[0]), name, where, decode,
                      [shared](const BlockPtr& in, BlockSink out) { (*shared)(in, out); });
  });
}

void append_records(std::shared_ptr<Records>& to, const Records& from, std::size_t count) {
  Buffer<std::uint32_t> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  if (!to) to = from.fresh();
  to->append(from, positions);
}

StepPtr take_first(StepPtr input, Where where, std::size_t count) {
  const Operator take = [count](Task& task) {
    std::size_t left = count;
    task.read(0, [&](const BlockPtr& block) {
      const auto& records = static_cast<const Records&>(*block);
      const std::size_t taken = std::min(left, records.size());
      left -= taken;
      if (taken == 0) return;
      std::shared_ptr<Records> front;
      if (taken < records.size()) append_records(front, records, taken);
      task.emit(front ? front : block);
    });
  };
  const Decode decode = input->decode;
  if (input->partitions > 1) input = stored(apply(std::move(input), "take in each partition", where, decode, take));
  StepPtr step = apply(std::move(input), "take", where, decode, take);
  step->partitions = 1;
  return step;
}

NodePtr take_node(NodePtr input, Where where, std::size_t count) {
  return make_node({std::move(input)}, where, [=](Planner&, std::vector<StepPtr> inputs) {
    return take_first(std::move(inputs[0]), where, count);
  });
}

void check_output(Planner& planner, const std::string& path) {
  if (!planner.is_dry()) planner.once([&] { OutputFile::check(path); });
}

void write_text_file(Planner& planner, const StepPtr& texts, const std::string& path, std::string_view header) {
  planner.deliver(texts, "write " + (path == "-" ? "to standard output" : path), [&](BlockStream stream) {
    TextOutput output(path);
    output.write(header);
    stream([&](const BlockPtr& block) { output.write(Batch<std::string>::of(*block).texts.joined()); });
    output.commit();
  });
}

Execution<void> write_texts(NodePtr texts, std::string path, bool tabular) {
  if (tabular) TextOutput::check_name(path);
  return Execution<void>([texts = std::move(texts), path = std::move(path)](Planner& planner) {
    check_output(planner, path);
    write_text_file(planner, planner.plan(texts), path);
  });
}

std::vector<BlockPtr> collect_blocks(Planner& planner, const NodePtr& node) {
  return planner.collect(planner.plan(node));
}

NodePtr materialize_node(Planner& planner, const NodePtr& node) { return stored_node(planner.materialize(node)); }

}  // namespace trivet::detail
