#include "formats/shared_keys.hpp"

#include "base/hash.hpp"
#include "pipe/grouping.hpp"
#include "trivet/base/parallel.hpp"

namespace trivet::detail {

void SharedKeys::add(const Texts& keys, Buffer<std::uint32_t>& places) {
  Buffer<std::uint32_t> shard_of(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) shard_of[i] = part_of(keys[i], shard_count);
  const Grouping by_shard(shard_of, shard_count);
  std::uint32_t* const out = places.extend(keys.size());
  std::vector<std::string_view> some;
  Buffer<std::uint32_t> numbers;
  const auto add_to = [&](std::uint32_t shard) {
    const Positions own = by_shard[shard];
    some.clear();
    for (const std::uint32_t i : own) some.push_back(keys[i]);
    numbers.resize(own.size());
    shards_[shard].table.add(some, numbers.data());
    for (std::size_t i = 0; i < own.size(); ++i) out[own[i]] = numbers[i] * shard_count + shard;
  };
  std::vector<std::uint32_t> busy;  // these wait until the others are done
  const std::size_t start = worker_index() * shard_count / worker_count();
  for (std::size_t i = 0; i < shard_count; ++i) {
    const auto shard = static_cast<std::uint32_t>((start + i) % shard_count);
    const std::unique_lock lock(shards_[shard].mutex, std::try_to_lock);
    lock ? add_to(shard) : busy.push_back(shard);
  }
  for (const std::uint32_t shard : busy) {
    const std::scoped_lock lock(shards_[shard].mutex);
    add_to(shard);
  }
}

}  // namespace trivet::detail
