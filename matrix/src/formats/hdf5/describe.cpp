#include "formats/hdf5/describe.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/hdf5/filters.hpp"
#include "trivet/base/error.hpp"
#include "trivet/io/shown.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t most_objects = 100'000;
constexpr std::size_t deepest_groups = 64;
constexpr std::uint64_t block_values = std::uint64_t{1} << 17;
constexpr std::uint64_t smallest_stored_chunk = std::uint64_t{1}
                                                << 12;  // a message for each smaller one costs too much
constexpr std::uint64_t largest_chunk = std::uint64_t{1} << 30;
/// Cells that were never written read as zeros, so a tiny file can state any size.
constexpr std::uint64_t most_unstored_bytes = std::uint64_t{1} << 28;
constexpr std::uint64_t most_compression = 2000;

constexpr std::string_view elsewhere =
    "lies in another file, and Trivet opens no file that it was not given\n  copy it in, as h5copy -f ext does";

constexpr std::array wanted_attributes = {"_index",         "binsparse",      "encoding-type",  "h5sparse_format",
                                          "h5sparse_shape", "MATLAB_class",   "MATLAB_empty",   "MATLAB_sparse",
                                          "shape",          "trivet-col-key", "trivet-escaped", "trivet-format",
                                          "trivet-row-key", "trivet-semiring"};

void read_attribute(hid_t from, const char* name, Hdf5Object& object) {
  const Handle attribute = H5Aopen(from, name, H5P_DEFAULT);
  const Handle type = H5Aget_type(attribute);
  const auto count = static_cast<std::size_t>(checked(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute)))));
  if (H5Tget_class(type) == H5T_STRING && count == 1) {
    object.texts[name] =
        read_strings(type, 1, [&](hid_t as, hid_t, void* out) { checked(H5Aread(attribute, as, out)); })[0];
  } else if (H5Tget_class(type) == H5T_INTEGER && count >= 1 && count <= 2) {
    object.numbers[name].resize(count);
    checked(H5Aread(attribute, H5T_NATIVE_INT64, object.numbers[name].data()));
  }
}

bool is_usual(hid_t type) {
  const std::array usual = {H5T_IEEE_F64LE, H5T_IEEE_F32LE, H5T_STD_I64LE, H5T_STD_I32LE, H5T_STD_I16LE,
                            H5T_STD_I8LE,   H5T_STD_U64LE,  H5T_STD_U32LE, H5T_STD_U16LE, H5T_STD_U8LE,
                            H5T_IEEE_F64BE, H5T_IEEE_F32BE, H5T_STD_I64BE, H5T_STD_I32BE, H5T_STD_I16BE,
                            H5T_STD_I8BE,   H5T_STD_U64BE,  H5T_STD_U32BE, H5T_STD_U16BE, H5T_STD_U8BE};
  return std::ranges::any_of(usual, [&](hid_t known) { return H5Tequal(type, known) > 0; });
}

/// Booleans are an enumeration.
Handle base_of(hid_t type) { return H5Tget_class(type) == H5T_ENUM ? H5Tget_super(type) : H5Tcopy(type); }

void describe_type(hid_t stored, Hdf5Dataset& dataset) {
  using enum Hdf5Dataset::Values;
  const H5T_class_t kind = H5Tget_class(base_of(stored));
  dataset.values = kind == H5T_STRING ? text : kind == H5T_COMPOUND ? compound : other;
  for (int i = 0; kind == H5T_COMPOUND && i < H5Tget_nmembers(stored); ++i) {
    const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(stored, static_cast<unsigned>(i)),
                                                        H5free_memory);
    dataset.members.emplace_back(name ? name.get() : "");
  }
  if (kind != H5T_INTEGER && kind != H5T_FLOAT) return;
  const Handle sent = base_of(type_to_send(stored));
  dataset.values = H5Tget_class(sent) == H5T_FLOAT     ? floating
                   : H5Tget_sign(sent) == H5T_SGN_NONE ? unsigned_integer
                                                       : signed_integer;
  dataset.value_bytes = static_cast<std::uint32_t>(H5Tget_size(sent));
  dataset.big_endian = H5Tget_order(sent) == H5T_ORDER_BE;
}

