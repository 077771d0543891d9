#include "io/dialect.hpp"

#include <fmt/core.h>

#include <numeric>

#include "io/pieces.hpp"
#include "io/sample.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t sample_lines = 1000;
constexpr std::size_t sample_bytes = std::size_t{16} << 20;  // reached only by very long lines
constexpr auto npos = std::string_view::npos;

std::deque<SampleLine> read_sample(const InputFile& file) {
  constexpr std::size_t small_piece = std::size_t{1} << 14;
  std::deque<SampleLine> sample;
  PieceReader reader(file, {file.start, file.start}, small_piece);
  std::uint64_t number = 0;
  std::uint64_t offset = file.start;
  std::size_t bytes = 0;
  for (Piece piece; sample.size() < sample_lines && bytes < sample_bytes && reader.next(piece);) {
    for_each_line(piece.text, [&](std::span<char> line) {
      const std::string_view text(line.data(), line.size());
      ++number;
      offset += text.size() + (*(line.data() + line.size()) == '\r' ? 2 : 1);
      if (sample.size() == sample_lines || text.find_first_not_of(" \t") == npos) return;
      sample.push_back({number, offset, std::string(text)});
      bytes += text.size();
    });
  }
  return sample;
}

template <class Test>
std::vector<SampleLine*> select(std::deque<SampleLine>& sample, const Test& test) {
  std::vector<SampleLine*> lines;
  for (SampleLine& line : sample) {
    if (test(line)) lines.push_back(&line);
  }
  return lines;
}

bool is_plain_comment(std::string_view line, const std::optional<std::string>& marks) {
  if (line.empty()) return false;
  return marks ? marks->find(line.front()) != npos
               : is_spaced_comment(line) || line.find_first_not_of(comment_marks) == npos;
}

std::optional<std::uint32_t> position_of(std::string_view field) {
  const auto position = plain_integer<std::uint32_t>(field);
  if (position == 0U) throw UsageError("--fields counts from 1");
  return position ? std::optional(*position - 1) : std::nullopt;
}

std::uint32_t find_field(std::string_view file, const SampleLine& header, std::string_view name) {
  if (const auto position = position_of(name)) return *position;
  const auto& names = header.fields.texts;
  auto found = std::ranges::find(names, name);
  if (found == names.end())
    found = std::ranges::find_if(names, [&](auto text) { return equal_ignoring_case(text, name); });
  if (found != names.end()) return static_cast<std::uint32_t>(found - names.begin());
  throw line_error(file, header.number,
                   fmt::format("no field is named {}\n  give --fields names or positions of:{}", quoted(name),
                               header.fields.numbered()));
}

char choose_decimal(SampleLines records, const Dialect& dialect, RecordShape shape) {
  if (dialect.separator != ';' || dialect.fields.size() <= shape.keys) return '.';
  for (const SampleLine* line : records) {  // the first mark holds; the reader refuses a value with the other one
    const std::string_view value = line->field(dialect.fields.back());
    if (const std::size_t mark = value.find_first_of(".,"); mark != npos) return value[mark];
  }
  return '.';
}

/// Sets the fields to read, and returns whether `records` start with a header.
bool choose_fields(std::string_view file, SampleLines records, const TextOptions& options, RecordShape shape,
                   Dialect& dialect) {
  std::vector<std::uint32_t>& fields = dialect.fields;
  fields.resize(dialect.width > shape.keys ? shape.keys + 1 : shape.keys);
  std::iota(fields.begin(), fields.end(), 0);
  bool header = false;
  if (!records.empty()) {
    if (!options.fields.empty()) fields.clear();
    for (const std::string& name : options.fields) fields.push_back(find_field(file, *records[0], name));
    const auto value = fields.size() > shape.keys ? std::optional(fields.back()) : std::nullopt;
    const bool named = !std::ranges::all_of(options.fields, [](auto& name) { return position_of(name).has_value(); });
    if (named && options.header == false) throw UsageError("with --no-header, give --fields as positions from 1");
    const bool fits = !dialect.exact_width || records[0]->fields.size() == dialect.width;
    header = options.header
                 ? *options.header
                 : named || (fits && is_header(file, records, {fields.data(), shape.keys}, value, shape.reads_value));
  }
  if (!shape.reads_value) fields.resize(shape.keys);
  return header;
}

