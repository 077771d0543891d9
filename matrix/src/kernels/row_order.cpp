#include "trivet/kernels/row_order.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/radix_sort.hpp"
#include "kernels/lanes.hpp"

namespace trivet::detail {
namespace {

/// Calls `take_group` with each group of 64 items that may have one set. `take_bits` reads and clears 64 marks.
template <class TakeBits, class TakeGroup>
[[gnu::always_inline]] inline void for_each_group(Marks& marks, std::uint32_t low, std::uint32_t high,
                                                  bool groups_are_set, const TakeBits& take_bits,
                                                  const TakeGroup& take_group) {
  const std::uint32_t first = low >> Marks::group_bits;
  const std::uint32_t last = high >> Marks::group_bits;
  if (!groups_are_set) {
    for (std::uint32_t group = first; group <= last; ++group) take_group(group);
    return;
  }
  for (std::uint32_t base = first & ~63U; base <= last; base += 64) {
    for (std::uint64_t bits = take_bits(&marks.groups[base]); bits != 0; bits &= bits - 1) {
      take_group(base + static_cast<std::uint32_t>(std::countr_zero(bits)));
    }
  }
}

std::uint64_t take_bits_portable(Mark* marks) {
  std::uint64_t bits = 0;
  for (std::size_t byte = 0; byte < 64; byte += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, marks + byte, sizeof word);
    bits |= ((word & 0x0101010101010101) * 0x0102040810204080 >> 56) << byte;  // gathers the low bit of each byte
  }
  std::fill_n(marks, 64, Mark::clear);
  return bits;
}

#if defined(__x86_64__)

// A bitonic network in which every comparator ascends. Registers past the end then hold infinities that never move,
// so the network for any number of registers is the next larger one with their comparators left out.

template <int Upper>
[[TRIVET_AVX2]] __m256i exchange(__m256i keys, __m256i partners) {
  return _mm256_blend_epi32(_mm256_min_epu32(keys, partners), _mm256_max_epu32(keys, partners), Upper);
}
[[TRIVET_AVX2]] __m256i reverse(__m256i keys) {
  return _mm256_permutevar8x32_epi32(keys, _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0));
}
[[TRIVET_AVX2]] __m256i order_pairs(__m256i keys) { return exchange<0xaa>(keys, _mm256_shuffle_epi32(keys, 0xb1)); }
[[TRIVET_AVX2]] __m256i finish_fours(__m256i keys) {
  return order_pairs(exchange<0xcc>(keys, _mm256_shuffle_epi32(keys, 0x4e)));
}
[[TRIVET_AVX2]] __m256i finish_eight(__m256i keys) {
  return finish_fours(exchange<0xf0>(keys, _mm256_permute4x64_epi64(keys, 0x4e)));
}
[[TRIVET_AVX2]] __m256i sort_eight(__m256i keys) {
  keys = order_pairs(keys);
  keys = order_pairs(exchange<0xcc>(keys, _mm256_shuffle_epi32(keys, 0x1b)));
  return finish_fours(exchange<0xf0>(keys, reverse(keys)));
}

/// Sorts `Count` registers, as the front of a network for `Width`.
template <std::size_t Count, std::size_t Width = std::bit_ceil(Count)>
[[TRIVET_AVX2]] void sort_registers(__m256i* keys) {
  if constexpr (Count == 1) {
    keys[0] = sort_eight(keys[0]);
  } else {
    constexpr std::size_t half = Width / 2;
    sort_registers<half>(keys);
    sort_registers<Count - half>(keys + half);
#pragma GCC unroll 16
    for (std::size_t upper = half; upper < Count; ++upper) {
      const __m256i lower = keys[Width - 1 - upper];
      keys[Width - 1 - upper] = _mm256_min_epu32(lower, reverse(keys[upper]));
      keys[upper] = _mm256_max_epu32(reverse(lower), keys[upper]);
    }
#pragma GCC unroll 4
    for (std::size_t gap = half / 2; gap > 0; gap /= 2) {
#pragma GCC unroll 16
      for (std::size_t i = 0; i < Count; ++i) {
        if ((i & gap) == 0) continue;
        const __m256i lower = keys[i - gap];
        keys[i - gap] = _mm256_min_epu32(lower, keys[i]);
        keys[i] = _mm256_max_epu32(lower, keys[i]);
      }
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < Count; ++i) keys[i] = finish_eight(keys[i]);
  }
}

template <std::size_t Count>
[[TRIVET_AVX2, gnu::flatten]] void sort_short_avx2(std::uint32_t* keys, std::size_t count) {
  __m256i registers[Count];  // NOLINT(*-avoid-c-arrays): std::array drops the attributes of a vector type
  auto* const memory = reinterpret_cast<__m256i*>(keys);
#pragma GCC unroll 16
  for (std::size_t i = 0; i < Count; ++i) registers[i] = _mm256_loadu_si256(memory + i);
  const __m256i last_used = _mm256_set1_epi32(static_cast<int>((count - 1) % 8));
  registers[Count - 1] |= _mm256_cmpgt_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), last_used);
  sort_registers<Count>(registers);
#pragma GCC unroll 16
  for (std::size_t i = 0; i < Count; ++i) _mm256_storeu_si256(memory + i, registers[i]);
}

