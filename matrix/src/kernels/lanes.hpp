#pragma once

#include <array>
#include <cstdint>

#include "trivet/base/cpu.hpp"

#if defined(__x86_64__)
#include <immintrin.h>

namespace trivet::detail {

/// For each byte, the positions of its set bits.
inline constexpr auto set_bits = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) {
    for (std::uint8_t bit = 0, count = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) table[byte][count++] = bit;
    }
  }
  return table;
}();

/// Writes `base` plus the position of each set bit, and returns their end. It writes eight, surplus included, so that
/// no branch depends on each bit.
[[TRIVET_AVX2]] inline std::uint32_t* write_byte_avx2(std::uint64_t byte, std::uint32_t base, std::uint32_t* out) {
  const __m256i positions =
      _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(set_bits[byte].data())));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(out),
                      _mm256_add_epi32(_mm256_set1_epi32(static_cast<int>(base)), positions));
  return out + _mm_popcnt_u64(byte);
}

}  // namespace trivet::detail
#endif
