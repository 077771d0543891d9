#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "cluster/channel.hpp"
#include "trivet/base/parallel.hpp"

// HDF5 can crash or hang on a damaged file, so only a forked helper calls it to read. The helper first sends the file's
// `Hdf5Tree`. Then it answers each `Hdf5Request`: with one frame of `Texts`, or with a frame for each block of a box.

namespace trivet::detail {

/// Rows and columns. A dataset of one dimension is one column.
using Extent = std::array<std::uint64_t, 2>;

struct Box {
  Extent first, size;
};

struct Hdf5Dataset {
  enum class Values : std::uint8_t { other, floating, signed_integer, unsigned_integer, text, compound };
  std::uint32_t rank = 0;
  Extent size = {1, 1};
  Values values = Values::other;
  std::uint32_t value_bytes = 0;  ///< as the helper sends them
  bool big_endian = false;
  Extent block = {1, 1};
  /// Those that the helper leaves to be undone; a block is then a chunk as it is stored.
  std::vector<int> filters = {};
  std::vector<std::string> members = {};
  std::string refusal = {};  ///< why it is not to be read

  [[nodiscard]] std::uint64_t count() const { return size[0] * size[1]; }
  [[nodiscard]] bool has_numbers() const { return values >= Values::floating && values <= Values::unsigned_integer; }
};

struct Hdf5Object {
  std::uint64_t address = 0;                      ///< equal for two names of one object
  std::map<std::string, std::string> texts = {};  ///< the attributes that any layout needs
  std::map<std::string, std::vector<std::int64_t>> numbers = {};
  std::optional<Hdf5Dataset> dataset = {};

  /// Empty where it has no such attribute.
  [[nodiscard]] std::string text(const std::string& name) const { return texts.contains(name) ? texts.at(name) : ""; }
};

/// By path, without a leading slash; the root's is empty.
using Hdf5Tree = std::map<std::string, Hdf5Object>;

struct Hdf5Request {
  std::string path;
  std::optional<Box> box = {};  ///< without one, all values as text
  std::string member = {};      ///< of a compound, for text
};

/// The blocks of a dataset that a box touches, row by row.
class Blocks {
 public:
  Blocks(Extent block, Box box) : block_(block), box_(box) {}

  [[nodiscard]] std::size_t count() const { return count(0) * count(1); }
  [[nodiscard]] Box whole(std::size_t i) const {
    return {{(box_.first[0] / block_[0] + i / count(1)) * block_[0],
             (box_.first[1] / block_[1] + i % count(1)) * block_[1]},
            block_};
  }
  /// The part of a block that is inside the box.
  [[nodiscard]] Box part(std::size_t i) const {
    Box part = whole(i);
    for (const std::size_t axis : {0, 1}) {
      const std::uint64_t end = std::min(part.first[axis] + part.size[axis], box_.first[axis] + box_.size[axis]);
      part.first[axis] = std::max(part.first[axis], box_.first[axis]);
      part.size[axis] = end - part.first[axis];
    }
    return part;
  }

 private:
  [[nodiscard]] std::size_t count(std::size_t axis) const {
    return box_.size[axis] == 0
               ? 0
               : divide_up(box_.first[axis] + box_.size[axis], block_[axis]) - box_.first[axis] / block_[axis];
  }
  Extent block_;
  Box box_;
};

/// A block's frame has this as its `partition` if it holds a whole chunk as stored, with the skipped filters as its
/// `input`. Otherwise it holds the values of the part.
inline constexpr std::size_t stored_chunk = 1;

/// The helper's side, until the channel closes.
void serve_hdf5(const std::string& path, std::uint64_t file_bytes, const Channel& channel);

}  // namespace trivet::detail