constexpr auto short_sorts = []<std::size_t... I>(std::index_sequence<I...>) {
  return std::array{&sort_short_avx2<I + 1>...};
}(std::make_index_sequence<longest_short_sort / 8>{});

[[TRIVET_AVX2]] std::uint64_t take_bits_avx2(Mark* marks) {
  auto* const memory = reinterpret_cast<__m256i*>(marks);
  const auto low = static_cast<std::uint32_t>(_mm256_movemask_epi8(_mm256_loadu_si256(memory)));
  const auto high = static_cast<std::uint32_t>(_mm256_movemask_epi8(_mm256_loadu_si256(memory + 1)));
  _mm256_storeu_si256(memory, _mm256_setzero_si256());
  _mm256_storeu_si256(memory + 1, _mm256_setzero_si256());
  return low | std::uint64_t{high} << 32;
}

/// As `write_byte_avx2`, for 64 bits.
[[TRIVET_AVX2]] std::uint32_t* write_bits_avx2(std::uint64_t bits, std::uint32_t base, std::uint32_t* out) {
  const auto count = _mm_popcnt_u64(bits);
  if (count == 0) return out;
  if (count <= 4) {
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i, bits = _blsr_u64(bits)) out[i] = base + static_cast<std::uint32_t>(_tzcnt_u64(bits));
    return out + count;
  }
#pragma GCC unroll 8
  for (std::uint32_t bit = 0; bit < 64; bit += 8) out = write_byte_avx2(bits >> bit & 0xff, base + bit, out);
  return out;
}

/// For each mask of four words, the permutation of their halves that moves the set ones to the front.
alignas(32) constexpr auto word_packing = [] {
  std::array<std::array<std::uint32_t, 8>, 16> table{};
  for (std::size_t mask = 0; mask < table.size(); ++mask) {
    for (std::uint32_t half = 0; half < 8; ++half) table[mask][half] = 2 * set_bits[mask][half / 2] + half % 2;
  }
  return table;
}();

/// Packs those of four sums that are not zero to `out`, clears them, and returns their mask.
template <class V>
[[TRIVET_AVX2]] unsigned take_four(V* sums, V zero, V* out) {
  const __m256i zeros = _mm256_set1_epi64x(std::bit_cast<std::int64_t>(zero));
  const __m256i four = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(sums));
  const __m256d absent = std::floating_point<V>
                             ? _mm256_cmp_pd(_mm256_castsi256_pd(four), _mm256_castsi256_pd(zeros), _CMP_EQ_OQ)
                             : _mm256_castsi256_pd(_mm256_cmpeq_epi64(four, zeros));
  const auto mask = static_cast<unsigned>(_mm256_movemask_pd(absent)) ^ 15U;
  const __m256i packing = _mm256_load_si256(reinterpret_cast<const __m256i*>(word_packing[mask].data()));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(out), _mm256_permutevar8x32_epi32(four, packing));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(sums), zeros);
  return mask;
}

#endif

}  // namespace

#if defined(__x86_64__)
template <class V>
std::size_t take_sums_avx2(V* sums, std::span<const std::uint32_t> octets, V zero, std::uint32_t* ids, V* values) {
  return call_with_avx2([=] {
    std::size_t count = 0;
    for (const std::uint32_t octet : octets) {
      V* const eight = sums + std::size_t{8} * octet;
      const unsigned low = take_four(eight, zero, values + count);
      const unsigned high = take_four(eight + 4, zero, values + count + std::popcount(low));
      count = static_cast<std::size_t>(write_byte_avx2(low | high << 4, 8 * octet, ids + count) - ids);
    }
    return count;
  });
}

template std::size_t take_sums_avx2(double*, std::span<const std::uint32_t>, double, std::uint32_t*, double*);
template std::size_t take_sums_avx2(std::int64_t*, std::span<const std::uint32_t>, std::int64_t, std::uint32_t*,
                                    std::int64_t*);
#endif

void sort_short(std::uint32_t* keys, std::size_t count) {
#if defined(__x86_64__)
  if (use_avx2() && count > 0) {
    short_sorts[(count - 1) / 8](keys, count);
    return;
  }
#endif
  std::sort(keys, keys + count);
}

std::span<std::uint64_t> sort_long(std::span<std::uint64_t> keys, std::span<std::uint64_t> spare) {
  return radix_sort(keys, spare, [](std::uint64_t key) { return key >> 32; });
}

std::size_t Marks::take(std::uint32_t low, std::uint32_t high, bool groups_are_set, std::uint32_t* out) {
#if defined(__x86_64__)
  if (use_avx2()) {
    return call_with_avx2([=, this, marks = items.data()] {
      std::uint32_t* next = out;
      for_each_group(
          *this, low, high, groups_are_set, [](Mark* some) { return take_bits_avx2(some); },
          [&](std::uint32_t group) {
            next = write_bits_avx2(take_bits_avx2(marks + (group << group_bits)), group << group_bits, next);
          });
      return static_cast<std::size_t>(next - out);
    });
  }
#endif
  std::size_t count = 0;
  for_each_group(*this, low, high, groups_are_set, take_bits_portable, [&](std::uint32_t group) {
    for (std::uint64_t bits = take_bits_portable(&items[group << group_bits]); bits != 0; bits &= bits - 1) {
      out[count++] = (group << group_bits) + static_cast<std::uint32_t>(std::countr_zero(bits));
    }
  });
  return count;
}

}  // namespace trivet::detail