/// Fields at the end that no line fills, as when each ends with a separator, do not count toward the width.
void classify_sample(std::deque<SampleLine>& sample, RecordShape shape, Dialect& dialect) {
  for (bool narrower = true; narrower;) {
    for (SampleLine& line : sample) line.kind = dialect.classify(line.scratch = line.text, line.fields);
    std::size_t used = shape.keys;
    for (const SampleLine& line : sample) {
      for (std::size_t i = used; line.kind == LineKind::record && i < line.fields.size(); ++i) {
        if (line.fields.texts[i].data() != nullptr) used = i + 1;
      }
    }
    narrower = used < dialect.width;
    if (narrower) dialect.width = static_cast<std::uint32_t>(used);
  }
}

TextAccount account_down_to(const SampleLine& header, const std::deque<SampleLine>& sample) {
  TextAccount account{.lines = header.number, .header = header.text};
  for (auto line = sample.begin(); line->number < header.number; ++line) {
    if (line->kind == LineKind::comment) ++account.comments;
    if (line->kind == LineKind::record) account.titles.push_back(line->text);
  }
  account.blank = account.lines - account.comments - account.titles.size() - 1;
  return account;
}

}  // namespace

Error line_error(std::string_view file, std::uint64_t line, std::string_view message) {
  return Error{fmt::format("{}:{}: {}", file, line, message)};
}

LineKind Dialect::classify(std::span<char> line, Fields& out) const {
  const std::string_view text(line.data(), line.size());
  if (is_plain_comment(text, comment)) return LineKind::comment;
  const bool marked = !comment && !text.empty() && comment_marks.find(text.front()) != npos;
  out.split(line, separator, quotes);
  if (out.filled() == 0) return LineKind::blank;
  while (out.size() > width && out.texts.back().data() == nullptr) out.texts.pop_back();
  return marked && out.size() != width ? LineKind::comment : LineKind::record;
}

Head read_head(const InputFile& file, const TextOptions& options, RecordShape shape) {
  if (!options.fields.empty() && options.fields.size() != shape.keys && options.fields.size() != shape.keys + 1) {
    throw UsageError(shape.keys == 2 ? "--fields takes ROW,COL or ROW,COL,VALUE"
                                     : "the fields must be KEY or KEY,VALUE");
  }
  std::deque<SampleLine> sample = read_sample(file);
  if (!sample.empty() && equal_ignoring_case(sample[0].text.substr(0, 14), "%%MatrixMarket")) {
    throw line_error(file.name, 1,
                     "this is a Matrix Market file\n  save its entries as lines of row, column and value");
  }
  Head head{
      {.quotes = options.quotes, .comment = options.comment, .exact_width = options.fields.empty()}, file.start, {}};
  Dialect& dialect = head.dialect;

  const auto may_vote = [&](const SampleLine& line) { return !is_plain_comment(line.text, options.comment); };
  auto voters =
      select(sample, [&](const SampleLine& line) { return may_vote(line) && (options.comment || !line.is_marked()); });
  if (voters.empty()) voters = select(sample, may_vote);
  choose_separator(file.name, voters, options, dialect);
  classify_sample(sample, shape, dialect);

  // Lines that fill a single field are a title if a header follows. If none does, the reader refuses them.
  auto records = select(sample, [](const SampleLine& line) { return line.kind == LineKind::record; });
  const auto full =
      std::ranges::find_if(records, [&](const SampleLine* line) { return line->fields.filled() >= shape.keys; });
  if (full != records.end()) records.erase(records.begin(), full);
  if (choose_fields(file.name, records, options, shape, dialect)) {
    head.account = account_down_to(*records[0], sample);
    head.data_start = records[0]->end;
    records.erase(records.begin());
  }
  dialect.decimal = options.decimal.value_or(choose_decimal(records, dialect, shape));
  std::erase_if(records, [](const SampleLine* line) { return line->is_marked(); });
  dialect.integer_rows = !records.empty() && std::ranges::all_of(records, [&](const SampleLine* line) {
    return plain_integer<std::int64_t>(line->field(dialect.fields[0])).has_value();
  });
  head.account.separator = dialect.separator;
  head.account.fields_ignored = dialect.width - std::min<std::size_t>(dialect.width, dialect.fields.size());
  return head;
}

}  // namespace trivet::detail
