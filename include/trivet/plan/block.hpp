#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "trivet/base/codec.hpp"
#include "trivet/base/function_ref.hpp"

namespace trivet::detail {

/// What operators pass to each other: many records at once, immutable once emitted. Inside a process a block moves by
/// pointer. Its encoding is what spills to disk and what travels between processes.
class Block {
 public:
  virtual ~Block() = default;
  /// The memory that the block keeps alive.
  [[nodiscard]] virtual std::size_t bytes() const = 0;
  /// The part of `bytes()` that lies outside `Buffer`s, and so is not yet in the engine's account.
  [[nodiscard]] virtual std::size_t unaccounted_bytes() const { return 0; }
  virtual void encode(Encoder& out) const = 0;
};

[[nodiscard]] inline Buffer<char> encoding_of(const Block& block, Shelf* shelf = nullptr) {
  Buffer<char> bytes;
  bytes.reserve(block.bytes() + block.bytes() / 16);
  Encoder out(bytes, false, shelf);
  block.encode(out);
  return bytes;
}

using BlockPtr = std::shared_ptr<const Block>;
using Decode = BlockPtr (*)(Decoder&);
using BlockSink = FunctionRef<void(const BlockPtr&)>;

/// A block that is being kept for later, in memory or on disk.
class StoredBlock {
 public:
  virtual ~StoredBlock() = default;
  [[nodiscard]] virtual BlockPtr load() const = 0;
};

/// Stored blocks in order.
using BlockRun = std::vector<std::shared_ptr<const StoredBlock>>;

}  // namespace trivet::detail
