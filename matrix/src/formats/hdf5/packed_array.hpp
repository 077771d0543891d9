#pragma once

#include <unistd.h>

#include <vector>

#include "base/file.hpp"
#include "formats/hdf5/filters.hpp"
#include "trivet/kernels/values.hpp"

namespace trivet::detail {

/// An array in chunks, with its filters applied. They are kept in memory, or in `spool` if that is open.
class PackedArray {
 public:
  PackedArray(std::uint64_t values, std::size_t value_bytes, bool compress, const File& spool)
      : count(values), value_bytes_(value_bytes), compress_(compress), spool_(spool) {}

  static constexpr std::uint64_t chunk_elements = 1 << 16;
  const std::uint64_t count;
  const std::uint64_t chunk = std::clamp<std::uint64_t>(count, 1, chunk_elements);

  /// `fill(first, size, out)` writes some of these values.
  void append(std::size_t values, FunctionRef<void(std::size_t, std::size_t, char*)> fill) {
    const std::size_t begin = taken_ % chunk;
    const std::size_t end = begin + values;
    taken_ += values;
    Buffer<char> unfinished = std::move(open_);
    std::vector<Buffer<char>> made(divide_up(end, chunk));
    parallel_for(made.size(), [&](std::size_t i) {
      const std::size_t from = i == 0 ? begin : 0;
      const std::size_t to = std::min<std::size_t>(chunk, end - i * chunk);
      Buffer<char> bytes = from > 0 ? std::move(unfinished) : Buffer<char>(chunk * value_bytes_);
      fill(i * chunk + from - begin, to - from, bytes.data() + from * value_bytes_);
      std::fill(bytes.data() + to * value_bytes_, bytes.end(), 0);
      if (to == chunk || taken_ == count) {
        made[i] = apply_filters({bytes.data(), bytes.size()}, value_bytes_, compress_);
      } else {
        open_ = std::move(bytes);
      }
    });
    for (Buffer<char>& bytes : made) {
      if (bytes.empty()) continue;
      const auto offset = static_cast<std::uint64_t>(spool_.is_open() ? ::lseek(spool_.descriptor(), 0, SEEK_CUR) : 0);
      if (spool_.is_open()) spool_.write({bytes.data(), bytes.size()});
      chunks_.push_back({offset, bytes.size(), spool_.is_open() ? Buffer<char>() : std::move(bytes)});
    }
  }

  template <class T>
  void append_indices(std::span<const T> indices, std::uint64_t shift) {
    const auto shifted = [shift](std::uint64_t index) { return index + shift; };
    if (!indices.empty())
      append(indices.size(), [&](std::size_t first, std::size_t size, void* out) {
        value_bytes_ == 4
            ? void(std::ranges::transform(indices.subspan(first, size), static_cast<std::uint32_t*>(out), shifted))
            : void(std::ranges::transform(indices.subspan(first, size), static_cast<std::uint64_t*>(out), shifted));
      });
  }
  void append_values(const Values& values) {
    if (values.count > 0)
      append(values.count, [&](std::size_t first, std::size_t size, char* out) {
        std::copy_n(values.as<char>() + first * value_bytes_, size * value_bytes_, out);
      });
  }

  void for_each_chunk(FunctionRef<void(const Buffer<char>&)> use) const {
    for (const Chunk& each : chunks_) {
      Buffer<char> spooled(spool_.is_open() ? each.size : 0);
      if (spool_.is_open()) spool_.read_at(each.offset, spooled.data(), each.size);
      use(spool_.is_open() ? spooled : each.bytes);
    }
  }

 private:
  struct Chunk {
    std::uint64_t offset, size;
    Buffer<char> bytes;
  };

  std::size_t value_bytes_;
  bool compress_;
  const File& spool_;
  std::uint64_t taken_ = 0;
  Buffer<char> open_;
  std::vector<Chunk> chunks_;
};

}  // namespace trivet::detail
