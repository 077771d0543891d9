#include <utf8proc.h>

#include <array>
#include <string>

#include "io/text.hpp"
#include "trivet/io/words.hpp"

namespace trivet {
namespace {

/// The lower case of each ASCII character that terms are made of, and 0 for the others.
constexpr auto term_forms = [] {
  std::array<char, 128> forms{};
  for (char c = '0'; c <= '9'; ++c) forms[c] = c;
  for (char c = 'a'; c <= 'z'; ++c) forms[c] = forms[c - 'a' + 'A'] = c;
  forms['_'] = '_';
  return forms;
}();

constexpr utf8proc_int32_t capital_dotted_i = 0x130;
constexpr utf8proc_int32_t capital_sigma = 0x3a3;
constexpr utf8proc_int32_t final_sigma = 0x3c2;

bool is_cased(utf8proc_int32_t point) {
  const utf8proc_category_t kind = utf8proc_category(point);
  return kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_LT;
}

/// What the rule for sigma looks past: marks, modifiers, and punctuation that may stand inside a word.
bool ignores_case(utf8proc_int32_t point) {
  const utf8proc_category_t kind = utf8proc_category(point);
  return kind == UTF8PROC_CATEGORY_MN || kind == UTF8PROC_CATEGORY_ME || kind == UTF8PROC_CATEGORY_CF ||
         kind == UTF8PROC_CATEGORY_LM || kind == UTF8PROC_CATEGORY_SK ||
         std::u32string_view(U"'.:\u00b7\u0387\u2018\u2019").contains(static_cast<char32_t>(point));
}

bool is_letter_or_number(utf8proc_int32_t point) {
  const utf8proc_category_t kind = utf8proc_category(point);
  return (kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_LO) ||
         (kind >= UTF8PROC_CATEGORY_ND && kind <= UTF8PROC_CATEGORY_NO);
}

using detail::first_point;

bool goes_on_with_cased(std::string_view rest) {
  for (;;) {
    const auto [point, length] = first_point(rest);
    if (!ignores_case(point)) return is_cased(point);
    rest.remove_prefix(length);
  }
}

}  // namespace

void for_each_term(std::string_view text, detail::FunctionRef<void(std::string_view)> use) {
  std::string term;
  std::size_t points = 0;
  const auto end_term = [&] {
    if (std::exchange(points, 0) >= 2) use(term);
    term.clear();
  };
  utf8proc_int32_t previous = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (const auto byte = static_cast<unsigned char>(text[at]); byte < term_forms.size()) {
      ++at;
      previous = byte;
      if (term_forms[byte] == 0) {
        end_term();
      } else {
        term += term_forms[byte];
        ++points;
      }
      continue;
    }
    const auto [point, length] = first_point(text.substr(at));
    at += length;
    // Unicode lowers two letters by rule: sigma at the end of a word, and the dotted I to an i and a combining mark.
    const bool is_final = point == capital_sigma && is_cased(previous) && !goes_on_with_cased(text.substr(at));
    previous = point;
    if (is_letter_or_number(point)) {
      std::array<utf8proc_uint8_t, 4> lower{};
      const utf8proc_ssize_t size =
          utf8proc_encode_char(is_final ? final_sigma : utf8proc_tolower(point), lower.data());
      term.append(lower.data(), lower.data() + size);
      ++points;
    }
    if (!is_letter_or_number(point) || point == capital_dotted_i) end_term();
  }
  end_term();
}

}  // namespace trivet
