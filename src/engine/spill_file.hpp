#pragma once

#include <mutex>

#include "base/file.hpp"
#include "base/free_ranges.hpp"
#include "trivet/base/error.hpp"
#include "trivet/base/shelf.hpp"

namespace trivet::detail {

/// Any allocation may throw it, so it says nothing of the record at hand.
class SpillError : public Error {
 public:
  using Error::Error;
};

/// A private, nameless file for what an engine spills. Space that is given back is used again, since writing over
/// cached pages is much cheaper than getting new ones; the file shrinks when its second half is free.
class SpillFile : public std::enable_shared_from_this<SpillFile> {
 public:
  explicit SpillFile(std::string folder) : folder_(std::move(folder)) {}

  /// Reading them back checks their checksum.
  [[nodiscard]] std::shared_ptr<const Shelved> write(std::string_view bytes);

 private:
  class Extent;
  void give_back(std::uint64_t offset, std::uint64_t bytes);

  std::string folder_;

  std::mutex mutex_;
  File file_;
  std::uint64_t end_ = 0;
  FreeRanges free_;
};

}  // namespace trivet::detail
