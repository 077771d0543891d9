#pragma once

#include <memory>
#include <span>

#include "base/file.hpp"
#include "trivet/base/buffer.hpp"

namespace trivet::detail {

enum class Compression : std::uint8_t { none, gzip, zstd };

/// The bytes of a file in order, after decompression. Any number of members or frames may follow each other, and each
/// one's checksum is checked.
class ByteStream {
 public:
  /// From `begin` to `end`, which count decompressed bytes. `file` must outlive it.
  [[nodiscard]] static std::unique_ptr<ByteStream> open(const File& file, Compression compression,
                                                        std::uint64_t begin = 0, std::uint64_t end = UINT64_MAX);
  virtual ~ByteStream() = default;

  /// Returns fewer than `size` bytes only at the end. Throws `Error` if the file is damaged or cut short.
  virtual std::size_t read(char* out, std::size_t size) = 0;
};

/// `bytes` as one gzip member or zstd frame. Those that are written one after another form a valid file.
[[nodiscard]] Buffer<char> compress(std::string_view bytes, Compression compression);

/// The zlib format, as HDF5 has it.
[[nodiscard]] Buffer<char> zlib_compress(std::string_view bytes);

// These return the size of the result; 0 if the data is damaged, or does not fit.

[[nodiscard]] std::size_t zlib_decompress(std::string_view bytes, std::span<char> out);
[[nodiscard]] std::size_t zstd_decompress(std::string_view bytes, std::span<char> out);

}  // namespace trivet::detail
