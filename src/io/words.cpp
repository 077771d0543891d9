#include "trivet/io/words.hpp"

#include <utf8proc.h>

#include <array>
#include <cstdint>

#include "trivet/base/buffer.hpp"

namespace trivet {
namespace {

constexpr char dropped = 0;
constexpr char space = ' ';

constexpr auto ascii_forms = [] {
  std::array<char, 128> forms{};
  for (char c = '0'; c <= '9'; ++c) forms[c] = c;
  for (char c = 'a'; c <= 'z'; ++c) forms[c] = forms[c - 'a' + 'A'] = c;
  for (const char c : std::string_view(" \t\n\v\f\r")) forms[c] = space;
  return forms;
}();

/// Writes the form of the first character of `text`, which is not ASCII. Returns the bytes read and written.
[[gnu::noinline]] std::pair<std::size_t, std::size_t> write_form(std::string_view text, char* out) {
  utf8proc_int32_t point = 0;
  const utf8proc_ssize_t length =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &point);
  *out = text[0];
  if (length < 0) return {1, 1};
  const utf8proc_category_t kind = utf8proc_category(point);
  *out = space;
  if (kind >= UTF8PROC_CATEGORY_ZS && kind <= UTF8PROC_CATEGORY_ZP) return {length, 1};
  if (kind >= UTF8PROC_CATEGORY_PC && kind <= UTF8PROC_CATEGORY_PO) return {length, 0};
  return {length, utf8proc_encode_char(utf8proc_tolower(point), reinterpret_cast<utf8proc_uint8_t*>(out))};
}

/// The whole text is cleaned first, with no branch on ASCII, and `ends` notes where each word stops.
void use_words(std::string_view text, char* clean, std::size_t* ends, detail::FunctionRef<void(std::string_view)> use) {
  std::size_t size = 0;
  std::size_t words = 0;
  for (std::size_t at = 0; at < text.size();) {
    ends[words] = size;
    if (const auto byte = static_cast<unsigned char>(text[at]); byte < ascii_forms.size()) [[likely]] {
      const char form = clean[size] = ascii_forms[byte];
      words += form == space ? 1 : 0;
      size += form == dropped ? 0 : 1;
      ++at;
    } else {
      const auto [read, written] = write_form(text.substr(at), clean + size);
      words += written == 1 && clean[size] == space ? 1 : 0;
      size += written;
      at += read;
    }
  }
  ends[words] = size;
  for (std::size_t word = 0, begin = 0; word <= words; begin = ends[word++] + 1) {
    if (ends[word] > begin) use({clean + begin, ends[word] - begin});
  }
}

}  // namespace

// Lower case takes at most half as many bytes more.
void for_each_word(std::string_view text, detail::FunctionRef<void(std::string_view)> use) {
  constexpr std::size_t usual = 512;
  if (text.size() < usual) {
    std::array<char, 2 * usual> clean;
    std::array<std::size_t, usual> ends;
    use_words(text, clean.data(), ends.data(), use);
    return;
  }
  detail::Buffer<char> clean(2 * text.size());
  detail::Buffer<std::size_t> ends(text.size() + 1);
  use_words(text, clean.data(), ends.data(), use);
}

}  // namespace trivet
