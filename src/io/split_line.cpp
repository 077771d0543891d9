#include "io/split_line.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <cctype>

namespace trivet::detail {
namespace {

constexpr auto npos = std::string_view::npos;

/// Undoes doubled quotes in place.
std::string_view unescape(std::span<char> text) {
  std::size_t length = 0;
  for (std::size_t i = 0; i < text.size(); i += text[i] == '"' ? 2 : 1) text[length++] = text[i];
  return {text.data(), length};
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

void Fields::split(std::span<char> line, char separator, bool quotes) {
  texts.clear();
  stray_quote = false;
  const std::string_view text(line.data(), line.size());
  const bool by_runs = separator == ' ';
  const auto is_padding = [&](std::size_t i) { return text[i] == ' ' || (text[i] == '\t' && separator != '\t'); };
  const auto ends_field = [&](std::size_t i) {
    return i == text.size() || (by_runs ? is_padding(i) : text[i] == separator);
  };
  const auto skip_padding = [&](std::size_t i) {
    while (i < text.size() && is_padding(i)) ++i;
    return i;
  };

  for (std::size_t end = 0; end <= text.size(); ++end) {
    const std::size_t begin = skip_padding(end);
    if (by_runs && begin == text.size()) break;
    if (quotes && text.substr(begin).starts_with('"')) {
      if (const std::size_t close = closing_quote(text.substr(begin)); close != npos) {
        end = by_runs ? begin + close + 1 : skip_padding(begin + close + 1);
        if (ends_field(end)) {
          texts.push_back(unescape(line.subspan(begin + 1, close - 1)));
          continue;
        }
      }
      stray_quote = true;
    }
    for (end = begin; !ends_field(end);) ++end;
    std::size_t last = end;
    while (last > begin && is_padding(last - 1)) --last;
    texts.push_back(last == begin ? std::string_view() : text.substr(begin, last - begin));
  }
}

std::size_t Fields::filled() const {
  return static_cast<std::size_t>(std::ranges::count_if(texts, [](auto text) { return text.data() != nullptr; }));
}

std::string Fields::numbered() const {
  constexpr std::size_t most_shown = 20;
  std::string shown;
  for (std::size_t i = 0; i < std::min(size(), most_shown); ++i)
    shown += fmt::format(" {}={}", i + 1, quoted(texts[i]));
  return size() > most_shown ? shown + " ..." : shown;
}

std::string quoted(std::string_view text) {
  constexpr std::size_t longest_shown = 80;
  std::string shown = "\"";
  while (!text.empty() && shown.size() <= longest_shown) {
    utf8proc_int32_t point = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &point);
    const bool plain = length > 0 && utf8proc_category(point) != UTF8PROC_CATEGORY_CC;
    const std::string_view bytes = text.substr(0, plain ? static_cast<std::size_t>(length) : 1);
    shown += plain           ? std::string(bytes)
             : bytes == "\t" ? "\\t"
                             : fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
    text.remove_prefix(bytes.size());
  }
  return shown + (text.empty() ? "\"" : "...\"");
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

bool is_text(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return static_cast<signed char>(c) > 0; })) return true;
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  return text.find('\0') == npos && utf8proc_decompose(bytes, std::ssize(text), nullptr, 0, utf8proc_option_t{}) >= 0;
}

}  // namespace trivet::detail
