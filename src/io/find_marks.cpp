#include "io/find_marks.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <array>

#include "trivet/base/cpu.hpp"

namespace trivet::detail {
namespace {

#if defined(__x86_64__)
[[TRIVET_AVX2]] std::uint64_t bits_of(__m256i low, __m256i high) {
  return static_cast<std::uint32_t>(_mm256_movemask_epi8(low)) |
         std::uint64_t{static_cast<std::uint32_t>(_mm256_movemask_epi8(high))} << 32;
}

[[TRIVET_AVX2]] __m256i equals(__m256i bytes, char byte) { return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte)); }

[[TRIVET_AVX2]] __m256i is_low(__m256i bytes) { return equals(_mm256_max_epu8(bytes, _mm256_set1_epi8('%')), '%'); }

[[TRIVET_AVX2]] MarkCount find_marks_avx2(std::span<const char> text, char separator, std::uint32_t* out) {
  MarkCount count;
  for (std::uint32_t at = 0; at < text.size(); at += 64) {
    const __m256i low = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(text.data() + at));
    const __m256i high = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(text.data() + at + 32));
    const std::uint64_t inside = text.size() - at >= 64 ? ~0ULL : (1ULL << (text.size() - at)) - 1;
    const std::uint64_t feeds = bits_of(equals(low, '\n'), equals(high, '\n')) & inside;
    std::uint64_t marks = feeds | (bits_of(equals(low, separator), equals(high, separator)) & inside);
    if ((bits_of(is_low(low), is_low(high)) & inside & ~marks) != 0) {
      count.plain = false;
      marks |= bits_of(equals(low, '\t') | equals(low, '"'), equals(high, '\t') | equals(high, '"')) & inside;
    }
    std::uint32_t* next = out + count.marks;
    count.marks += static_cast<std::size_t>(_mm_popcnt_u64(marks));
    count.lines += static_cast<std::size_t>(_mm_popcnt_u64(feeds));
    do {  // a dozen at a time, surplus included, so that the branch is predictable
#pragma GCC unroll 12
      for (int i = 0; i < 12; ++i) {
        *next++ = at + static_cast<std::uint32_t>(_tzcnt_u64(marks));
        marks = _blsr_u64(marks);
      }
    } while (marks != 0);
  }
  return count;
}
#endif

}  // namespace

MarkCount find_marks(std::span<const char> text, char separator, std::uint32_t* out) {
#if defined(__x86_64__)
  if (use_avx2()) return find_marks_avx2(text, separator, out);
#endif
  std::array<std::uint8_t, 256> is_mark{};
  for (const char mark : {separator, '\n', '\t', '"'}) is_mark[static_cast<unsigned char>(mark)] = 1;
  MarkCount count;
  for (std::uint32_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    out[count.marks] = at;
    count.marks += is_mark[static_cast<unsigned char>(c)];
    count.lines += static_cast<std::size_t>(c == '\n');
    count.plain &= static_cast<unsigned char>(c) > '%' || c == separator || c == '\n';
  }
  return count;
}

}  // namespace trivet::detail
