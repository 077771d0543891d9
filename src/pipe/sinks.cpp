// Records to text files, to folders of them, and to users' own sinks.

#include "pipe/sinks.hpp"

#include <fmt/core.h>

#include "io/output_folder.hpp"
#include "pipe/sort.hpp"
#include "pipe/steps.hpp"
#include "trivet/base/parallel.hpp"
#include "trivet/plan/mocks.hpp"

namespace trivet::detail {
namespace {

constexpr Decode decode_texts = &Batch<std::string>::decode;

char separator_of(const TextFormat& options, std::string_view name) {
  const char separator = options.separator.value_or(separator_for(name));
  if (std::string_view("\"\n\r.-+\0", 7).contains(separator) ||
      std::isalnum(static_cast<unsigned char>(separator)) != 0)
    throw UsageError(
        "a separator cannot be a quote, a line end, or a part of a number or a word\n  use a tab, a comma, a semicolon "
        "or a pipe");
  return separator;
}

Buffer<char> formatted(const Records& records, std::size_t begin, std::size_t end, Format format, char separator) {
  Buffer<char> text;
  format(records, begin, end, separator, text);
  return text;
}

/// The texts stay within the cache, and are long enough that the one thread that writes them need not gather them.
StepPtr format_step(StepPtr records, Format format, char separator, Where where) {
  return apply(std::move(records), "format", where, decode_texts, [=](Task& task) {
    constexpr std::size_t enough = std::size_t{1} << 17;
    Buffer<char> text;
    const auto flush = [&] {
      const std::size_t size = text.size();
      task.emit(text_block(std::exchange(text, {}).fitted(size)));
    };
    task.read(0, [&](const BlockPtr& block) {
      const Records& all = Records::of(*block);
      for (std::size_t begin = 0; begin < all.size(); begin += batch_records) {
        const std::size_t end = std::min(all.size(), begin + batch_records);
        const std::size_t before = text.size();
        text.reserve(before > 0 ? 0 : 32 * (end - begin));
        format(all, begin, end, separator, text);
        if (text.size() < enough) continue;
        const std::size_t next = enough + (text.size() - before) * 9 / 8;
        flush();
        text.reserve(next);
      }
    });
    if (!text.empty()) flush();
  });
}

std::string subfolder_for(std::string_view cells, const std::vector<std::string>& names) {
  std::string path;
  for (std::size_t i = 0; !cells.empty(); ++i, cells.remove_prefix(cells.find(cell_end) + 1))
    path +=
        (names.empty() ? "" : escape_name(names[i]) + "=") + escape_name(cells.substr(0, cells.find(cell_end))) + "/";
  return path;
}

StepPtr format_by_subfolder(Planner& planner, StepPtr records, const Subfolders& subfolders, Format format,
                            char separator, Where where) {
  StepPtr placed = map_blocks(std::move(records), "name the folders", where, subfolders.decode, subfolders.place);
  const auto format_runs = [=, names = subfolders.names](const BlockPtr& block, BlockSink out) {
    const Keyed& keyed = Keyed::of(*block);
    Texts folders;
    Column<std::string> texts;
    for (std::size_t begin = 0, end = 0; begin < keyed.size(); begin = end) {
      while (end < keyed.size() && keyed.keys[end] == keyed.keys[begin]) ++end;
      folders.push_back(subfolder_for(keyed.keys[begin], names));
      format(*keyed.values, begin, end, separator, texts.texts.open());
      texts.texts.finish();
    }
    out(std::make_shared<Keyed>(std::move(folders), Batch<std::string>::with(std::move(texts))));
  };
  return map_blocks(sort_keyed(planner, std::move(placed), false), "format", where, &Keyed::decode<std::string>,
                    format_runs);
}

/// `texts` are plain, or `Keyed` by their subfolders.
void for_each_text(const Block& block, FunctionRef<void(std::string_view subfolder, std::string_view text)> use) {
  const auto* const keyed = dynamic_cast<const Keyed*>(&block);
  const Column<std::string>& texts = Batch<std::string>::of(keyed != nullptr ? *keyed->values : block);
  for (std::size_t i = 0; i < texts.size(); ++i) use(keyed != nullptr ? keyed->keys[i] : "", texts[i]);
}

bool captured_text(Planner& planner, const StepPtr& texts, const std::string& path, std::string_view header) {
  if (planner.resources().mocks == nullptr) return false;
  std::string all(header);
  for (const BlockPtr& block : planner.collect(texts))
    for_each_text(*block, [&](auto, std::string_view text) { all += text; });
  (*planner.resources().mocks)[path].text = std::move(all);
  return true;
}

/// In a job's test, they are kept as records too.
StepPtr plan_sink(Planner& planner, const std::string& path, const Flow& records) {
  return planner.plan(captured(planner, path, records) ? planner.resources().mocks->at(path).records : records.node);
}

}  // namespace

std::shared_ptr<Batch<std::string>> text_block(Buffer<char> text) {
  Buffer<std::uint64_t> end(1, text.size());
  return Batch<std::string>::with({Texts(std::move(text), std::move(end))});
}

std::string header_line(const std::vector<std::string>& names, char separator) {
  if (names.empty()) return {};
  Buffer<char> text;
  LineWriter line(text, separator);
  for (const std::string& name : names) line.put(name);
  line.end_line();
  return {text.begin(), text.end()};
}

void format_lines(const Records& records, std::size_t begin, std::size_t end, char /*separator*/, Buffer<char>& out) {
  const Texts& lines = Batch<std::string>::of(records).texts;
  char* at = out.extend(lines.start_of(end) - lines.start_of(begin) + end - begin);
  for (std::size_t i = begin; i < end; ++i) {
    at = copy_padded(lines[i], at);
    *at++ = '\n';
  }
}

bool captured(Planner& planner, const std::string& name, const Flow& records) {
  Mocks* const mocks = planner.resources().mocks;
  if (mocks != nullptr) (*mocks)[name] = {materialize_node(planner, records.node), records.decode};
  return mocks != nullptr;
}

void check_output(Planner& planner, const std::string& path) {
  if (!planner.is_dry() && planner.resources().mocks == nullptr) planner.once([&] { OutputFile::check(path); });
}

void check_output_folder(Planner& planner, const std::string& path) {
  if (!planner.is_dry() && planner.resources().mocks == nullptr) planner.once([&] { OutputFolder{path}; });
}

void write_text_file(Planner& planner, StepPtr texts, const std::string& path, std::string_view header) {
  if (captured_text(planner, texts, path, header)) return;
  planner.deliver(std::move(texts), "write " + (path == "-" ? "to standard output" : path), [&](BlockStream stream) {
    TextOutput output(path);
    output.write(header);
    stream([&](const BlockPtr& block) { output.write(Batch<std::string>::of(*block).texts.joined()); });
    output.commit();
  });
}

void write_text_folder(Planner& planner, const StepPtr& texts, const std::string& path, const std::string& extension,
                       const std::string& header) {
  if (captured_text(planner, texts, path, header)) return;
  using Parts = Batch<std::pair<std::string, std::string>>;
  std::optional<OutputFolder> folder;
  const std::string workspace = planner.is_dry() ? "" : planner.once([&] { return folder.emplace(path).workspace(); });
  const Operator write = [=](Task& task) {
    PartWriter writer(workspace, extension, header);
    task.read(0, [&](const BlockPtr& block) {
      for_each_text(*block, [&](auto subfolder, auto text) { writer.write(subfolder, text); });
    });
    const auto parts = std::make_shared<Parts>();
    for (const auto& part : writer.finish()) parts->column.push(part);
    task.emit(parts);
  };
  planner.deliver(apply(texts, "write parts", texts->where, &Parts::decode, write), "commit " + path,
                  [&](BlockStream stream) {
                    std::vector<std::pair<std::string, std::string>> parts;
                    stream([&](const BlockPtr& block) {
                      for (std::size_t i = 0; i < Parts::of(*block).size(); ++i)
                        parts.emplace_back(Parts::of(*block)[i]);
                    });
                    if (parts.empty()) {
                      PartWriter writer(workspace, extension, header);
                      writer.write({}, {});
                      parts = writer.finish();
                    }
                    for (const auto& [subfolder, file] : parts) folder.value().add(subfolder, file, extension);
                    folder.value().commit();
                  });
}

Execution<void> write_text(const Flow& records, std::string path, TextFormat options, Format format, bool tabular,
                           Where where) {
  if (tabular) TextOutput::check_name(path);
  const char separator = separator_of(options, path);
  const auto write = [=, path = std::move(path), names = std::move(options.header)](Planner& planner) {
    check_output(planner, path);
    write_text_file(planner, format_step(plan_sink(planner, path, records), format, separator, where), path,
                    header_line(names, separator));
  };
  return Execution<void>(write, {records.node});
}

Execution<void> write_folder(const Flow& records, std::string path, TextFormat options, Format format, Where where,
                             std::optional<Subfolders> subfolders) {
  const std::string part = "part" + options.extension;
  TextOutput::check_name(part);
  if (part.contains('/')) throw UsageError("the extension of a part cannot have a slash");
  if (subfolders && !subfolders->names.empty() && subfolders->names.size() != subfolders->depth)
    throw UsageError(fmt::format("the key has {} fields, and there are {} names for them", subfolders->depth,
                                 subfolders->names.size()));
  const char separator = separator_of(options, part);
  const auto write = [=, path = std::move(path), options = std::move(options),
                      subfolders = std::move(subfolders)](Planner& planner) {
    check_output_folder(planner, path);
    StepPtr step = plan_sink(planner, path, records);
    step = subfolders ? format_by_subfolder(planner, std::move(step), *subfolders, format, separator, where)
                      : format_step(std::move(step), format, separator, where);
    write_text_folder(planner, step, path, options.extension, header_line(options.header, separator));
  };
  return Execution<void>(write, {records.node});
}

Execution<void> drain(const Flow& records, std::string name, Where where,
                      std::function<void(std::size_t, FunctionRef<void(BlockSink)>)> use) {
  const Operator run = [use = std::move(use)](Task& task) {
    use(task.partition(), [&](BlockSink consume) { task.read(0, consume); });
  };
  const auto work = [=, name = std::move(name)](Planner& planner) {
    if (captured(planner, name, records)) return;
    planner.deliver(apply(planner.plan(records.node), name, where, records.decode, run), "feed a sink",
                    [](BlockStream stream) { stream([](const BlockPtr&) {}); });
  };
  return Execution<void>(work, {records.node});
}

NodePtr debug_node(const Flow& input, Where where, Format format) {
  return inspect_node(input, "debug", where, [format](const Records& records) {
    const Buffer<char> text = formatted(records, 0, records.size(), format, '\t');
    if (!text.empty()) std::fwrite(text.data(), 1, text.size(), stderr);
  });
}

}  // namespace trivet::detail