void describe_storage(hid_t creation, hid_t type, Hdf5Dataset& dataset) {
  Extent chunk = {1, 1};
  unsigned options = 0;
  if (H5Pget_layout(creation) == H5D_CHUNKED) {
    std::array<hsize_t, 2> sides = {1, 1};
    checked(H5Pget_chunk(creation, 2, sides.data()));
    checked(H5Pget_chunk_opts(creation, &options));
    chunk = {std::max<hsize_t>(sides[0], 1), std::max<hsize_t>(sides[1], 1)};
  }
  const double chunk_bytes =
      static_cast<double>(chunk[0]) * static_cast<double>(chunk[1]) * static_cast<double>(H5Tget_size(type));
  if (chunk_bytes > largest_chunk)
    dataset.refusal = "has chunks of more than 1 GiB\n  store it again with smaller ones, as h5repack does";
  for (int i = 0; i < checked(H5Pget_nfilters(creation)); ++i) {
    std::array<char, 64> name{};
    unsigned flags = 0;
    std::size_t count = 0;
    const H5Z_filter_t filter = checked(H5Pget_filter2(creation, static_cast<unsigned>(i), &flags, &count, nullptr,
                                                       name.size() - 1, name.data(), nullptr));
    dataset.filters.push_back(filter);
    if (!is_own_filter(filter) && H5Zfilter_avail(filter) <= 0)
      dataset.refusal = fmt::format("is stored with the filter {} ({}), which Trivet lacks\n  save it again with gzip",
                                    in_quotes(name.data()), filter);
  }
  const bool sends_chunks = !dataset.filters.empty() && std::ranges::all_of(dataset.filters, is_own_filter) &&
                            options == 0 && chunk_bytes >= smallest_stored_chunk && is_usual(base_of(type));
  dataset.block = chunk;
  if (sends_chunks || !dataset.refusal.empty()) return;
  dataset.filters.clear();
  dataset.block[1] *=
      std::clamp<std::uint64_t>(divide_up(dataset.size[1], chunk[1]), 1, divide_up(block_values, chunk[0] * chunk[1]));
  dataset.block[0] *= divide_up(block_values, chunk[0] * dataset.block[1]);
}

Hdf5Dataset describe_dataset(hid_t id) {
  const Handle creation = H5Dget_create_plist(id);
  // First, since asking a virtual dataset for its extent opens its sources.
  if (H5Pget_external_count(creation) != 0 || H5Pget_layout(creation) == H5D_VIRTUAL)
    return {.rank = 2, .values = Hdf5Dataset::Values::floating, .refusal = std::string(elsewhere)};
  const Handle space = H5Dget_space(id);
  const Handle type = H5Dget_type(id);
  Hdf5Dataset dataset{static_cast<std::uint32_t>(checked(H5Sget_simple_extent_ndims(space)))};
  describe_type(type, dataset);
  if (dataset.rank > 2) {
    dataset.refusal = fmt::format("has {} dimensions\n  save a part with two", dataset.rank);
    return dataset;
  }
  std::array<hsize_t, 2> sides = {H5Sget_simple_extent_type(space) == H5S_NULL ? 0U : 1U, 1};
  checked(H5Sget_simple_extent_dims(space, sides.data(), nullptr));
  dataset.size = {sides[0], sides[1]};
  const double bytes =
      static_cast<double>(sides[0]) * static_cast<double>(sides[1]) * static_cast<double>(H5Tget_size(type));
  if (bytes > most_unstored_bytes &&
      bytes > most_unstored_bytes + most_compression * static_cast<double>(H5Dget_storage_size(id))) {
    dataset.refusal = fmt::format(
        "states {:.0f} bytes of values, and the file holds almost none of them\n  store it as a sparse matrix", bytes);
    return dataset;
  }
  describe_storage(creation, type, dataset);
  return dataset;
}

