// Files of encoded records. docs/pipe-reference.md has the format.

#include <fmt/core.h>

#include "base/hash.hpp"
#include "io/output.hpp"
#include "io/split_line.hpp"
#include "pipe/sinks.hpp"
#include "pipe/sources.hpp"
#include "pipe/steps.hpp"

namespace trivet::detail {
namespace {

constexpr std::string_view signature = "\x89Trivet records\n";
constexpr std::uint64_t version = 1;

/// What stands before the bytes of some records. In the first, the count is the version; in the last, it is 0.
struct Frame {
  std::uint64_t count, length, checksum;
};
constexpr std::size_t frame_bytes = 3 * sizeof(std::uint64_t);

Buffer<char> framed(std::uint64_t count, std::string_view bytes) {
  Buffer<char> out;
  Encoder(out).put(Frame{count, bytes.size(), hash_bytes(bytes, count)});
  out.append(bytes.data(), bytes.size());
  return out;
}

class FrameReader {
 public:
  FrameReader(const InputFile& file, std::uint64_t offset) : file_(file.open()), size_(file.size), offset_(offset) {}

  [[nodiscard]] std::uint64_t offset() const { return offset_; }

  Frame skip() {
    std::array<char, frame_bytes> bytes{};
    if (file_.read_at(offset_, bytes.data(), frame_bytes) != frame_bytes) fail();
    const auto frame = Decoder({bytes.data(), frame_bytes}).get<Frame>();
    if (frame.length > size_ - offset_ - frame_bytes) fail();
    offset_ += frame_bytes + frame.length;
    return frame;
  }

  std::pair<std::uint64_t, std::string_view> read() {
    const Frame frame = skip();
    bytes_.resize(frame.length);
    const std::string_view bytes(bytes_.data(), file_.read_at(offset_ - frame.length, bytes_.data(), frame.length));
    if (hash_bytes(bytes, frame.count) != frame.checksum) fail();
    return {frame.count, bytes};
  }

  [[noreturn]] void fail() const {
    throw Error(file_.name() + ": this file is cut short or damaged\n  copy or write it again");
  }

 private:
  File file_;
  std::uint64_t size_;
  std::uint64_t offset_;
  Buffer<char> bytes_;
};

std::vector<Split> splits_of(const InputFile& file, const std::string& shape, std::size_t split_bytes) {
  std::string start(signature.size(), '\0');
  if (file.open().read_at(0, start.data(), start.size()) != start.size() || start != signature)
    throw Error(file.name + ": this is not a file that write_binary wrote\n  read text with read_records");
  FrameReader reader(file, signature.size());
  const auto [own_version, own_shape] = reader.read();
  if (own_version != version)
    throw Error(
        fmt::format("{}: this file has format version {}\n  read it with a newer Trivet", file.name, own_version));
  if (own_shape != shape)
    throw Error(fmt::format("{}: its records are {}, not {}\n  read them as the type that was written", file.name,
                            in_quotes(own_shape), in_quotes(shape)));
  std::vector<Split> splits;
  std::uint64_t begin = reader.offset();
  for (; reader.skip().count > 0; begin = reader.offset()) {
    if (splits.empty() || begin - splits.back().begin >= split_bytes) splits.push_back({begin, begin});
    splits.back().end = reader.offset();
  }
  if (reader.offset() != file.size || !FrameReader(file, begin).read().second.empty()) reader.fail();
  return splits;
}

}  // namespace

NodePtr binary_node(InputPath path, std::string shape, Decode decode, DecodeRecords decode_records, Where where) {
  return make_node({}, where, [=, path = std::move(path), shape = std::move(shape)](Planner& planner, const auto&) {
    if (StepPtr stand_in = mocked(planner, path.input().path(), decode)) return stand_in;
    const std::vector<InputFile> files = path.input().find(planner);
    std::uint64_t bytes = 0;
    for (const InputFile& file : files) bytes += file.size;
    const auto splits = planner.once([&] {
      std::vector<std::pair<std::size_t, Split>> all;
      for (std::size_t i = 0; i < files.size(); ++i) {
        for (const Split& split : splits_of(files[i], shape, split_bytes_for(bytes))) all.emplace_back(i, split);
      }
      return all;
    });
    return source_step("read " + path.input().path(), where, splits.size(), bytes, decode, [=](Task& task) {
      const auto& [file, split] = splits[task.partition()];
      for (FrameReader reader(files[file], split.begin); reader.offset() < split.end;) {
        const auto [count, encoded] = reader.read();
        Decoder in(encoded);
        decode_records(in, count, [&](const BlockPtr& block) { task.emit(block); });
        if (!in.done()) reader.fail();
      }
    });
  });
}

Execution<void> write_binary(const Flow& records, std::string path, std::string shape, Format format, Where where) {
  const auto frame = [format](const BlockPtr& block, BlockSink out) {
    const Records& some = Records::of(*block);
    Buffer<char> bytes;
    format(some, 0, some.size(), {}, bytes);
    if (some.size() > 0) out(text_block(framed(some.size(), {bytes.data(), bytes.size()})));
  };
  const auto write = [=, path = std::move(path), shape = std::move(shape)](Planner& planner) {
    if (captured(planner, path, records)) return;
    check_output(planner, path);
    const StepPtr frames = map_blocks(planner.plan(records.node), "encode", where, &Batch<std::string>::decode, frame);
    planner.deliver(frames, "write " + path, [&](BlockStream stream) {
      OutputFile file(path);
      const auto put = [&](const Buffer<char>& bytes) { file.write({bytes.data(), bytes.size()}); };
      file.write(signature);
      put(framed(version, shape));
      stream([&](const BlockPtr& block) { file.write(Batch<std::string>::of(*block).texts.joined()); });
      put(framed(0, {}));
      file.commit();
    });
  };
  return Execution<void>(write, {records.node});
}

}  // namespace trivet::detail
