#include "formats/hdf5/reader.hpp"

#include <fmt/core.h>

#include "formats/hdf5/filters.hpp"
#include "formats/hdf5/library.hpp"
#include "trivet/base/arithmetic.hpp"
#include "trivet/base/cpu.hpp"
#include "trivet/io/shown.hpp"

namespace trivet::detail {
namespace {

template <class From, class To>
void convert(const char* bytes, std::size_t count, To* out) {
  const bool all_fit = vectorized([=] {
    unsigned misfits = 0;
    for (std::size_t i = 0; i < count; ++i) {
      From value;
      std::memcpy(&value, bytes + i * sizeof value, sizeof value);
      if constexpr (std::floating_point<From> && std::integral<To>) {
        if (!holds<To>(value)) return false;
      } else if constexpr (std::integral<To>) {
        misfits |= std::in_range<To>(value) ? 0 : 1;
      }
      out[i] = static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): they are numbers
    }
    return misfits == 0;
  });
  if (!all_fit) throw NumberChanges{};
}

template <class To>
auto converter_for(const Hdf5Dataset& dataset) {
  using namespace std;
  constexpr array signed_ones = {&convert<int8_t, To>, &convert<int16_t, To>, &convert<int32_t, To>,
                                 &convert<int64_t, To>};
  constexpr array unsigned_ones = {&convert<uint8_t, To>, &convert<uint16_t, To>, &convert<uint32_t, To>,
                                   &convert<uint64_t, To>};
  if (dataset.values == Hdf5Dataset::Values::floating)
    return dataset.value_bytes == 4 ? &convert<float, To> : &convert<double, To>;
  return (dataset.values == Hdf5Dataset::Values::signed_integer ? signed_ones : unsigned_ones)
      .at(bit_width(dataset.value_bytes) - 1);
}

}  // namespace

Hdf5Reader::Hdf5Reader(const InputFile& file) : file_(file) {
  constexpr std::size_t least_room = std::size_t{3} << 30;
  constexpr std::size_t room_per_byte = 64;
  static_cast<void>(file.open());
  {
    const std::scoped_lock no_writer(hdf5_mutex());
    helper_.emplace(least_room + room_per_byte * file.size,
                    [&](const Channel& channel) { serve_hdf5(file.path, file.size, channel); });
  }
  tree_ = Decoder(receive().bytes()).get<Hdf5Tree>();
}

Error Hdf5Reader::error(std::string_view message) const { return Error{fmt::format("{}: {}", file_.name, message)}; }

Error Hdf5Reader::malformed(std::string_view fault) const {
  return error(fmt::format("{}\n  the file is damaged, or was written wrongly: make it again", fault));
}

void Hdf5Reader::refuse_damaged() const {
  check_interrupt();
  throw error("HDF5 cannot read this file: it is damaged or cut short\n  copy or download the file again");
}

Frame Hdf5Reader::receive() const {
  Frame frame;
  try {
    frame = helper_->channel().receive();
  } catch (const std::exception&) {
    refuse_damaged();
  }
  if (frame.kind == Frame::Kind::error) throw error(frame.bytes());
  return frame;
}

void Hdf5Reader::send(const Hdf5Request& request) const {
  try {
    helper_->channel().send(Frame::Kind::order, encoded(request));
  } catch (const Error&) {
    refuse_damaged();
  }
}

const Hdf5Dataset& Hdf5Reader::dataset(const std::string& path) const {
  const auto found = tree_.find(path);
  if (found == tree_.end() || !found->second.dataset) throw malformed("the dataset " + in_quotes(path) + " is missing");
  const Hdf5Dataset& dataset = *found->second.dataset;
  if (!dataset.refusal.empty()) throw error(in_quotes(path) + " " + dataset.refusal);
  return dataset;
}

Box Hdf5Reader::range(const std::string& path, std::uint64_t first, std::uint64_t count) const {
  const Extent size = dataset(path).size;
  if ((size[0] != 1 && size[1] != 1) || first + count > size[0] * size[1])
    throw malformed(in_quotes(path) + " has the wrong size");
  return size[1] == 1 ? Box{{first, 0}, {count, 1}} : Box{{0, first}, {1, count}};
}

template <class T>
void Hdf5Reader::read(const std::string& path, Box box, T* out) const {
  const Hdf5Dataset& stored = dataset(path);
  if (!stored.has_numbers())
    throw error(
        in_quotes(path) +
        " does not hold real numbers\n  save their real parts or magnitudes, or ignore the values with --binary");
  const std::size_t size = stored.value_bytes;
  const Blocks blocks(stored.block, box);
  send({path, box});
  std::vector<std::pair<std::size_t, Frame>> slots(pipeline_slots());
  std::size_t next = 0;
  const auto claim = [&](std::size_t slot) {
    if (next == blocks.count()) return false;
    slots[slot] = {next++, receive()};
    return true;
  };
  const auto decode = [&, converter = converter_for<T>(stored)](std::size_t slot) {
    auto [i, frame] = std::move(slots[slot]);
    const bool is_chunk = frame.partition == stored_chunk;
    const Box part = blocks.part(i);
    const Box sent = is_chunk ? blocks.whole(i) : part;
    if (!undo_filters(frame.payload, is_chunk ? std::span(stored.filters) : std::span<const int>(), frame.input, size,
                      sent.size[0] * sent.size[1] * size))
      throw error("the data of " + in_quotes(path) + " is damaged\n  copy or download the file again");
    for (std::size_t at = 0; stored.big_endian && at < frame.payload.size(); at += size)
      std::reverse(&frame.payload[at], &frame.payload[at] + size);
    const std::size_t rows_at_once = part.size[1] == sent.size[1] && part.size[1] == box.size[1] ? part.size[0] : 1;
    for (std::uint64_t row = part.first[0]; row < part.first[0] + part.size[0]; row += rows_at_once) {
      const auto place = [&](const Box& within) {
        return (row - within.first[0]) * within.size[1] + part.first[1] - within.first[1];
      };
      converter(frame.payload.data() + place(sent) * size, rows_at_once * part.size[1], out + place(box));
    }
  };
  pipeline(claim, decode, [](std::size_t) {});
}

template void Hdf5Reader::read(const std::string&, Box, double*) const;
template void Hdf5Reader::read(const std::string&, Box, std::int64_t*) const;
template void Hdf5Reader::read(const std::string&, Box, std::uint64_t*) const;
template void Hdf5Reader::read(const std::string&, Box, std::uint32_t*) const;

void Hdf5Reader::ask_for_texts(const std::string& path, const std::string& member) const {
  static_cast<void>(dataset(path));
  send({.path = path, .member = member});
}

Texts Hdf5Reader::receive_texts() const {
  const Frame frame = receive();
  Decoder in(frame.bytes());
  return get_texts(in);
}

}  // namespace trivet::detail
