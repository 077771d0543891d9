#include "trivet/io/line_writer.hpp"

#include "io/signatures.hpp"
#include "io/split_line.hpp"
#include "trivet/base/error.hpp"

namespace trivet::detail {
namespace {

bool needs_quotes(std::string_view text, bool starts_line) {
  if (text.empty() || text.front() == ' ' || text.back() == ' ') return true;
  if (std::ranges::any_of(text, [](char c) { return c == '\t' || c == '\n' || c == '\r'; })) return true;

  if (text.front() == '"') {  // it is an ordinary character only if it closes before the field ends
    const std::size_t close = closing_quote(text);
    return close == std::string_view::npos || close + 1 == text.size();
  }
  return starts_line && (text.starts_with(byte_order_mark) || is_spaced_comment(text) || has_signature(text) ||
                         text == wide_corner || text.starts_with("sep="));
}

/// Any separator in it could win the vote, or split it in a spreadsheet of another country.
bool needs_quotes_in_csv(std::string_view text) {
  return text.find_first_of(",;|\"") != std::string_view::npos || std::ranges::count(text, ' ') > 1;
}

void require_bare(std::string_view text, char separator) {
  const auto is_an_end = [separator](char c) {
    return c == separator || (separator == '\t' && (c == '\n' || c == '\r'));
  };
  if (std::ranges::none_of(text, is_an_end)) return;
  throw Error(in_quotes(text) +
              (separator == '\t' ? " has a tab or a line end, which a field in Hadoop Streaming cannot hold"
                                 : " has a zero byte, which a named field or a folder cannot hold") +
              "\n  replace it first");
}

}  // namespace

const std::array<LineWriter::Start, 256> LineWriter::starts = [] {
  std::array<Start, 256> all{};
  for (const char c : std::string_view("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"))
    all[c] = first_bytes_of_signatures.contains(c) ? not_first : always;
  all['T'] = all['G'] = not_first;  // see `is_total_label`
  return all;
}();

void LineWriter::refuse_blank_line() {
  has_absent_ = false;
  const std::string_view text(out_.data(), out_.size());
  if (const std::size_t last = text.find_last_not_of(separator_); last == std::string_view::npos || text[last] == '\n')
    throw Error(
        "all fields of a record are absent, and a blank line would not read back\n  filter it out, or use "
        "write_binary");
}

void LineWriter::put_special_text(std::string_view text) {
  if (is_bare_) {
    require_bare(text, separator_);
    return put_unquoted(text);
  }
  const bool is_guarded = separator_ == ',' && is_formula(text);
  const bool has_separator = separator_ != '\t' && (needs_quotes_in_csv(text) || text.contains(separator_));
  const bool is_label = starts_line_ && separator_ != '\t' && is_total_label(text);
  if (is_guarded || has_separator || is_label || needs_quotes(text, starts_line_) ||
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
