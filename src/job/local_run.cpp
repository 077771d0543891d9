// A mapper, a combiner and a reducer as stages on the engine.

#include <fmt/core.h>

#include "base/key_table.hpp"
#include "base/sort_keys.hpp"
#include "io/find_marks.hpp"
#include "job/streaming.hpp"
#include "pipe/grouping.hpp"
#include "pipe/sinks.hpp"
#include "pipe/sort.hpp"
#include "pipe/sources.hpp"
#include "pipe/steps.hpp"
#include "trivet/base/progress.hpp"

namespace trivet {
namespace detail {
namespace {

constexpr Decode decode_texts = &Batch<std::string>::decode;

using Splits = std::span<const std::pair<std::size_t, Split>>;

char* end_line(char* out) {
  *out = '\n';
  return out + 1;
}

template <class F>
void for_each_raw_line(std::string_view text, const F& use) {
  for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1)
    use(text.substr(at, (end = text.find('\n', at)) - at));
}

/// Runs a phase whose output is the task's.
void run_in(Task& task, const Phase& phase, FunctionRef<std::string_view()> more,
            FunctionRef<std::string(std::uint64_t)> place, const std::uint64_t* counts = nullptr) {
  const auto emit = [&](Buffer<char>& text) {
    Buffer<char> exact;
    exact.append(text.data(), text.size());
    task.emit(text_block(std::move(exact)));
  };
  Collector out(emit, false);
  run_phase(phase, more, out, place, counts);
}

void map_splits(Task& task, const Phase& mapper, const TextFiles& text, Splits splits) {
  const Meter meter(Progress::bytes, 0);
  std::optional<PieceReader> reader;
  Piece piece;
  std::size_t next = 0;
  std::uint64_t lines_before_piece = 0;
  const auto more = [&]() -> std::string_view {
    lines_before_piece += static_cast<std::uint64_t>(std::ranges::count(piece.text, '\n'));
    for (piece.text = {}; piece.text.empty();) {
      if (reader && reader->next(piece)) continue;
      if (next == splits.size()) return {};
      reader.emplace(text.files[splits[next].first], splits[next].second, cached_piece_bytes);
      ++next;
    }
    meter.advance(piece.text.size());
    return {piece.text.data(), piece.text.size()};
  };
  run_in(task, mapper, more, [&](std::uint64_t number) {
    const InputFile& file = text.files[splits[next - 1].first];
    return fmt::format("{}:{}", file.name, count_lines(file, file.start, piece.offset) + number - lines_before_piece);
  });
}

/// Gives it distinct `lines` by key, each as often as `counts` says.
void combine(Task& task, const Phase& combiner, const Texts& lines, const Buffer<std::uint64_t>& counts) {
  Buffer<std::string_view> keys(lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i) keys[i] = first_fields(lines[i], combiner.key_fields);
  KeyTable table;
  Buffer<std::uint32_t> groups(lines.size());
  table.add(keys, groups.data());
  const Grouping grouping(groups, table.size());
  Buffer<char> text(lines.joined().size() + lines.size());
  Buffer<std::uint64_t> repeats;
  char* out = text.data();
  for (const std::uint32_t group : sort_keys(table.take_keys())) {
    for (const std::uint32_t line : grouping[group]) {
      out = end_line(copy_padded(lines[line], out));
      repeats.push_back(counts[line]);
    }
  }
  std::string_view rest(text.data(), text.size());
  run_in(
      task, combiner, [&] { return std::exchange(rest, {}); }, [](std::uint64_t) { return "the combiner's input"; },
      repeats.data());
}

/// A mapper's lines often repeat, so they are only counted until some megabytes of distinct ones have come.
void combine_lines(Task& task, const Phase& combiner) {
  constexpr std::size_t most_bytes = std::size_t{12} << 20;
  KeyTable table;
  Buffer<std::uint64_t> counts;
  const auto flush = [&] { combine(task, combiner, table.take_keys(), std::exchange(counts, {})); };
  Buffer<std::uint32_t> marks;
  Buffer<std::string_view> lines;
  task.read(0, [&](const BlockPtr& block) {
    const std::string_view text = Batch<std::string>::of(*block)[0];
    marks.resize(text.size() + slack_bytes);
    const std::size_t found = find_marks(text, '\t', marks.data()).marks;
    lines.resize(found + 1);
    std::string_view* line = lines.data();
    for (std::size_t start = 0; const std::uint32_t at : std::span(marks.data(), found)) {
      const bool is_end = text[at] == '\n';
      *line = {text.data() + start, at - start};
      line += is_end ? 1 : 0;
      start = is_end ? at + 1 : start;
    }
    lines.end_at(line);
    table.add(lines, marks.data());
    while (counts.size() < table.size()) counts.push_back(0U);
    for (const std::uint32_t id : std::span(marks.data(), lines.size())) ++counts[id];
    if (table.memory() >= std::min(most_bytes, task.memory_share() / 4)) flush();
  });
  if (table.size() > 0) flush();
}

/// Ranked records: the fields that partition, and the rest of the line.
StepPtr cut_lines(StepPtr texts, std::size_t fields, Where where) {
  return map_blocks(std::move(texts), "cut off the keys", where, &Keyed::decode_ranked<Unit>,
                    [fields](const BlockPtr& block, BlockSink out) {
                      Texts keys;
                      Texts rests;
                      for_each_raw_line(Batch<std::string>::of(*block)[0], [&](std::string_view line) {
                        const std::string_view key = first_fields(line, fields);
                        keys.push_padded(key);
                        rests.push_padded(line.substr(key.size()));
                      });
                      out(std::make_shared<Keyed>(
                          std::move(keys), std::static_pointer_cast<const Records>(without_values(std::move(rests)))));
                    });
}

void join_lines(const BlockPtr& block, BlockSink out) {
  const Texts& keys = Keyed::of(*block).keys;
  const Texts& rests = Keyed::of(*Keyed::of(*block).values).keys;
  Buffer<char> text(keys.joined().size() + rests.joined().size() + keys.size());
  char* at = text.data();
  for (std::size_t i = 0; i < keys.size(); ++i) at = end_line(copy_padded(rests[i], copy_padded(keys[i], at)));
  out(text_block(std::move(text)));
}

void reduce_runs(Task& task, const Phase& reducer) {
  BlockRun all;
  for (const BlockRun& run : task.runs(0)) all.append_range(run);
  BlockPtr block;
  std::size_t next = 0;
  run_in(
      task, reducer,
      [&] {
        return next == all.size() ? std::string_view() : Batch<std::string>::of(*(block = all[next++]->load()))[0];
      },
      [](std::uint64_t) { return "the reducer's input"; });
}

StepPtr plan_job(Planner& planner, const JobConf& conf, const InputPath& input, Where where) {
  const auto text = std::make_shared<const TextFiles>(planner, input, "");
  const auto splits = text->line_splits();
  const bool is_one_task = conf.mapper.has_state || splits.empty();
  StepPtr step = text->source(
      "map the lines of ", where, is_one_task ? 1 : splits.size(), decode_texts, [=, phase = conf.mapper](Task& task) {
        map_splits(task, phase, *text, is_one_task ? Splits(splits) : Splits(splits).subspan(task.partition(), 1));
      });
  if (!conf.reducer) return step;
  if (conf.combiner)
    step = apply(step, "combine", where, decode_texts,
                 [phase = conf.combiner](Task& task) { combine_lines(task, phase); });
  step = sort_keyed(planner, cut_lines(std::move(step), conf.partition_fields, where), true);
  step = stored(map_blocks(std::move(step), "put the lines together", where, decode_texts, &join_lines));
  step = apply(std::move(step), "reduce", where, decode_texts,
               [phase = conf.reducer](Task& task) { reduce_runs(task, phase); });
  if (conf.reducer.has_state) step->partitions = 1;
  return step;
}

}  // namespace

JobConf settled(JobConf conf) {
  if (!conf.mapper) conf.mapper = mapper([](std::string_view line, Collector& out) { out.line(line); });
  if (conf.combiner && !conf.reducer) throw UsageError("a job with a combiner needs a reducer");
  if (conf.partition_fields == 0) conf.partition_fields = conf.reducer.key_fields;
  if (conf.sort_fields == 0) conf.sort_fields = conf.reducer.key_fields;
  if (conf.partition_fields > conf.reducer.key_fields || conf.sort_fields < conf.reducer.key_fields) {
    throw UsageError(
        fmt::format("the reducer's key has {0} fields, and its lines would not come together\n"
                    "  partition on at most {0} fields, and sort on at least {0}",
                    conf.reducer.key_fields));
  }
  return conf;
}

}  // namespace detail

Execution<void> JobConf::run(InputPath input, std::string output, std::source_location where) const {
  return Execution<void>([where, conf = detail::settled(*this), input = std::move(input),
                          output = std::move(output)](detail::Planner& planner) {
    if (output == "-") return write_text_file(planner, detail::plan_job(planner, conf, input, where), output);
    check_output_folder(planner, output);
    write_text_folder(planner, detail::plan_job(planner, conf, input, where), output, "", "");
  });
}

}  // namespace trivet
