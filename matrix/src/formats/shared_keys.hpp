#pragma once

#include <array>
#include <mutex>

#include "base/key_table.hpp"

namespace trivet::detail {

/// A table of keys that many threads add to. It is cut by hash into shards, each with its own lock and numbering.
class SharedKeys {
 public:
  static constexpr std::size_t shard_count = 256;

  /// Appends a place for each of `keys`: its number in its shard, times `shard_count`, plus the shard.
  void add(const Texts& keys, Buffer<std::uint32_t>& places);
  [[nodiscard]] Texts take_keys(std::size_t shard) { return shards_[shard].table.take_keys(); }

 private:
  struct alignas(64) Shard {
    std::mutex mutex;
    KeyTable table;
  };
  std::array<Shard, shard_count> shards_;
};

}  // namespace trivet::detail
