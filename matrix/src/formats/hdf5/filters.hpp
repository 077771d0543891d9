#pragma once

#include <span>
#include <string_view>

#include "trivet/base/buffer.hpp"

// HDF5's filters on one chunk. The library runs them under its one lock, so Trivet runs them itself, on all threads.

namespace trivet::detail {

/// By their registered numbers.
enum Filter : std::uint16_t {
  deflate_filter = 1,
  shuffle_filter = 2,
  fletcher_filter = 3,
  lzf_filter = 32000,
  zstd_filter = 32015
};

[[nodiscard]] bool is_own_filter(int filter);

/// Shuffles and deflates if `compress`, and appends the Fletcher-32 checksum.
[[nodiscard]] Buffer<char> apply_filters(std::string_view chunk, std::size_t value_bytes, bool compress);

/// Undoes `filters`, last first, but for those whose bit in `skipped` is set. False unless that gives `size` bytes.
[[nodiscard]] bool undo_filters(Buffer<char>& chunk, std::span<const int> filters, std::uint32_t skipped,
                                std::size_t value_bytes, std::size_t size);

/// Of a filter that compresses. Returns the size of the result; 0 if the data is damaged, or does not fit.
[[nodiscard]] std::size_t decompress(int filter, std::string_view bytes, std::span<char> out);

}  // namespace trivet::detail
