#include "cluster/channel.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <cerrno>

#include "trivet/base/error.hpp"

namespace trivet::detail {
namespace {

struct Header {
  std::uint32_t kind;
  std::uint32_t input;
  std::uint64_t partition;
  std::uint64_t size;
};

void describe(const Step& step, std::vector<std::string>& lines) {
  lines.push_back(
      fmt::format("{}:{}: {} in {} partitions", step.where.file_name(), step.where.line(), step.name, step.partitions));
  if (step.is_barrier()) return;
  for (const StepPtr& input : step.inputs) describe(*input, lines);
}

}  // namespace

std::vector<std::string> describe_stage(const Step& last) {
  std::vector<std::string> lines;
  describe(last, lines);
  return lines;
}

BlockPtr Frame::block(Decode decode) const {
  Decoder in(bytes());
  return decode(in);
}

void Channel::send(Frame::Kind kind, std::string_view payload, std::size_t input, std::size_t partition) const {
  const Header header{static_cast<std::uint32_t>(kind), static_cast<std::uint32_t>(input), partition, payload.size()};
  for (std::string_view rest : {std::string_view(reinterpret_cast<const char*>(&header), sizeof header), payload}) {
    while (!rest.empty()) {
      const ssize_t sent = ::send(socket_.descriptor(), rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) throw_system_error(socket_.name(), "send");
      if (sent > 0) rest.remove_prefix(static_cast<std::size_t>(sent));
    }
  }
}

void Channel::send(const Block& block, std::size_t input, std::size_t partition) const {
  Buffer<char> bytes;
  Encoder out(bytes);
  block.encode(out);
  send(Frame::Kind::block, {bytes.data(), bytes.size()}, input, partition);
}

Frame Channel::receive() const {
  const auto read = [&](char* out, std::size_t size) {
    if (socket_.read(out, size) != size) throw Error(socket_.name() + " ended without an answer");
  };
  Header header{};
  read(reinterpret_cast<char*>(&header), sizeof header);
  Frame frame{static_cast<Frame::Kind>(header.kind), header.input, header.partition, Buffer<char>(header.size)};
  read(frame.payload.data(), header.size);
  return frame;
}

}  // namespace trivet::detail
