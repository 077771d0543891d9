#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

namespace trivet::detail {

/// The unused ranges of an address space or a file. Neighbours are joined, and the tightest fit is taken.
class FreeRanges {
 public:
  void add(std::uint64_t begin, std::uint64_t bytes);
  /// The start of so many bytes, which are then in use.
  [[nodiscard]] std::optional<std::uint64_t> take(std::uint64_t bytes);
  /// Takes a part of the range that starts at `begin`.
  void take_from(std::uint64_t begin, std::uint64_t skip, std::uint64_t bytes);

  /// The length of each, by its start.
  [[nodiscard]] const std::map<std::uint64_t, std::uint64_t>& all() const { return by_start_; }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

 private:
  void insert(std::uint64_t begin, std::uint64_t bytes);
  /// Returns its length.
  std::uint64_t remove(std::uint64_t begin);

  std::map<std::uint64_t, std::uint64_t> by_start_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> by_length_;
  std::uint64_t bytes_ = 0;
};

}  // namespace trivet::detail
