#include "cluster/channel.hpp"

#include <sys/socket.h>
#include <sys/stat.h>

#include <cerrno>

#include "trivet/base/error.hpp"

namespace trivet::detail {
namespace {

struct Header {
  std::uint32_t kind;
  std::uint32_t input;
  std::uint64_t partition;
  std::uint64_t label;
  std::uint64_t size;
};

}  // namespace

BlockPtr Frame::block(Decode decode) const {
  Decoder in(bytes());
  return decode(in);
}

Channel::Channel(File both_ways, File out)
    : in_(std::move(both_ways)),
      out_(std::move(out)),
      is_socket_(::isfdtype(this->out().descriptor(), S_IFSOCK) == 1) {}

void Channel::send(Frame::Kind kind, std::string_view payload, std::size_t input, std::size_t partition,
                   std::uint64_t label) const {
  const Header header{static_cast<std::uint32_t>(kind), static_cast<std::uint32_t>(input), partition, label,
                      payload.size()};
  for (std::string_view rest : {std::string_view(reinterpret_cast<const char*>(&header), sizeof header), payload}) {
    if (!is_socket_) out().write(rest);
    while (is_socket_ && !rest.empty()) {
      const ssize_t sent = ::send(out().descriptor(), rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) throw_system_error(in_.name(), "send");
      if (sent > 0) rest.remove_prefix(static_cast<std::size_t>(sent));
    }
  }
}

// A Java array of more than half a megabyte gets a region of the heap to itself.
void Channel::send_block(std::string_view bytes, std::size_t input, std::size_t partition, std::uint64_t& label) const {
  constexpr std::size_t piece_bytes = std::size_t{1} << 18;
  for (; bytes.size() > piece_bytes; bytes.remove_prefix(piece_bytes))
    send(Frame::Kind::piece, bytes.substr(0, piece_bytes), input, partition, label++);
  send(Frame::Kind::block, bytes, input, partition, label++);
}

Frame Channel::receive_piece() const {
  const auto read = [&](char* out, std::size_t size) {
    if (in_.read(out, size) != size) throw Error(in_.name() + " ended without an answer");
  };
  Header header{};
  read(reinterpret_cast<char*>(&header), sizeof header);
  Frame frame{static_cast<Frame::Kind>(header.kind), header.input, header.partition, header.label,
              Buffer<char>(header.size)};
  read(frame.payload.data(), header.size);
  return frame;
}

Frame Channel::receive() const {
  Frame frame = receive_piece();
  while (frame.kind == Frame::Kind::piece) {
    Frame next = receive_piece();
    if (next.kind == Frame::Kind::error) return next;
    frame.payload.append(next.payload.data(), next.payload.size());
    frame.kind = next.kind;
  }
  return frame;
}

}  // namespace trivet::detail
