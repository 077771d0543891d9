#include "trivet/io/line_writer.hpp"

#include <fmt/compile.h>

#include <cmath>

#include "io/split_line.hpp"

namespace trivet::detail {
namespace {

template <class T>
char* write_float(char* out, T value) {
  constexpr T exact_integers = 0x1p53;
  if (std::abs(value) < exact_integers) {
    const auto whole = static_cast<std::int64_t>(value);
    if (static_cast<T>(whole) == value) return write_number(out, whole);
  }
  return fmt::format_to(out, FMT_COMPILE("{}"), std::isnan(value) ? std::abs(value) : value);
}

bool needs_quotes(std::string_view text, bool starts_line) {
  if (text.empty() || text.front() == ' ' || text.back() == ' ') return true;
  if (std::ranges::any_of(text, [](char c) { return c == '\t' || c == '\n' || c == '\r'; })) return true;
  if (text.front() == '"') {  // it is an ordinary character only if it closes before the field ends
    const std::size_t close = closing_quote(text);
    return close == std::string_view::npos || close + 1 == text.size();
  }
  return starts_line && (text.starts_with(byte_order_mark) || is_spaced_comment(text));
}

}  // namespace

char* write_number(char* out, double value) { return write_float(out, value); }
char* write_number(char* out, float value) { return write_float(out, value); }
char* write_number(char* out, std::int64_t value) { return std::to_chars(out, out + longest_number, value).ptr; }
char* write_number(char* out, std::uint64_t value) { return std::to_chars(out, out + longest_number, value).ptr; }

void LineWriter::put_text(std::string_view text) {
  if (needs_quotes(text, starts_line_)) {
    out_.push_back('"');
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
