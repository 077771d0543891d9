#include <fmt/format.h>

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

std::string describe_lines(const TextAccount& text, const TextOptions& options) {
  std::vector<std::string> parts = {
      fmt::format("{}, split at {}", counted(text.lines, "line"), separator_name(text.separator))};
  for (const std::string& title : text.titles) parts.push_back("title " + shown(title));
  if (text.header) {
    parts.push_back("header " + shown(*text.header));
  } else if (!options.header && text.records > 0) {
    parts.emplace_back("no header (--header says otherwise)");
  }
  if (text.comments > 0) parts.push_back(counted(text.comments, "comment"));
  if (text.blank > 0) parts.push_back(counted(text.blank, "blank line"));
  if (text.marked > 0) parts.push_back(counted(text.marked, "key starts", "keys start") + " with # or %");
  if (text.fields_ignored > 0) parts.push_back(counted(text.fields_ignored, "field") + " ignored");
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
  return fmt::format("{}: {}\n  {}\n", account.file,
                     account.text ? describe_lines(*account.text, options.text) : "native file", cells);
}

}  // namespace trivet::cli
