#include "trivet/io/words.hpp"

#include <utf8proc.h>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <array>
#include <bit>
#include <cstdint>

#include "trivet/base/buffer.hpp"
#include "trivet/base/cpu.hpp"

#include "io/text.hpp"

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
  const auto [point, length] = detail::first_point(text);
  *out = text[0];
  if (point == 0) return {1, 1};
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

#if defined(__x86_64__)
[[TRIVET_AVX2]] __m256i within(__m256i bytes, char first, char last) {
  return _mm256_cmpgt_epi8(bytes, _mm256_set1_epi8(static_cast<char>(first - 1))) &
         _mm256_cmpgt_epi8(_mm256_set1_epi8(static_cast<char>(last + 1)), bytes);
}

/// The same, 32 bytes at a time; false unless the text is ASCII. `clean` needs room for 96 bytes more.
[[TRIVET_AVX2]] bool use_ascii_words(std::string_view text, char* clean,
                                     detail::FunctionRef<void(std::string_view)> use) {
  constexpr std::size_t step = sizeof(__m256i);
  const __m256i spaces = _mm256_set1_epi8(space);
  std::copy_n(text.data(), text.size(), clean);
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(clean + text.size()), spaces);
  std::size_t size = 0;
  for (std::size_t at = 0; at < text.size(); at += step) {
    const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(clean + at));
    if (_mm256_movemask_epi8(bytes) != 0) return false;
    const __m256i lower = bytes | spaces;
    const __m256i is_kept = within(lower, 'a', 'z') | within(bytes, '0', '9');
    const __m256i is_space = within(bytes, '\t', '\r') | _mm256_cmpeq_epi8(bytes, spaces);
    const __m256i forms = _mm256_blendv_epi8(lower, spaces, is_space);
    const __m256i stays = is_kept | is_space;
    if (_mm256_movemask_epi8(stays) == -1) {
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(clean + size), forms);
      size += step;
      continue;
    }
    for (int lane = 0; lane < 4; ++lane) {
      const std::uint64_t packed = _pext_u64(forms[lane], stays[lane]);
      std::memcpy(clean + size, &packed, sizeof packed);
      size += static_cast<std::size_t>(std::popcount(static_cast<std::uint64_t>(stays[lane]))) / 8;
    }
  }
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(clean + size), spaces);
  for (std::size_t at = 0, begin = 0; begin < size; at += step) {
    const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(clean + at));
    const auto gaps = static_cast<std::uint32_t>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, spaces)));
    const std::uint32_t behind_gaps = gaps << 1 | (begin == at ? 1 : 0);
    for (std::uint32_t ends = gaps & ~behind_gaps; ends != 0; ends &= ends - 1) {
      const int end = std::countr_zero(ends);
      const std::uint32_t earlier = gaps & ((1U << end) - 1);
      const std::size_t first = earlier == 0 ? begin : at + static_cast<std::size_t>(std::bit_width(earlier));
      if (first < size) use({clean + first, at + static_cast<std::size_t>(end) - first});
    }
    if (gaps != 0) begin = at + static_cast<std::size_t>(std::bit_width(gaps));
  }
  return true;
}
#else
bool use_ascii_words(std::string_view, char*, detail::FunctionRef<void(std::string_view)>) { return false; }
#endif

}  // namespace

// Lower case takes at most half as many bytes more.
void for_each_word(std::string_view text, detail::FunctionRef<void(std::string_view)> use) {
  constexpr std::size_t usual = 512;
  if (text.size() < usual) {
    std::array<char, 2 * usual> clean;
    std::array<std::size_t, usual> ends;
    if (!detail::use_avx2() || !use_ascii_words(text, clean.data(), use))
      use_words(text, clean.data(), ends.data(), use);
    return;
  }
  detail::Buffer<char> clean(2 * text.size());
  if (detail::use_avx2() && use_ascii_words(text, clean.data(), use)) return;
  detail::Buffer<std::size_t> ends(text.size() + 1);
  use_words(text, clean.data(), ends.data(), use);
}

}  // namespace trivet
