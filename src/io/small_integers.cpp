// Eight bytes are loaded at once and shifted so that the last digit is on top. Neighbouring digits are then joined to
// pairs, fours and all eight, by three multiplications.

#include "io/small_integers.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <algorithm>
#include <cstring>

#include "trivet/base/cpu.hpp"

namespace trivet::detail {
namespace {

std::int64_t word_of(std::string_view text) {
  std::int64_t word = 0;
  std::memcpy(&word, text.data(), sizeof word);
  return word;
}

std::uint32_t parse_one(std::string_view text) {
  if (text.size() - 1 >= 8 || (text[0] == '0' && text.size() > 1)) return not_small_integer;
  std::uint64_t word = static_cast<std::uint64_t>(word_of(text) ^ 0x3030303030303030) << (64 - 8 * text.size());
  if (((word | (word + 0x7676767676767676)) & 0x8080808080808080) != 0) return not_small_integer;
  word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
  word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
  return static_cast<std::uint32_t>(word * 10000 + (word >> 32));
}

#if defined(__x86_64__)
[[TRIVET_AVX2]] void parse_four(const std::string_view* texts, std::uint32_t* out) {
  const auto size = [texts](int i) { return static_cast<std::int64_t>(texts[i].size()); };
  const __m256i sizes = _mm256_setr_epi64x(size(0), size(1), size(2), size(3));
  const __m256i words = _mm256_setr_epi64x(word_of(texts[0]), word_of(texts[1]), word_of(texts[2]), word_of(texts[3])) ^
                        _mm256_set1_epi8('0');
  const __m256i none = _mm256_setzero_si256();
  const __m256i one = _mm256_set1_epi64x(1);
  const __m256i digits = _mm256_sllv_epi64(words, _mm256_set1_epi64x(64) - _mm256_slli_epi64(sizes, 3));
  const __m256i leading_zero =
      _mm256_cmpeq_epi64(words & _mm256_set1_epi64x(0xff), none) & _mm256_cmpgt_epi64(sizes, one);
  const __m256i faults =
      _mm256_subs_epu8(digits, _mm256_set1_epi8(9)) | _mm256_srli_epi64(sizes - one, 3) | leading_zero;

  const __m256i fours =
      _mm256_madd_epi16(_mm256_maddubs_epi16(digits, _mm256_set1_epi16(0x010a)), _mm256_set1_epi32(0x00010064));
  const __m256i values = _mm256_mul_epu32(fours, _mm256_set1_epi64x(10000)) + _mm256_srli_epi64(fours, 32);
  const __m256i results = values | ~_mm256_cmpeq_epi64(faults, none);
  const __m256i packed = _mm256_permutevar8x32_epi32(results, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(out), _mm256_castsi256_si128(packed));
}

[[TRIVET_AVX2]] std::int64_t parse_sixteen(std::string_view text) {
  const bool is_negative = text[0] == '-';
  const std::size_t size = text.size() - (is_negative ? 1 : 0);
  const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text.data() + (is_negative ? 1 : 0)));
  const __m128i places = _mm_add_epi8(_mm_setr_epi8(-16, -15, -14, -13, -12, -11, -10, -9, -8, -7, -6, -5, -4, -3, -2, -1),
                                      _mm_set1_epi8(static_cast<char>(size)));  // a negative one gives 0
  const __m128i digits = _mm_shuffle_epi8(bytes ^ _mm_set1_epi8('0'), places);
  const __m128i faults = _mm_subs_epu8(digits, _mm_set1_epi8(9));
  const __m128i fours = _mm_madd_epi16(_mm_maddubs_epi16(digits, _mm_set1_epi16(0x010a)), _mm_set1_epi32(0x00010064));
  const std::int64_t eights = _mm_cvtsi128_si64(_mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(0x00012710)));
  const std::int64_t value = (eights & 0xffffffff) * 100000000 + (eights >> 32);
  if (size - 1 >= 16 || _mm_testz_si128(faults, faults) == 0 || (is_negative && value == 0)) return not_short_integer;
  return is_negative ? -value : value;
}
#endif

}  // namespace

void parse_short_integers(std::span<const std::string_view> texts, std::int64_t* out) {
#if defined(__x86_64__)
  if (use_avx2()) return call_with_avx2([=] {
    for (std::size_t i = 0; i < texts.size(); ++i) out[i] = parse_sixteen(texts[i]);
  });
#endif
  std::fill_n(out, texts.size(), not_short_integer);
}

void parse_small_integers(std::span<const std::string_view> texts, std::uint32_t* out) {
  std::size_t done = 0;
#if defined(__x86_64__)
  if (use_avx2()) {
    done = texts.size() / 4 * 4;
    call_with_avx2([=] {
      for (std::size_t i = 0; i < done; i += 4) parse_four(&texts[i], out + i);
    });
  }
#endif
  for (; done < texts.size(); ++done) out[done] = parse_one(texts[done]);
}

}  // namespace trivet::detail
