// The rules for the first lines of a file, applied in turn.

#include <fmt/core.h>

#include <numeric>

#include "io/sample.hpp"
#include "io/text.hpp"

namespace trivet::detail {
namespace {

template <class Test>
std::vector<SampleLine*> select(std::vector<SampleLine>& sample, const Test& test) {
  std::vector<SampleLine*> lines;
  for (SampleLine& line : sample) {
    if (test(line)) lines.push_back(&line);
  }
  return lines;
}

std::optional<std::uint32_t> position_of(std::string_view field) {
  const auto position = plain_integer<std::uint32_t>(field);
  if (position == 0U) throw UsageError("--fields counts from 1");
  return position ? std::optional(*position - 1) : std::nullopt;
}

std::uint32_t find_field(std::string_view file, const SampleLine& header, std::string_view name) {
  if (const auto position = position_of(name)) return *position;
  const auto& names = header.fields.texts;
  const bool is_exact = std::ranges::contains(names, name);
  const auto is_it = [&](std::string_view text) { return is_exact ? text == name : equal_ignoring_case(text, name); };
  if (std::ranges::count_if(names, is_it) == 1)
    return static_cast<std::uint32_t>(std::ranges::find_if(names, is_it) - names.begin());
  throw line_error(file, header.number,
                   fmt::format("{} named {}\n  give --fields names or positions of:{}",
                               std::ranges::any_of(names, is_it) ? "several fields are" : "no field is",
                               in_quotes(name), header.fields.numbered()));
}

/// Sets the fields to read, and returns whether `records` start with a header.
bool choose_fields(std::string_view file, SampleLines records, const TextOptions& options, RecordShape shape,
                   Dialect& dialect) {
  std::vector<std::uint32_t>& fields = dialect.fields;
  fields.resize(std::clamp<std::size_t>(dialect.width, shape.keys, shape.keys + shape.value_fields));
  std::ranges::iota(fields, 0);
  bool header = false;
  if (!records.empty()) {
    if (!options.fields.empty()) fields.clear();
    for (const std::string& name : options.fields) fields.push_back(find_field(file, *records[0], name));
    const auto value = dialect.value_field =
        fields.size() > shape.keys ? std::optional(fields[shape.keys]) : std::nullopt;
    const bool named = !std::ranges::all_of(options.fields, [](auto& name) { return position_of(name).has_value(); });
    if (named && options.header == false) throw UsageError("with --no-header, give --fields as positions from 1");
    if (options.fields.empty() && options.header != false && shape.keys == 2) refuse_wide_table(file, records, dialect);
    const bool fits = !dialect.exact_width || records[0]->fields.size() == dialect.width;
    header = options.header ? *options.header
                            : named || (fits && (shape.number ? is_header_of_records(records, fields[*shape.number])
                                                              : is_header(file, records, {fields.data(), shape.keys},
                                                                          value, shape.reads_value)));
  }
  if (!shape.reads_value) fields.resize(shape.keys);
  return header;
}

/// Lines that start like a comment have no vote, unless there are no others.
std::vector<SampleLine*> voters(std::vector<SampleLine>& lines, const TextOptions& options) {
  const auto unmarked = select(lines, [&](const SampleLine& line) {
    return line.kind != LineKind::comment && (options.comment || !line.is_marked());
  });
  return unmarked.empty() ? select(lines, [](const SampleLine& line) { return line.kind != LineKind::comment; })
                          : unmarked;
}

/// Sets the width. Fields at the end that no line fills, as when each ends with a separator, do not count.
std::vector<SampleLine> classified(const Sample& sample, const TextOptions& options, RecordShape shape,
                                   Dialect& dialect) {
  std::vector<SampleLine> lines = sample.lines(dialect);
  dialect.width = usual_width(voters(lines, options));
  for (bool is_again = false;;) {
    const auto depends_on_width = [&](const SampleLine& line) {
      return line.is_marked() || line.fields.size() > dialect.width;
    };
    if (std::exchange(is_again, true) || std::ranges::any_of(lines, depends_on_width)) lines = sample.lines(dialect);
    std::size_t used = options.wide ? 1 : shape.keys;
    for (const SampleLine& line : lines) {
      for (std::size_t i = used; line.kind == LineKind::record && i < line.fields.size(); ++i) {
        if (line.fields.texts[i].data() != nullptr) used = i + 1;
      }
    }
    if (used >= dialect.width) return lines;
    dialect.width = static_cast<std::uint32_t>(used);
  }
}

/// Takes a first line such as `sep=;`, by which a file tells a spreadsheet its separator.
std::optional<char> take_separator_line(Sample& sample, Head& head) {
  const std::size_t end = sample.text.find('\n') + 1;
  if (!sample.text.starts_with("sep=") || end < 6 || end > 7 || (end == 7 && sample.text[5] != '\r'))
    return std::nullopt;
  head.account = {.lines = 1, .titles = {sample.text.substr(0, 5)}};
  sample.text.erase(0, end);
  sample.lines_before = 1;
  head.data_start = sample.offset += end;
  return head.account.titles[0][4];
}

void check_options(const TextOptions& options, RecordShape shape) {
  if (options.wide && (!options.fields.empty() || options.header == false || shape.keys != 2))
    throw UsageError(
        "a wide table is a matrix with a header, and all its fields are read\n  leave out --fields and --no-header");
  if (!options.fields.empty() &&
      (options.fields.size() < shape.keys || options.fields.size() > shape.keys + shape.value_fields))
    throw UsageError(shape.keys == 2 ? "--fields takes ROW,COL or ROW,COL,VALUE"
                                     : "the fields must be KEY or KEY,VALUE");
}

/// Nothing but its place marks the header of a table, so what stands above it must be sure to be no header.
void require_clear_header(std::string_view file, const std::vector<SampleLine>& sample, SampleLines records,
                          const Dialect& dialect, bool has_title) {
  for (std::uint32_t field = 0; field < dialect.width && records.size() > 1; ++field) {
    if (is_header_of_records(records, field)) return;
  }
  for (auto line = sample.begin(); line->number < records[0]->number; ++line) {
    if (line->kind == LineKind::comment && !dialect.comment && dialect.width > 1 &&
        line->fields.size() == dialect.width)
      throw line_error(file, line->number,
                       "this line may be a comment or the header\n  say which marks start a comment with --comment, "
                       "which may be empty");
    if (line->kind == LineKind::record && has_title)
      throw line_error(file, line->number,
                       "this line may be a title, or the header of a single field\n  pick the fields by name with "
                       "--fields, or give --separator a tab");
  }
}

void count_down_to(const SampleLine& header, const std::vector<SampleLine>& sample, TextAccount& account) {
  account.lines = header.number + header.fields.line_breaks;
  account.continued = header.fields.line_breaks;
  account.header = header.text;
  for (auto line = sample.begin(); line->number < header.number; ++line) {
    if (line->kind == LineKind::comment) ++account.comments;
    if (line->kind == LineKind::record) account.titles.emplace_back(line->text);
    account.continued += line->fields.line_breaks;
  }
  account.blank = account.lines - account.comments - account.continued - account.titles.size() - 1;
}

}  // namespace

Head read_head(const InputFile& file, const TextOptions& given, RecordShape shape) {
  check_options(given, shape);
  file.require_known();
  Sample start(file);
  const TextOptions options = with_wide_corner(given, start.text, shape);
  if (const std::size_t zero = start.text.find('\0'); zero < start.text.find('\n') + 2) {
    throw line_error(
        file.name, 1,
        "this is not UTF-8 text, since it has zero bytes\n  if it is text, say --encoding UTF-16LE or UTF-16BE");
  }
  Head head{{.quotes = options.quotes != Quotes::none,
             .comment = options.comment,
             .exact_width = options.fields.empty(),
             .trusts_quotes = options.quotes == Quotes::trusted,
             .totals = options.totals},
            file.start,
            {}};
  Dialect& dialect = head.dialect;
  std::optional<char> separator = take_separator_line(start, head);
  if (options.separator) separator = options.separator;
  if (!separator) {
    std::vector<SampleLine> unquoted = start.unquoted_lines(options);
    const std::vector<SampleLine*> lines = voters(unquoted, options);
    separator = elect_separator(file.name, lines);
    if (shape.of_pipe && options.header == true && separator == ' ' && !lines.empty() &&
        lines[0]->text.find_first_of(" \t") == npos)
      separator = '\t';  // the header names one field
  }
  dialect.separator = *separator;
  std::vector<SampleLine> sample = classified(start, options, shape, dialect);
  head.spans_lines = std::ranges::any_of(sample, [](const SampleLine& line) { return line.fields.line_breaks > 0; });

  // Lines that fill a single field are a title if a header follows. If none does, the reader refuses them.
  auto records = select(sample, [](const SampleLine& line) { return line.kind == LineKind::record; });
  for (const SampleLine* line : records) {
    if (line->fields.size() > most_fields) throw line_error(file.name, line->number, too_many_fields());
  }
  const auto full = std::ranges::find_if(records, [&](const SampleLine* line) {
    if (shape.of_pipe)  // of two names, one may be empty
      return line->fields.filled() > 1 || dialect.width <= std::min<std::size_t>(2, line->fields.size());
    return line->fields.filled() >= shape.keys ||
           (options.wide && (dialect.width <= 2 && line->fields.size() >= dialect.width));
  });
  const bool has_title = full != records.end() && full != records.begin();
  if (has_title) records.erase(records.begin(), full);
  if (shape.of_pipe && options.header == true && options.fields.empty() && !records.empty())
    require_clear_header(file.name, sample, records, dialect, has_title);
  if (options.wide) {
    dialect.wide_keys.emplace();
    dialect.fields = shape.reads_value ? std::vector<std::uint32_t>{0, 0, 1} : std::vector<std::uint32_t>{0, 0};
    dialect.value_field = 1;
    if (!records.empty()) read_wide_header(file.name, records, dialect);
  }
  const bool has_header = options.wide ? !records.empty() : choose_fields(file.name, records, options, shape, dialect);
  if (!options.wide && !records.empty() && dialect.width > dialect.fields.size()) {
    head.account.fields_ignored = dialect.width - dialect.fields.size();
    head.account.first_fields = records[0]->fields.numbered();
  }
  if (has_header) {
    count_down_to(*records[0], sample, head.account);
    for (const std::uint32_t field : options.wide ? std::vector<std::uint32_t>() : dialect.fields)
      head.names.emplace_back(records[0]->field(field));
    head.data_start = records[0]->end;
    records.erase(records.begin());
  }
  dialect.decimal = options.decimal ? *options.decimal : choose_decimal(file.name, records, dialect, shape);
  std::erase_if(records, [](const SampleLine* line) { return line->is_marked(); });
  dialect.integer_rows = !records.empty() && std::ranges::all_of(records, [&](const SampleLine* line) {
    return plain_integer<std::int64_t>(line->field(dialect.fields[0])).has_value();
  });
  head.account.separator = dialect.separator;
  return head;
}

}  // namespace trivet::detail
