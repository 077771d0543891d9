#include "formats/hdf5/filters.hpp"

#include <ranges>

extern "C" {
#include <lzf.h>
}

#include "io/compression.hpp"
#include "trivet/base/cpu.hpp"

namespace trivet::detail {
namespace {

std::string_view view_of(const Buffer<char>& bytes) { return {bytes.data(), bytes.size()}; }

/// Of big-endian 16-bit words. A sum is 0 only if all words are, and otherwise from 1 to 65535.
std::uint32_t fletcher32(std::string_view bytes) {
  constexpr std::size_t run = 256;  // words whose weighted sum fits in 32 bits
  const auto reduced = [](std::uint64_t sum) { return sum == 0 ? 0 : (sum - 1) % 65535 + 1; };
  const auto* const data = reinterpret_cast<const unsigned char*>(bytes.data());
  const std::size_t words = bytes.size() / 2;
  return vectorized([&] {
    std::uint64_t low = 0;
    std::uint64_t high = 0;
    for (std::size_t first = 0; first < words; first += run) {
      const auto count = static_cast<std::uint32_t>(std::min(run, words - first));
      const unsigned char* const some = data + 2 * first;
      std::uint32_t sum = 0;
      std::uint32_t weighted = 0;
      for (std::size_t i = 0; i < count; ++i) {
        const std::uint32_t word = some[2 * i] * 256U + some[2 * i + 1];
        sum += word;
        weighted += (count - static_cast<std::uint32_t>(i)) * word;
      }
      high = reduced(high + count * low + weighted);
      low = reduced(low + sum);
    }
    if (bytes.size() % 2 == 1) high = reduced(high + (low = reduced(low + std::uint64_t{data[2 * words]} * 256)));
    return static_cast<std::uint32_t>(high << 16 | low);
  });
}

template <std::size_t Size, bool Apart>
void move_bytes(const char* __restrict from, char* __restrict to, std::size_t count) {
  vectorized([=] {
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t byte = 0; byte < Size; ++byte)
        to[Apart ? byte * count + i : i * Size + byte] = from[Apart ? i * Size + byte : byte * count + i];
    }
  });
}

/// With `Apart`, the first bytes of all values come first, then their second bytes, and so on. Without, the reverse.
template <bool Apart>
Buffer<char> shuffled(std::string_view bytes, std::size_t value_bytes) {
  Buffer<char> out(bytes.size());
  const std::size_t count = value_bytes == 2 || value_bytes == 4 || value_bytes == 8 ? bytes.size() / value_bytes : 0;
  (value_bytes == 8   ? move_bytes<8, Apart>
   : value_bytes == 4 ? move_bytes<4, Apart>
                      : move_bytes<2, Apart>)(bytes.data(), out.data(), count);
  std::ranges::copy(bytes.substr(count * value_bytes), out.data() + count * value_bytes);
  return out;
}

}  // namespace

bool is_own_filter(int filter) {
  return (filter >= deflate_filter && filter <= fletcher_filter) || filter == lzf_filter || filter == zstd_filter;
}

std::size_t decompress(int filter, std::string_view bytes, std::span<char> out) {
  if (filter != lzf_filter) return filter == deflate_filter ? zlib_decompress(bytes, out) : zstd_decompress(bytes, out);
  return bytes.empty() ? 0
                       : lzf_decompress(bytes.data(), static_cast<unsigned>(bytes.size()), out.data(),
                                        static_cast<unsigned>(out.size()));
}

Buffer<char> apply_filters(std::string_view chunk, std::size_t value_bytes, bool compress) {
  const Buffer<char> packed = compress ? zlib_compress(view_of(shuffled<true>(chunk, value_bytes))) : Buffer<char>();
  const std::string_view bytes = compress ? view_of(packed) : chunk;
  const std::uint32_t checksum = fletcher32(bytes);
  Buffer<char> stored(bytes.size() + sizeof checksum);
  std::memcpy(std::copy_n(bytes.data(), bytes.size(), stored.data()), &checksum, sizeof checksum);
  return stored;
}

bool undo_filters(Buffer<char>& chunk, std::span<const int> filters, std::uint32_t skipped, std::size_t value_bytes,
                  std::size_t size) {
  for (std::size_t i = filters.size(); i-- > 0;) {
    if ((skipped >> i & 1) != 0) continue;
    if (filters[i] == shuffle_filter) {
      chunk = shuffled<false>(view_of(chunk), value_bytes);
    } else if (filters[i] == fletcher_filter) {
      std::uint32_t checksum = 0;
      if (chunk.size() < sizeof checksum) return false;
      std::memcpy(&checksum, chunk.end() - sizeof checksum, sizeof checksum);
      chunk.resize(chunk.size() - sizeof checksum);
      if (checksum != fletcher32(view_of(chunk))) return false;
    } else {
      Buffer<char> plain(size + i * (size / 16 + 64));  // an earlier filter may have made it larger
      plain.resize(decompress(filters[i], view_of(chunk), plain));
      chunk = std::move(plain);
    }
  }
  return chunk.size() == size;
}

}  // namespace trivet::detail
