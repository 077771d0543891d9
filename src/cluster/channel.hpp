#pragma once

#include <cstdint>
#include <string>

#include "base/file.hpp"
#include "trivet/plan/block.hpp"

namespace trivet::detail {

/// A message between processes. Its header is the four numbers here, the payload's size last, in this machine's order.
struct Frame {
  /// Driver.java has the same list.
  enum class Kind : std::uint8_t { order, block, error, end, piece, log, file, store, deliver, release, fetch, keep };
  Kind kind = Kind::end;
  std::uint32_t input = 0;  ///< which of a stage's barriers a block is from
  std::uint64_t partition = 0;
  std::uint64_t label = 0;  ///< puts the pieces for one partition in order
  Buffer<char> payload = {};

  [[nodiscard]] std::string_view bytes() const { return {payload.data(), payload.size()}; }
  [[nodiscard]] BlockPtr block(Decode decode) const;
};

/// One end of a socket pair, a pair of pipes, or a file. Its calls throw `Error` if the other end has gone.
class Channel {
 public:
  explicit Channel(File both_ways, File out = {});

  void send(Frame::Kind kind, std::string_view payload, std::size_t input = 0, std::size_t partition = 0,
            std::uint64_t label = 0) const;
  /// An encoded block, as a `block` with any number of `piece`s before it. Each takes the next label.
  void send_block(std::string_view bytes, std::size_t input, std::size_t partition, std::uint64_t& label) const;

  /// A block comes whole.
  [[nodiscard]] Frame receive() const;
  [[nodiscard]] Frame receive_piece() const;

  [[nodiscard]] const File& out() const { return out_.is_open() ? out_ : in_; }

 private:
  File in_;
  File out_;
  bool is_socket_;
};

}  // namespace trivet::detail
