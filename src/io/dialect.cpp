#include "io/dialect.hpp"

#include <fmt/core.h>

#include "io/text.hpp"

namespace trivet::detail {

std::string too_many_fields() {
  return fmt::format("this line has more than {} fields\n  list the entries one a line", most_fields);
}

Error line_error(std::string_view file, std::uint64_t line, std::string_view message) {
  return Error{fmt::format("{}:{}: {}", file, line, message)};
}

std::string may_be_total(std::string_view what) {
  return fmt::format("{} may be the total of the others\n  say --totals drop or --totals keep", what);
}

bool is_plain_comment(std::string_view line, const std::optional<std::string>& marks) {
  if (line.empty()) return false;
  return marks ? marks->contains(line.front())
               : is_spaced_comment(line) || line.find_first_not_of(comment_marks) == npos;
}

std::optional<LineKind> Dialect::classify(std::string_view text, bool complete, Fields& out) const {
  const bool marked = !text.empty() && (comment ? std::string_view(*comment) : comment_marks).contains(text.front());
  const auto as_comment = [&] {  // it is one line, whatever quotes it has
    out.split(text.substr(0, text.find('\n') + 1), separator, false);
    return LineKind::comment;
  };
  if (marked && is_plain_comment(text.substr(0, text.find_first_of("\r\n")), comment)) return as_comment();
  if (!out.split(text, separator, quotes, complete)) return std::nullopt;
  if (out.filled() == 0) return LineKind::blank;
  while (width > 0 && out.size() > width && out.texts.back().data() == nullptr) out.texts.pop_back();
  return marked && width > 0 && out.size() != width ? as_comment() : LineKind::record;
}

}  // namespace trivet::detail
