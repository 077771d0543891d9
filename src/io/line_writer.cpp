#include "trivet/io/line_writer.hpp"

#include "io/signatures.hpp"
#include "io/split_line.hpp"

namespace trivet::detail {
namespace {

bool needs_quotes(std::string_view text, bool starts_line) {
  if (text.empty() || text.front() == ' ' || text.back() == ' ') return true;
  if (std::ranges::any_of(text, [](char c) { return c == '\t' || c == '\n' || c == '\r'; })) return true;

  if (text.front() == '"') {  // it is an ordinary character only if it closes before the field ends
    const std::size_t close = closing_quote(text);
    return close == std::string_view::npos || close + 1 == text.size();
  }
  return starts_line &&
         (text.starts_with(byte_order_mark) || is_spaced_comment(text) || has_signature(text) || text == wide_corner);
}

/// Any separator in it could win the vote, or split it in a spreadsheet of another country.
bool needs_quotes_in_csv(std::string_view text) {
  return text.find_first_of(",;|\"") != std::string_view::npos || std::ranges::count(text, ' ') > 1;
}

}  // namespace

void LineWriter::put_text(std::string_view text) {
  const bool is_guarded = separator_ == ',' && is_formula(text);
  if (is_guarded || (separator_ == ',' && needs_quotes_in_csv(text)) || needs_quotes(text, starts_line_) ||
      (starts_line_ && quote_marks_ && text.find_first_of(comment_marks) == 0)) {
    out_.push_back('"');
    if (is_guarded) out_.push_back('\'');
    for (const char c : text) {
      if (c == '"') out_.push_back('"');
      out_.push_back(c);
    }
    out_.push_back('"');
  } else {
    out_.append(text.data(), text.size());
  }
  end_field();
}

}  // namespace trivet::detail
