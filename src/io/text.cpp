#include "io/text.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <cctype>

namespace trivet::detail {
namespace {

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

}  // namespace

std::pair<std::int32_t, std::size_t> first_point(std::string_view text) {
  utf8proc_int32_t point = 0;
  const utf8proc_ssize_t length = utf8proc_iterate(bytes_of(text), std::ssize(text), &point);
  return length > 0 ? std::pair(point, static_cast<std::size_t>(length)) : std::pair(0, std::size_t{1});
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest_shown = 80;
  std::string shown = "\"";
  while (!text.empty() && shown.size() <= longest_shown) {
    const auto [point, length] = first_point(text);
    const bool plain = utf8proc_category(point) != UTF8PROC_CATEGORY_CC;
    const std::string_view bytes = text.substr(0, plain ? length : 1);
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
  // Of the bytes less one, so that NUL counts as high. Without a branch, the loop vectorizes.
  unsigned char highest = 0;
  for (const char c : text) highest = std::max(highest, static_cast<unsigned char>(c - 1));
  if (highest < 0x7f) return true;
  return !text.contains('\0') &&
         utf8proc_decompose(bytes_of(text), std::ssize(text), nullptr, 0, utf8proc_option_t{}) >= 0;
}

}  // namespace trivet::detail
