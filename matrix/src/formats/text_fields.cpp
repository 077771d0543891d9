#include "formats/text_fields.hpp"

#include <numeric>
#include <ranges>

#include "io/pieces.hpp"
#include "io/split_line.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

void refuse_unreadable(const Texts& fields) {
  const bool all_text = is_text(fields.joined());
  for (std::size_t i = 0; i < fields.size() && (!all_text || fields.joined().size() > longest_quoted_lines); ++i) {
    const std::string_view field = fields[i].substr(0, fields[i].size() - 1);
    if (is_text(field) && field.size() < (field.contains('\n') ? longest_quoted_lines : longest_line / 4)) continue;
    throw Error("the key " + in_quotes(field) +
                " is not UTF-8 text, or too long for text\n  write the matrix to a .h5ad file");
  }
}

}  // namespace

bool has_integer(const KeyType& type, const Dictionary& keys) {
  if (type.kind != KeyType::Kind::text)  // numbers come first
    return keys.size() > 0 && plain_integer<std::int64_t>(type.spell(keys.key(0))).has_value();
  return std::ranges::any_of(std::views::iota(std::size_t{0}, keys.size()), [&all = keys.keys()](std::size_t id) {
    return plain_integer<std::int64_t>(all[id]).has_value();
  });
}

Texts format_keys(const KeyType& type, const Dictionary& keys, std::span<const std::uint32_t> ids, TextStyle style,
                  bool start_lines) {
  if (has_integers_as_tails(type, keys)) return number_fields(translate(ids, keys.tails().data()), style.separator);
  const std::size_t number_size = type.kind == KeyType::Kind::mixed ? 1 + sizeof(std::int64_t) : SIZE_MAX;
  Texts own;
  own.gather(keys.keys(), ids);
  Texts fields;
  fields.reserve(ids.size(), own.joined().size() + ids.size() + longest_number);
  for (std::size_t i = 0; i < ids.size(); fields.finish(), ++i) {
    const std::string_view key = own[i];
    LineWriter line(fields.open(), style.separator, start_lines);
    if (style.quotes_marks) line.quote_comment_marks();
    key.size() == number_size&& key[0] == 0 ? line.put(decode_key<std::int64_t>(key.substr(1))) : type.write(key, line);
  }
  refuse_unreadable(fields);
  return fields;
}

Texts format_keys(const KeyType& type, const Dictionary& keys, std::size_t begin, std::size_t end, TextStyle style,
                  bool start_lines) {
  Buffer<std::uint32_t> ids(end - begin);
  std::ranges::iota(ids, static_cast<std::uint32_t>(begin));
  return format_keys(type, keys, ids, style, start_lines);
}

Texts label_fields(const Labels& labels, const Dictionary& keys, std::span<const std::uint32_t> ids, char separator) {
  const Array<std::uint32_t> places = keys.ids_in(*labels.keys);
  Texts fields;
  for (const std::uint32_t id : ids) {
    LineWriter(fields.open(), separator, false)
        .put(places[id] == no_id ? std::nullopt : std::optional(labels.names[places[id]]));
    fields.finish();
  }
  return fields;
}

Texts with_doubtful_records_quoted(const Texts& records, char separator) {
  Texts out;
  Fields fields;
  for (std::size_t i = 0; i < records.size(); out.finish(), ++i) {
    for (std::string_view rest = records[i]; !rest.empty(); rest.remove_prefix(fields.end)) {
      fields.split(rest, separator, true);
      const auto is_doubtful = [&](std::string_view text) { return text.contains('\n') && text.contains(separator); };
      if (std::ranges::none_of(fields.texts, is_doubtful)) {
        out.open().append(rest.data(), fields.end);
        continue;
      }
      for (std::uint32_t field = 0; field < fields.size(); ++field) {
        const bool is_escaped = std::ranges::binary_search(fields.in_quotes, field);
        out.open().push_back('"');
        for (const char c : fields.texts[field])
          out.open().append(std::array{c, c}.data(), c == '"' && !is_escaped ? 2 : 1);
        out.open().append(std::array{'"', field + 1 < fields.size() ? separator : '\n'}.data(), 2);
      }
    }
  }
  return out;
}

Texts side_by_side(std::span<const Texts> parts, char separator) {
  std::size_t size = 0;
  for (const Texts& part : parts) size += part.joined().size();
  Buffer<char> text(size);
  Buffer<std::uint64_t> ends(parts[0].size());
  char* out = text.data();
  for (std::size_t i = 0; i < ends.size(); ++i) {
    for (const Texts& part : parts) {
      if (part[i].empty()) continue;  // the key of a scalar
      out = copy_padded(part[i], out);
      out[-1] = separator;
    }
    out[-1] = '\n';
    ends[i] = static_cast<std::uint64_t>(out - text.data());
  }
  return {std::move(text), std::move(ends)};
}

void refuse_nan(std::string_view values, const TileTypes& types) {
  if (types.values().number != nullptr && values.contains('a')) {
    throw Error(
        "a value of the result is not a number (NaN), so no file of text can hold it\n"
        "  look for an overflow, or for infinite values that cancel");
  }
}

void write_in_order(TextOutput& output, std::size_t count, FunctionRef<Buffer<char>(std::size_t)> make) {
  make_in_order(count, make, [&](const Buffer<char>& text) { output.write({text.data(), text.size()}); });
}

BlockPtr keyed_lines(Texts keys, Texts lines) {
  if (keys.size() == 0) keys = {{}, {lines.size(), 0}};
  auto batch = std::make_shared<Batch<std::string>>();
  batch->column.texts = std::move(lines);
  return std::make_shared<Keyed>(std::move(keys), std::move(batch));
}

}  // namespace trivet::detail
