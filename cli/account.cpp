#include <fmt/format.h>

#include <ranges>

#include "request.hpp"
#include "trivet/io/shown.hpp"

namespace trivet::cli {
namespace {

std::string separator_name(char separator) {
  switch (separator) {
    case '\t': return "tabs";
    case ' ': return "spaces";
    case ',': return "commas";
    case ';': return "semicolons";
    default: return shown(std::string(1, separator));
  }
}

std::string describe_lines(const TextAccount& text, std::uint64_t headers, const TextOptions& options) {
  constexpr std::size_t most_titles = 5;
  std::vector<std::string> parts = {
      fmt::format("{}, split at {}", counted(text.lines, "line"), separator_name(text.separator))};
  for (const std::string& title : text.titles | std::views::take(most_titles)) parts.push_back("title " + shown(title));
  if (text.titles.size() > most_titles) parts.push_back(counted(text.titles.size() - most_titles, "more title"));
  if (text.header) {
    parts.push_back((headers > 1 ? counted(headers, "header") + " like " : "header ") + shown(*text.header));
  } else if (!options.header && text.records > 0) {
    parts.emplace_back("no header (--header says otherwise)");
  }
  if (text.comments > 0) parts.push_back(counted(text.comments, "comment"));
  if (text.totals > 0) parts.push_back(counted(text.totals, "total") + " dropped");
  if (text.blank > 0) parts.push_back(counted(text.blank, "blank line"));
  if (text.marked > 0) parts.push_back(counted(text.marked, "key starts", "keys start") + " with # or %");
  if (text.continued > 0) parts.push_back(counted(text.continued, "line break") + " inside quotes");
  if (text.guarded > 0)
    parts.push_back(counted(text.guarded, "line") + " with an apostrophe taken off a key that would run as a formula");
  if (text.fields_ignored > 0)
    parts.push_back(counted(text.fields_ignored, "field") + " ignored, of" + text.first_fields);
  return fmt::to_string(fmt::join(parts, "; "));
}

std::string fate_of_repeats(const ReadOptions& options, std::string_view semiring) {
  if (options.binary) return "counted once";
  switch (options.repeats) {
    case Repeats::min: return "kept at the least";
    case Repeats::max: return "kept at the greatest";
    case Repeats::first: return "kept at the first";
    case Repeats::last: return "kept at the last";
    default: break;
  }
  if (options.repeats == Repeats::plus && !semiring.starts_with("plus"))
    return fmt::format("combined by {}", semiring.substr(0, semiring.find('-')));
  return "summed (--binary counts a cell once)";
}

}  // namespace

std::string counted(std::uint64_t number, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", number,
                     number == 1    ? std::string(one)
                     : many.empty() ? fmt::format("{}s", one)
                                    : std::string(many));
}

std::string describe(const ReadAccount& account, const ReadOptions& options, std::string_view semiring) {
  std::string cells = account.entries == 0 ? "no entries" : counted(account.entries, "entry", "entries");
  cells += fmt::format(" in {} and {}", counted(account.rows, "row"), counted(account.cols, "column"));
  if (account.repeats > 0)
    cells += fmt::format("; {} {}", counted(account.repeats, "repeat"), fate_of_repeats(options, semiring));
  if (account.zeros > 0) cells += fmt::format("; {} dropped", counted(account.zeros, "zero"));
  if (account.merged_keys > 0)
    cells += fmt::format("; {} the key of an earlier row or column, and merged with it",
                         counted(account.merged_keys, "has", "have"));
  for (const std::string& key : account.missing_keys)
    cells += fmt::format("; {} is a key, though it looks like a missing value", shown(key));
  const std::string form = account.text ? describe_lines(*account.text, account.headers, options.text) : account.format;
  return fmt::format("{}: {}{}\n  {}\n", account.file,
                     account.files == 1 ? "" : counted(account.files, "file") + (form.empty() ? "" : "; "), form,
                     cells);
}

}  // namespace trivet::cli
