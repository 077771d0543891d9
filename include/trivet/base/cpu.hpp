#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace trivet::detail {

/// Whether kernels take their AVX2 path: the processor has it, and `TRIVET_PORTABLE` is not set.
[[nodiscard]] bool use_avx2();

#if defined(__x86_64__)
// FMA is left out on purpose: without it, both paths give the same bits.
#define TRIVET_AVX2 gnu::target("avx2,bmi,bmi2,popcnt,lzcnt")

template <class F>
[[TRIVET_AVX2, gnu::flatten]] auto call_with_avx2(const F& loop) {
  return loop();
}
#endif

/// Fetches the place `bytes` after `from`. It may lie outside the array, where a pointer must not be moved.
[[gnu::always_inline]] inline void prefetch(const void* from, std::size_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(from) + bytes));
}

/// Runs `loop`, compiled for the widest vectors that this processor has. A loop over values `V` that own memory gains
/// nothing from that, and is compiled once.
template <class V = int, class F>
auto vectorized(const F& loop) {
#if defined(__x86_64__)
  if constexpr (std::is_trivially_copyable_v<V>) {
    if (use_avx2()) return call_with_avx2(loop);
  }
#endif
  return loop();
}

}  // namespace trivet::detail
