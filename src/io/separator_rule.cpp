// The separator is a tab if most lines have one. Otherwise it is the comma, semicolon or pipe that gives most lines one
// width of two or more, the widest if several do, and then the one that gives it to all. Otherwise it is a run of
// spaces.

#include <fmt/core.h>

#include <map>

#include "io/sample.hpp"

namespace trivet::detail {
namespace {

struct Vote {
  char separator = ' ';
  std::size_t width = 1;  ///< the commonest width above 1; the earlier one on a tie
  std::size_t agree = 0;  ///< lines of that width
  std::size_t split = 0;  ///< lines of any width above 1
};

Vote count_widths(SampleLines lines, char separator) {
  std::map<std::size_t, std::size_t> widths;
  Vote vote{separator};
  for (SampleLine* line : lines) {
    if (line->fields.size() < 2) continue;
    ++vote.split;
    if (const std::size_t agree = ++widths[line->fields.size()]; agree > vote.agree) {
      vote.width = line->fields.size();
      vote.agree = agree;
    }
  }
  return vote;
}

Vote vote_on(SampleLines lines, char separator) {
  for (SampleLine* line : lines) line->fields.split(line->text, separator, false);
  return count_widths(lines, separator);
}

Vote elect(std::string_view file, SampleLines lines) {
  const auto most = [&](std::size_t count) { return 2 * count > lines.size(); };
  const auto ambiguous = [&](std::string_view first, std::string_view second) {
    return line_error(file, lines[0]->number,
                      fmt::format("the separator could be {} or {}\n  say which with --separator", first, second));
  };
  if (const Vote tab = vote_on(lines, '\t'); most(tab.split)) return tab;

  Vote best;
  char rival = 0;
  Vote ragged;  // most lines have it, but at no one width: the reader then names the first odd line
  for (const char separator : {',', ';', '|'}) {
    const Vote vote = vote_on(lines, separator);
    if (most(vote.split) && vote.split > ragged.split) ragged = vote;
    if (!most(vote.agree) || vote.width < best.width) continue;
    const bool ties = vote.width == best.width;
    if (ties && best.agree == lines.size() && vote.agree < best.agree) continue;
    rival = ties && (vote.agree < lines.size() || best.agree == lines.size()) ? best.separator : '\0';
    best = vote;
  }
  if (rival != 0) throw ambiguous(in_quotes({&rival, 1}), in_quotes({&best.separator, 1}));

  const Vote spaces = vote_on(lines, ' ');
  if (best.agree == 0) return most(spaces.agree) || ragged.split == 0 ? spaces : ragged;
  const auto valued = std::ranges::count_if(lines, [](const SampleLine* line) { return is_numeric(line->field(2)); });
  if (best.width == 2 && most(static_cast<std::size_t>(valued)))
    throw ambiguous(in_quotes({&best.separator, 1}), "spaces");
  return best;
}

}  // namespace

char elect_separator(std::string_view file, SampleLines lines) { return elect(file, lines).separator; }

std::uint32_t usual_width(SampleLines lines) { return static_cast<std::uint32_t>(count_widths(lines, ' ').width); }

}  // namespace trivet::detail