Hdf5Object describe_object(hid_t id) {
  Hdf5Object object;
  for (const char* name : wanted_attributes) {
    if (checked(H5Aexists(id, name)) > 0) read_attribute(id, name, object);
  }
  if (H5Iget_type(id) == H5I_DATASET) object.dataset = describe_dataset(id);
  return object;
}

}  // namespace

Handle open_object(hid_t file, const std::string& path) {
  const Handle access = H5Pcreate(H5P_LINK_ACCESS);
  checked(H5Pset_elink_cb(
      access, [](const char*, const char*, const char*, const char*, unsigned*, hid_t, void*) { return -1; }, nullptr));
  return H5Oopen(file, ("/" + path).c_str(), access);
}

Hdf5Tree describe_file(hid_t file) {
  struct Links {
    std::vector<std::pair<std::string, H5L_info_t>> found;
    bool too_many = false;
  } links;
  const auto note = [](hid_t, const char* name, const H5L_info_t* info, void* all) -> herr_t {
    auto& [found, too_many] = *static_cast<Links*>(all);
    found.emplace_back(name, *info);
    too_many =
        found.size() > most_objects || std::ranges::count(found.back().first, '/') >= std::ptrdiff_t{deepest_groups};
    return too_many ? 1 : 0;
  };
  checked(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, note, &links));
  if (links.too_many)
    throw Error(fmt::format(
        "the file has more than {} objects, or groups nested more than {} deep\n  copy the matrix out with h5copy",
        most_objects, deepest_groups));

  Hdf5Tree tree = {{"", describe_object(open_object(file, ""))}};
  for (const auto& [path, link] : links.found) {
    try {
      tree[path] = describe_object(open_object(file, path));
      if (link.type == H5L_TYPE_HARD) std::memcpy(&tree[path].address, &link.u, sizeof(std::uint64_t));
    } catch (const Hdf5Failure&) {
      if (link.type == H5L_TYPE_HARD) throw;
      tree[path].dataset = {.rank = 2, .values = Hdf5Dataset::Values::floating, .refusal = std::string(elsewhere)};
    }
  }
  return tree;
}

Handle type_to_send(hid_t stored) { return H5Tcopy(is_usual(base_of(stored)) ? stored : H5T_NATIVE_DOUBLE); }

Texts read_strings(hid_t stored, std::size_t count, FunctionRef<void(hid_t, hid_t, void*)> read) {
  Texts texts;
  if (count == 0) return texts;
  const Handle type = H5Tcopy(stored);
  if (checked(H5Tis_variable_str(stored)) == 0) {
    const std::size_t size = H5Tget_size(stored);
    Buffer<char> bytes(count * size);
    read(type, H5P_DEFAULT, bytes.data());
    const bool has_spaces = H5Tget_strpad(stored) == H5T_STR_SPACEPAD;
    for (std::size_t i = 0; i < count; ++i) {
      const std::string_view text(&bytes[i * size], ::strnlen(&bytes[i * size], size));
      texts.push_back(has_spaces ? text.substr(0, text.find_last_not_of(' ') + 1) : text);
    }
    return texts;
  }
  std::vector<Buffer<char>> arena;  // HDF5 allocates a dataset's strings from here, which is quicker
  const auto allocate = [](std::size_t size, void* info) -> void* {
    constexpr std::size_t block = std::size_t{1} << 16;
    auto& blocks = *static_cast<std::vector<Buffer<char>>*>(info);
    if (blocks.empty() || blocks.back().size() + size > block) blocks.emplace_back().reserve(block);
    return blocks.back().extend(size);
  };
  const Handle transfer = H5Pcreate(H5P_DATASET_XFER);
  checked(H5Pset_vlen_mem_manager(transfer, allocate, &arena, [](void*, void*) {}, nullptr));
  Handle own = string_type();
  checked(H5Tset_cset(own, H5Tget_cset(stored)));
  Buffer<const char*> strings(count, nullptr);
  read(own, transfer, static_cast<void*>(strings.data()));
  for (const char* string : strings) texts.push_back(string == nullptr ? "" : string);
  return texts;
}

}  // namespace trivet::detail
