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

/// The digits of two texts, each at the end of its half.
[[TRIVET_AVX2]] __m256i digits_of(std::string_view low, std::string_view high) {
  const auto bytes = [](std::string_view text) { return reinterpret_cast<const __m128i*>(text.data()); };
  const __m256i from_end =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(-16, -15, -14, -13, -12, -11, -10, -9, -8, -7, -6, -5, -4, -3, -2, -1));
  const __m256i sizes =
      _mm256_set_m128i(_mm_set1_epi8(static_cast<char>(high.size())), _mm_set1_epi8(static_cast<char>(low.size())));
  return _mm256_shuffle_epi8(_mm256_loadu2_m128i(bytes(high), bytes(low)) ^ _mm256_set1_epi8('0'),
                             _mm256_add_epi8(from_end, sizes));
}

[[TRIVET_AVX2]] __m256i parse_four_long(const std::string_view* given) {
  const auto sign = [given](int i) -> std::int64_t { return given[i][0] == '-' ? 1 : 0; };
  const auto bare = [&](int i) { return std::string_view(given[i].data() + sign(i), given[i].size() - sign(i)); };
  const auto size = [&](int i) { return static_cast<std::int64_t>(bare(i).size()); };
  const __m256i even = digits_of(bare(0), bare(2));
  const __m256i odd = digits_of(bare(1), bare(3));
  const __m256i tens = _mm256_set1_epi16(0x010a);
  const __m256i hundreds = _mm256_set1_epi32(0x00010064);
  const __m256i fours = _mm256_packus_epi32(_mm256_madd_epi16(_mm256_maddubs_epi16(even, tens), hundreds),
                                            _mm256_madd_epi16(_mm256_maddubs_epi16(odd, tens), hundreds));
  const __m256i eights = _mm256_madd_epi16(fours, _mm256_set1_epi32(0x00012710));
  const __m256i values = _mm256_mul_epu32(eights, _mm256_set1_epi64x(100000000)) + _mm256_srli_epi64(eights, 32);

  const __m256i none = _mm256_setzero_si256();
  const __m256i negative = none - _mm256_setr_epi64x(sign(0), sign(1), sign(2), sign(3));
  const __m256i largest = _mm256_max_epu8(_mm256_unpacklo_epi64(even, odd), _mm256_unpackhi_epi64(even, odd));
  const __m256i faults =
      _mm256_subs_epu8(largest, _mm256_set1_epi8(9)) | (negative & _mm256_cmpeq_epi64(values, none)) |
      _mm256_srli_epi64(_mm256_setr_epi64x(size(0), size(1), size(2), size(3)) - _mm256_set1_epi64x(1), 4);
  return _mm256_blendv_epi8(_mm256_set1_epi64x(not_short_integer), (values ^ negative) - negative,
                            _mm256_cmpeq_epi64(faults, none));
}

/// Eight before each store, since a processor may hold the next loads back until that is done.
[[TRIVET_AVX2, gnu::flatten]] void parse_eights(const std::string_view* texts, std::size_t count, std::int64_t* out) {
  for (std::size_t i = 0; i < count; i += 8) {
    const __m256i first = parse_four_long(texts + i);
    const __m256i second = parse_four_long(texts + i + 4);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + i), first);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + i + 4), second);
  }
}
#endif

}  // namespace

void parse_short_integers(std::span<const std::string_view> texts, std::int64_t* out) {
  std::size_t done = 0;
#if defined(__x86_64__)
  if (use_avx2()) parse_eights(texts.data(), done = texts.size() / 8 * 8, out);
#endif
  std::fill(out + done, out + texts.size(), not_short_integer);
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
