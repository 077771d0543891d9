#include "io/record_ends.hpp"

#include <cstring>

namespace trivet::detail {
namespace {

constexpr auto npos = std::string_view::npos;

/// Where the last run of an odd number of quotes starts.
std::size_t last_odd_run(std::string_view text) {
  while (const auto* const last = static_cast<const char*>(::memrchr(text.data(), '"', text.size()))) {
    const auto end = static_cast<std::size_t>(last - text.data()) + 1;
    const std::size_t begin = text.substr(0, end).find_last_not_of('"') + 1;
    if ((end - begin) % 2 == 1) return begin;
    text = text.substr(0, begin);
  }
  return npos;
}

bool starts_field(std::string_view text, std::size_t at, std::string_view separators) {
  for (; at > 0; --at) {
    const char before = text[at - 1];
    if (before == '\n' || separators.find(before) != npos || (before == '\t' && separators == " ")) return true;
    if (before != ' ' && before != '\t') return false;
  }
  return true;
}

/// The last start of a line in `window` that is proven to start a record. `reaches_start` says that nothing precedes
/// it.
std::size_t last_record_start(std::string_view window, bool reaches_start, const Dialect& dialect) {
  std::size_t at = window.rfind('\n') + 1;
  while (at > 0) {
    const std::size_t run = dialect.quotes ? last_odd_run(window.substr(0, at)) : npos;
    if (run == npos) return reaches_start || !dialect.quotes || at > longest_quoted_lines ? at : npos;
    if (!starts_field(window, run, {&dialect.separator, 1})) return at;
    at = window.substr(0, run).rfind('\n') + 1;
  }
  return reaches_start ? 0 : npos;
}

}  // namespace

bool may_end_in_quotes(std::string_view lines, std::string_view separators) {
  const std::size_t run = last_odd_run(lines);
  return run != npos && starts_field(lines, run, separators);
}

std::size_t end_of_records(std::string_view lines, const Dialect& dialect) {
  if (!dialect.quotes || !may_end_in_quotes(lines, {&dialect.separator, 1})) return lines.size();
  Fields fields;
  std::size_t end = 0;
  while (end < lines.size() && dialect.classify(lines.substr(end), false, fields)) end += fields.end;
  return end;
}

std::vector<Split> cut_between_records(const InputFile& file, Head& head, std::size_t bytes, std::size_t least) {
  constexpr std::size_t usual_line = std::size_t{1} << 16;
  const std::vector<Split> cuts = cut_into_splits(file, head.data_start, bytes, least);
  std::vector<Split> splits = {cuts[0]};
  const File opened = file.open();
  Buffer<char> window;
  for (const Split& cut : std::span(cuts).subspan(1)) {
    Split& last = splits.back();
    window.resize(std::min(cut.begin - last.begin, usual_line + (head.dialect.quotes ? longest_quoted_lines : 0)));
    const std::uint64_t from = cut.begin - window.size();
    window.resize(opened.read_at(from, window.data(), window.size()));
    if (file.line_end != '\n') std::ranges::replace(window, file.line_end, '\n');
    const std::size_t start = last_record_start({window.data(), window.size()}, from == last.begin, head.dialect);
    if (start == npos || from + start == last.begin) {
      head.spans_lines = true;
      last.end = cut.end;
    } else {
      last.end = from + start;
      splits.push_back({last.end, last.end, cut.end});
    }
  }
  return splits;
}

}  // namespace trivet::detail
