#pragma once

#include <memory>

#include "base/file.hpp"
#include "trivet/base/buffer.hpp"

struct inflate_state;

namespace trivet::detail {

inline constexpr std::string_view gzip_magic = "\x1f\x8b";

/// Decompresses a gzip file of one or more members, checking each member's checksum.
class GzipReader {
 public:
  explicit GzipReader(const File& file);
  GzipReader(const GzipReader&) = delete;
  GzipReader& operator=(const GzipReader&) = delete;
  ~GzipReader();

  /// Returns fewer than `size` bytes only at the end. Throws `Error` if the file is damaged or cut short.
  std::size_t read(char* out, std::size_t size);

 private:
  const File& file_;
  std::uint64_t offset_ = 0;
  Buffer<char> input_;
  std::unique_ptr<inflate_state> state_;
};

/// `bytes` as one gzip member. Members that are written one after another form a valid file.
[[nodiscard]] Buffer<char> gzip_member(std::string_view bytes);

}  // namespace trivet::detail
