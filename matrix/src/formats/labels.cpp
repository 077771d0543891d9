#include "trivet/formats/labels.hpp"

#include <fmt/core.h>

#include "io/delimited.hpp"
#include "trivet/base/parallel.hpp"
#include "trivet/io/shown.hpp"

namespace trivet::detail {
namespace {

struct Lines {
  Texts keys, names;
};

class LabelSink final : public RecordSink {
 public:
  LabelSink(const KeyType& type, Lines& all) : type_(type), all_(all), pieces_(pipeline_slots()) {}

  void add(std::size_t slot, const RecordBatch& batch) override {
    for (std::size_t i = 0; i < batch.size; ++i) {
      const std::string_view key = batch.fields[0][i];
      const std::string_view name = batch.fields[1][i];
      if (!is_text(key) || !is_text(name)) {
        throw BadRecord{batch.lines[i], in_quotes(is_text(key) ? name : key) +
                                            " is not UTF-8 text\n  name the file's encoding with --encoding"};
      }
      if (key.data() != nullptr && !name.empty() && type_.parse(key, pieces_[slot].keys))
        pieces_[slot].names.push_back(name);
    }
  }

  void end_piece(std::size_t slot) override {
    const Lines lines = std::exchange(pieces_[slot], {});
    all_.keys.append(lines.keys);
    all_.names.append(lines.names);
  }

 private:
  const KeyType& type_;
  Lines& all_;
  std::vector<Lines> pieces_;
};

void read_file(const InputFile& file, TextOptions options, const KeyType& type, Lines& lines) {
  if (file.kind != FileKind::text)
    throw Error(file.name + ": labels are read from delimited text\n  give a file with a key and a name in each line");
  const auto is_position = [](const std::string& field) { return plain_integer<std::size_t>(field).has_value(); };
  if (!options.header && std::ranges::all_of(options.fields, is_position)) options.header = false;
  Head head = read_head(file, options, {.keys = 2, .reads_value = false, .value_fields = 0});
  if (head.dialect.separator == ' ' && !options.separator && options.fields.empty() && head.dialect.width > 2) {
    throw Error(file.name +
                ": its fields are split at spaces, so a name may be cut short\n  put a tab or a comma behind each "
                "key, or pick the fields with --label-fields KEY,NAME");
  }
  head.dialect.demands = Demands::may_be_empty;
  LabelSink sink(type, lines);
  DelimitedReader(file, head, {head.data_start, head.data_start}).read(sink);
}

}  // namespace

Execution<std::shared_ptr<const Labels>> read_labels(InputPath path, const KeyType* type, TextOptions options) {
  if (type->kind == KeyType::Kind::encoded) throw UsageError("labels are for integer and text keys");
  if (!options.fields.empty() && options.fields.size() != 2) throw UsageError("--label-fields takes KEY,NAME");
  return Execution<std::shared_ptr<const Labels>>(
      [type, path = std::move(path), options = std::move(options)](Planner& planner) {
        Lines lines;
        for (const InputFile& file : path.input().find(planner, options.encoding))
          read_file(file, options, *type, lines);
        const auto [keys, ids] = Dictionary::of(std::move(lines.keys));
        auto labels = std::make_shared<Labels>(Labels{type, keys, {}, {keys->size(), false}});
        Buffer<std::uint32_t> firsts(keys->size(), no_id);
        for (std::uint32_t line = 0; line < ids.size(); ++line) {
          std::uint32_t& first = firsts[ids[line]];
          first = std::min(first, line);
          labels->is_disputed[ids[line]] |= lines.names[first] != lines.names[line];
        }
        for (const std::uint32_t line : firsts) labels->names.push_back(lines.names[line]);
        return std::shared_ptr<const Labels>(std::move(labels));
      });
}

}  // namespace trivet::detail
