#include "trivet/io/words.hpp"

#include <utf8proc.h>

#include <array>
#include <string>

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

}  // namespace

void for_each_word(std::string_view text, detail::FunctionRef<void(std::string_view)> use) {
  std::string word;
  const auto end_word = [&] {
    if (!word.empty()) use(word);
    word.clear();
  };
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  for (utf8proc_ssize_t at = 0, length = 1; at < std::ssize(text); at += std::max<utf8proc_ssize_t>(length, 1)) {
    if (bytes[at] < ascii_forms.size()) {
      length = 1;
      const char form = ascii_forms[bytes[at]];
      if (form == space) {
        end_word();
      } else if (form != dropped) {
        word += form;
      }
      continue;
    }
    utf8proc_int32_t point = 0;
    length = utf8proc_iterate(bytes + at, std::ssize(text) - at, &point);
    if (length < 0) {
      word += static_cast<char>(bytes[at]);
      continue;
    }
    const utf8proc_category_t kind = utf8proc_category(point);
    if (kind >= UTF8PROC_CATEGORY_ZS && kind <= UTF8PROC_CATEGORY_ZP) {
      end_word();
    } else if (kind < UTF8PROC_CATEGORY_PC || kind > UTF8PROC_CATEGORY_PO) {
      std::array<utf8proc_uint8_t, 4> lower{};
      word.append(lower.data(), lower.data() + utf8proc_encode_char(utf8proc_tolower(point), lower.data()));
    }
  }
  end_word();
}

}  // namespace trivet
