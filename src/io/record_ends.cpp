#include "io/record_ends.hpp"

#include <cstring>

#include "io/text.hpp"
#include "trivet/base/parallel.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t usual_line = std::size_t{1} << 16;
constexpr std::size_t widest_window = usual_line + longest_quoted_lines;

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
    if (before == '\n' || separators.contains(before) || (before == '\t' && separators == " ")) return true;
    if (before != ' ' && before != '\t') return false;
  }
  return true;
}

/// The last start of a line in `window` that is proven to start a record. `reaches_start` says that nothing precedes
/// it.
std::size_t last_record_start(std::string_view window, bool reaches_start, char separator, bool quotes) {
  std::size_t at = window.rfind('\n') + 1;
  while (at > 0) {
    const std::size_t run = quotes ? last_odd_run(window.substr(0, at)) : npos;
    if (run == npos) return reaches_start || !quotes || at > longest_quoted_lines ? at : npos;
    if (!starts_field(window, run, {&separator, 1})) return at;
    at = window.substr(0, run).rfind('\n') + 1;
  }
  return reaches_start ? 0 : npos;
}

/// A place from `begin` to `end` behind which there is no quote up to `end`.
std::uint64_t unquoted_from(const File& file, std::uint64_t begin, std::uint64_t end) {
  Buffer<char> piece(2 * usual_line);
  for (std::size_t size = 0; end > begin; end -= size) {
    size = std::min<std::uint64_t>(end - begin, piece.size());
    if (std::string_view(piece.data(), file.read_at(end - size, piece.data(), size)).contains('"')) break;
  }
  return end;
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

// The lines just before a cut mostly settle it, or else that no quote is near. All threads search for that.
std::vector<Split> cut_between_records(const InputFile& file, Head& head, std::size_t bytes, std::size_t least) {
  const std::vector<Split> cuts = cut_into_splits(file, head.data_start, bytes, least);
  const File opened = file.open();
  const auto back_from = [](std::uint64_t place, std::uint64_t most, std::uint64_t floor) {
    return place - std::min(most, place - floor);
  };
  std::vector<std::uint64_t> unquoted(cuts.size());
  parallel_for(head.dialect.quotes ? cuts.size() - 1 : 0, [&](std::size_t i) {
    const std::uint64_t floor = back_from(cuts[i].begin, usual_line, head.data_start);
    unquoted[i + 1] = unquoted_from(opened, back_from(cuts[i + 1].begin, widest_window, floor), cuts[i + 1].begin);
  });
  std::vector<Split> splits = {cuts[0]};
  Buffer<char> window;
  for (std::size_t i = 1; i < cuts.size(); ++i) {
    Split& last = splits.back();
    const auto start_within = [&](std::size_t most, bool quotes) {
      const std::uint64_t from = back_from(cuts[i].begin, most, last.begin);
      window.resize(cuts[i].begin - from);
      window.resize(opened.read_at(from, window.data(), window.size()));
      if (file.line_end != '\n') std::ranges::replace(window, file.line_end, '\n');
      const std::size_t start =
          last_record_start({window.data(), window.size()}, from == last.begin, head.dialect.separator, quotes);
      return start == npos ? last.begin : from + start;
    };
    std::uint64_t start = start_within(usual_line, unquoted[i] > back_from(cuts[i].begin, widest_window, last.begin));
    if (start == last.begin && head.dialect.quotes) start = start_within(widest_window, true);
    if (start == last.begin) {
      head.spans_lines = true;
      last.end = cuts[i].end;
    } else {
      last.end = start;
      splits.push_back({start, start, cuts[i].end});
    }
  }
  return splits;
}

}  // namespace trivet::detail
