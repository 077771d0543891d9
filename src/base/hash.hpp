#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <string_view>

namespace trivet::detail {

/// The fixed hash behind bands, shuffle buckets and stored checksums: the same in every process and on every machine.
inline std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed = 0) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

/// Which of `parts` a key belongs to, by the top bits of its hash. Doubling `parts` cuts each part in two.
inline std::uint32_t part_of(std::string_view key, std::size_t parts) {
  return static_cast<std::uint32_t>((hash_bytes(key) >> 32) * parts >> 32);
}

}  // namespace trivet::detail
