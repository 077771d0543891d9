// The helper that reads an HDF5 file for the main process.

#include <fmt/core.h>

#include "cluster/forked.hpp"
#include "formats/hdf5/describe.hpp"
#include "formats/hdf5/filters.hpp"
#include "trivet/base/error.hpp"
#include "trivet/io/line_writer.hpp"

namespace trivet::detail {
namespace {

/// For what HDF5 reads itself, such as keys. The size is not known beforehand.
template <int Id>
std::size_t undo_in_library(unsigned, std::size_t, const unsigned*, std::size_t bytes, std::size_t* room, void** data) {
  for (std::size_t size = 4 * bytes + 4096; size <= std::size_t{1} << 31; size *= 4) {
    std::unique_ptr<void, herr_t (*)(void*)> plain(H5allocate_memory(size, false), H5free_memory);
    const std::size_t count =
        plain ? decompress(Id, {static_cast<const char*>(*data), bytes}, {static_cast<char*>(plain.get()), size}) : 0;
    if (count == 0) continue;
    H5free_memory(std::exchange(*data, plain.release()));
    *room = size;
    return count;
  }
  return 0;
}

template <int Id>
void register_filter(const char* name) {
  static const H5Z_class2_t filter = {H5Z_CLASS_T_VERS, Id, 0, 1, name, nullptr, nullptr, &undo_in_library<Id>};
  checked(H5Zregister(&filter));
}

/// Strings, or integers in decimal.
Texts read_texts(hid_t id, const Hdf5Dataset& dataset, const std::string& member) {
  const Handle whole = H5Dget_type(id);
  const Handle stored =
      member.empty()
          ? H5Tcopy(whole)
          : H5Tget_member_type(whole, static_cast<unsigned>(checked(H5Tget_member_index(whole, member.c_str()))));
  const auto read = [&](hid_t type, hid_t transfer, void* out) {
    const Handle record = member.empty() ? H5Tcopy(type) : H5Tcreate(H5T_COMPOUND, H5Tget_size(type));
    if (!member.empty()) checked(H5Tinsert(record, member.c_str(), 0, type));
    checked(H5Dread(id, record, H5S_ALL, H5S_ALL, transfer, out));
  };
  if (H5Tget_class(stored) == H5T_STRING) return read_strings(stored, dataset.count(), read);
  if (H5Tget_class(stored) != H5T_INTEGER) throw Error("the keys are neither text nor integers\n  save them as text");
  const bool is_signed = H5Tget_sign(stored) != H5T_SGN_NONE;
  Buffer<std::int64_t> numbers(dataset.count());
  if (!numbers.empty()) read(is_signed ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64, H5P_DEFAULT, numbers.data());
  Texts texts;
  for (const std::int64_t number : numbers)
    texts.push_back(is_signed ? std::to_string(number) : std::to_string(static_cast<std::uint64_t>(number)));
  return texts;
}

bool send_stored_chunk(hid_t id, const Box& chunk, Buffer<char>& bytes, const Channel& channel) {
  const std::array<hsize_t, 2> place = {chunk.first[0], chunk.first[1]};
  hsize_t size = 0;
  if (H5Dget_chunk_storage_size(id, place.data(), &size) < 0 || size == 0) return false;  // it was never written
  std::uint32_t skipped = 0;
  bytes.resize(size);
  checked(H5Dread_chunk(id, H5P_DEFAULT, place.data(), &skipped, bytes.data()));
  channel.send(Frame::Kind::block, {bytes.data(), bytes.size()}, skipped, stored_chunk);
  return true;
}

void send_values(hid_t id, const Hdf5Dataset& dataset, const Box& part, Buffer<char>& bytes, const Channel& channel) {
  const std::array<hsize_t, 2> first = {part.first[0], part.first[1]};
  const std::array<hsize_t, 2> size = {part.size[0], part.size[1]};
  const Handle space = H5Dget_space(id);
  if (dataset.rank > 0)
    checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, first.data(), nullptr, size.data(), nullptr));
  bytes.resize(size[0] * size[1] * dataset.value_bytes);
  std::ranges::fill(bytes, 0);  // where nothing was written, HDF5 may leave it as it is
  const Handle memory = H5Screate_simple(static_cast<int>(std::max(dataset.rank, 1U)), size.data(), nullptr);
  checked(H5Dread(id, type_to_send(Handle(H5Dget_type(id))), memory, space, H5P_DEFAULT, bytes.data()));
  channel.send(Frame::Kind::block, {bytes.data(), bytes.size()});
}

void answer_all(const std::string& path, std::uint64_t seconds, const Channel& channel) {
  Forked::allow_seconds(seconds);
  checked(H5PLset_loading_state(0));
  register_filter<lzf_filter>("lzf");
  register_filter<zstd_filter>("zstd");
  const Handle file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, file_access());
  const Hdf5Tree tree = describe_file(file);
  channel.send(Frame::Kind::block, encoded(tree));
  for (Buffer<char> bytes;; bytes.clear()) {
    const auto request = Decoder(channel.receive().bytes()).get<Hdf5Request>();
    Forked::allow_seconds(seconds);
    const Handle id = open_object(file, request.path);
    const Hdf5Dataset& dataset = tree.at(request.path).dataset.value();
    if (!request.box) {
      Encoder out(bytes);
      put_texts(out, read_texts(id, dataset, request.member));
      channel.send(Frame::Kind::block, {bytes.data(), bytes.size()});
      continue;
    }
    const Blocks blocks(dataset.block, *request.box);
    for (std::size_t i = 0; i < blocks.count(); ++i) {
      Forked::allow_seconds(seconds);
      if (dataset.filters.empty() || !send_stored_chunk(id, blocks.whole(i), bytes, channel))
        send_values(id, dataset, blocks.part(i), bytes, channel);
    }
  }
}

}  // namespace

void serve_hdf5(const std::string& path, std::uint64_t file_bytes, const Channel& channel) {
  constexpr std::uint64_t least_seconds = 4;
  constexpr std::uint64_t slowest_bytes_per_second = 2'000'000;
  const QuietHdf5 quiet;
  try {
    answer_all(path, least_seconds + file_bytes / slowest_bytes_per_second, channel);
  } catch (const Error& error) {
    channel.send(Frame::Kind::error, error.what());
  }
}

}  // namespace trivet::detail
