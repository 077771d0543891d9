#include "base/free_ranges.hpp"

namespace trivet::detail {

void FreeRanges::insert(std::uint64_t begin, std::uint64_t bytes) {
  if (bytes == 0) return;
  by_start_.emplace(begin, bytes);
  by_length_.emplace(bytes, begin);
  bytes_ += bytes;
}

std::uint64_t FreeRanges::remove(std::uint64_t begin) {
  const std::uint64_t bytes = by_start_.extract(begin).mapped();
  by_length_.erase({bytes, begin});
  bytes_ -= bytes;
  return bytes;
}

void FreeRanges::add(std::uint64_t begin, std::uint64_t bytes) {
  if (bytes == 0) return;
  if (by_start_.contains(begin + bytes)) bytes += remove(begin + bytes);
  if (auto before = by_start_.lower_bound(begin); before != by_start_.begin()) {
    if (--before; before->first + before->second == begin) {
      begin = before->first;
      bytes += remove(begin);
    }
  }
  insert(begin, bytes);
}

std::optional<std::uint64_t> FreeRanges::take(std::uint64_t bytes) {
  const auto fit = by_length_.lower_bound({bytes, 0});
  if (fit == by_length_.end()) return std::nullopt;
  const std::uint64_t begin = fit->second;
  take_from(begin, 0, bytes);
  return begin;
}

void FreeRanges::take_from(std::uint64_t begin, std::uint64_t skip, std::uint64_t bytes) {
  const std::uint64_t length = remove(begin);
  insert(begin, skip);
  insert(begin + skip + bytes, length - skip - bytes);
}

}  // namespace trivet::detail
