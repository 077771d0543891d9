#include "io/split_line.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "io/text.hpp"

namespace trivet::detail {
namespace {

std::string_view without_doubled_quotes(std::string_view text) {
  char* const out = const_cast<char*>(text.data());
  std::size_t length = 0;
  for (std::size_t i = 0; i < text.size(); i += text[i] == '"' ? 2 : 1) out[length++] = text[i];
  return {out, length};
}

}  // namespace

std::size_t closing_quote(std::string_view text) {
  std::size_t at = text.find('"', 1);
  while (at != npos && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  return at;
}

bool is_spaced_comment(std::string_view line) {
  const std::size_t after = line.find_first_not_of(comment_marks);
  return after != 0 && after != npos && line[after] == ' ';
}

bool is_formula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  const std::size_t first = text.find_first_not_of(' ');
  return first != npos && std::string_view("=+-@\t\r\n").contains(text[first]) && !plain_integer<std::int64_t>(text);
}

bool Fields::split(std::string_view text, char separator, bool quotes, bool complete) {
  texts.clear();
  in_quotes.clear();
  stray_quote = false;
  line_breaks = 0;
  const bool by_runs = separator == ' ';
  const auto is_padding = [&](std::size_t i) { return text[i] == ' ' || (text[i] == '\t' && separator != '\t'); };
  const auto ends_line = [&](std::size_t i) {
    return i == text.size() || text[i] == '\n' || (text[i] == '\r' && text.substr(i).starts_with("\r\n"));
  };
  const auto ends_field = [&](std::size_t i) {
    return ends_line(i) || (by_runs ? is_padding(i) : text[i] == separator);
  };
  const auto skip_padding = [&](std::size_t i) {
    while (i < text.size() && is_padding(i)) ++i;
    return i;
  };
  texts.reserve(4);
  const auto add = [&](std::string_view field, bool is_quoted) {
    if (size() > most_fields) return;
    if (is_quoted) in_quotes.push_back(static_cast<std::uint32_t>(size()));
    texts.push_back(field);
  };

  for (std::size_t at = 0;; ++at) {
    const std::size_t begin = at = skip_padding(at);
    if (quotes && text.substr(begin).starts_with('"')) {
      const std::size_t close = closing_quote(text.substr(begin));
      if (close == npos && !complete && text.size() - begin <= longest_quoted_lines) return false;
      const std::string_view inside = close == npos ? "" : text.substr(begin + 1, close - 1);
      const auto breaks = static_cast<std::size_t>(std::ranges::count(inside, '\n'));
      const std::size_t behind = close == npos ? begin : by_runs ? begin + close + 1 : skip_padding(begin + close + 1);
      if (close != npos && ends_field(behind) && (breaks == 0 || close <= longest_quoted_lines)) {
        add(inside, true);
        line_breaks += breaks;
        at = behind;
      } else {
        stray_quote = true;
      }
    }
    if (at == begin && !(by_runs && ends_line(at))) {
      while (!ends_field(at)) ++at;
      std::size_t last = at;
      while (last > begin && is_padding(last - 1)) --last;
      add(last == begin ? std::string_view() : text.substr(begin, last - begin), false);
    }
    if (!ends_line(at)) continue;
    length = at;
    end = std::min(text.find('\n', at), text.size() - 1) + 1;
    return true;
  }
}

bool Fields::unescape(char separator) {
  bool guarded = false;
  for (const std::uint32_t field : in_quotes) {
    std::string_view& text = texts[field] = without_doubled_quotes(texts[field]);
    if (separator != ',' || !text.starts_with('\'') || !is_formula(text)) continue;
    text.remove_prefix(1);
    guarded = true;
  }
  return guarded;
}

std::size_t Fields::filled() const {
  return static_cast<std::size_t>(std::ranges::count_if(texts, [](auto text) { return text.data() != nullptr; }));
}

std::string Fields::numbered() const {
  constexpr std::size_t most_shown = 20;
  std::string shown;
  for (std::size_t i = 0; i < std::min(size(), most_shown); ++i)
    shown += fmt::format(" {}={}", i + 1, detail::in_quotes(texts[i]));
  return size() > most_shown ? shown + " ..." : shown;
}

}  // namespace trivet::detail
