#include "io/sample.hpp"

#include "io/record_ends.hpp"
#include "io/text.hpp"

namespace trivet::detail {
namespace {

constexpr std::string_view any_separator = "\t,;| ";
constexpr std::size_t most_sample_bytes = std::size_t{16} << 20;  // reached only by very long lines

bool is_blank(std::string_view line) { return line.find_first_not_of(" \t\r\n") == npos; }

/// The line at the start of `text`, with `x` for each quoted field. `end` is set behind it.
std::string without_quoted(std::string_view text, std::size_t& end) {
  std::string line;
  for (end = 0; text[end] != '\n'; ++end) {
    const bool opens = text[end] == '"' && (end == 0 || any_separator.contains(text[end - 1]));
    const std::size_t close = opens ? closing_quote(text.substr(end)) : npos;
    const bool closes = close != npos && std::string_view("\t,;| \r\n").contains(text[end + close + 1]);
    line += closes ? 'x' : text[end];
    if (closes) end += close;
  }
  ++end;
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

/// `cut(rest, line)` fills in the line at the start of `rest` and returns its length, or 0 to stop.
template <class Cut>
std::vector<SampleLine> cut_lines(const Sample& sample, const Cut& cut) {
  std::vector<SampleLine> lines;  // it must not move them
  lines.reserve(std::min<std::size_t>(Sample::most_lines, std::ranges::count(sample.text, '\n') + 1));
  std::uint64_t number = sample.lines_before + 1;
  for (std::size_t at = 0; at < sample.text.size() && lines.size() < Sample::most_lines;) {
    const std::string_view rest = std::string_view(sample.text).substr(at);
    const std::size_t length = cut(rest, lines.emplace_back(SampleLine{number, 0, {}}));
    number += static_cast<std::uint64_t>(std::ranges::count(rest.substr(0, length), '\n'));
    lines.back().end = sample.offset + (at += length);
    if (is_blank(rest.substr(0, length))) lines.pop_back();
    if (length == 0) break;
  }
  return lines;
}

}  // namespace

Sample::Sample(const InputFile& file) : offset(file.start) {
  constexpr std::size_t small_piece = std::size_t{1} << 14;
  PieceReader reader(file, {file.start, file.start}, small_piece, [](std::string_view lines) { return lines.size(); });
  Piece piece;
  const auto read_more = [&] {
    is_all = !reader.next(piece);
    text.append(piece.text.begin(), piece.text.end());
  };
  for (std::size_t filled = 0; filled < most_lines && text.size() < most_sample_bytes && !is_all;) {
    read_more();
    for_each_line(piece.text, [&](std::span<char> line) { filled += is_blank({line.data(), line.size()}) ? 0 : 1; });
  }
  if (const std::size_t enough = text.size() + longest_quoted_lines;
      !is_all && may_end_in_quotes(text, any_separator)) {
    while (text.size() <= enough && !is_all) read_more();
  }
}

std::vector<SampleLine> Sample::lines(const Dialect& dialect) const {
  return cut_lines(*this, [&](std::string_view rest, SampleLine& line) -> std::size_t {
    const std::optional<LineKind> kind = dialect.classify(rest, is_all, line.fields);
    if (!kind) return 0;
    const std::size_t end = line.fields.end;
    line.text = rest.substr(0, line.fields.length);
    line.kind = *kind;
    if (!line.fields.in_quotes.empty()) {
      line.scratch = rest.substr(0, end);
      line.kind = dialect.classify(line.scratch, true, line.fields).value();
      line.fields.unescape(dialect.separator);
    }
    return end;
  });
}

std::vector<SampleLine> Sample::unquoted_lines(const TextOptions& options) const {
  return cut_lines(*this, [&](std::string_view rest, SampleLine& line) {
    std::size_t end = rest.find('\n') + 1;
    line.text = rest.substr(0, end - (rest.substr(0, end).ends_with("\r\n") ? 2 : 1));
    line.kind = is_plain_comment(line.text, options.comment) ? LineKind::comment : LineKind::record;
    if (line.kind == LineKind::record && options.quotes != Quotes::none && line.text.contains('"'))
      line.text = line.scratch = without_quoted(rest, end);
    return end;
  });
}

}  // namespace trivet::detail
