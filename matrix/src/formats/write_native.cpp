#include <fmt/core.h>

#include <cerrno>

#include "formats/hdf5.hpp"
#include "formats/native.hpp"
#include "io/split_line.hpp"
#include "io/text_output.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

constexpr hsize_t chunk_elements = hsize_t{1} << 16;

struct FileType {
  hid_t id;
  std::string name;  ///< in Binsparse
};

FileType file_type(const ValueType& type) {
  const NumberType& number = *type.number;
  if (number.floating) return {type.size == 4 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE, fmt::format("float{}", 8 * type.size)};
  const std::array<hid_t, 4> ids = number.is_signed
                                       ? std::array{H5T_STD_I8LE, H5T_STD_I16LE, H5T_STD_I32LE, H5T_STD_I64LE}
                                       : std::array{H5T_STD_U8LE, H5T_STD_U16LE, H5T_STD_U32LE, H5T_STD_U64LE};
  const bool boolean = number.highest == 1;
  return {ids[std::bit_width(type.size) - 1], fmt::format("{}int{}",
                                                          boolean            ? "b"
                                                          : number.is_signed ? ""
                                                                             : "u",
                                                          8 * type.size)};
}

Handle space_of(hsize_t count) { return H5Screate_simple(1, &count, nullptr); }

/// Without times, the same matrix gives the same bytes.
Handle timeless(hid_t kind) {
  Handle properties = H5Pcreate(kind);
  checked(H5Pset_obj_track_times(properties, false));
  return properties;
}

void set_attribute(hid_t object, const char* name, hid_t type, hid_t space, const void* data) {
  const Handle attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
  if (data != nullptr) checked(H5Awrite(attribute, type, data));
}

void set_text(hid_t object, const char* name, const std::string& text) {
  const char* const data = text.c_str();
  set_attribute(object, name, string_type(), Handle(H5Screate(H5S_SCALAR)), static_cast<const void*>(&data));
}

void set_encoding(hid_t object, const char* type, const char* version) {
  set_text(object, "encoding-type", type);
  set_text(object, "encoding-version", version);
}

Handle make_group(hid_t file, const char* name) {
  return H5Gcreate2(file, name, H5P_DEFAULT, timeless(H5P_GROUP_CREATE), H5P_DEFAULT);
}

void link(hid_t group, const char* existing, const char* name) {
  checked(H5Lcreate_hard(group, existing, group, name, H5P_DEFAULT, H5P_DEFAULT));
}

void write_array(hid_t group, const char* name, hid_t stored, hid_t given, const void* data, hsize_t count) {
  const hsize_t unlimited = H5S_UNLIMITED;
  const hsize_t chunk = std::clamp<hsize_t>(count, 1, chunk_elements);
  const Handle properties = timeless(H5P_DATASET_CREATE);
  checked(H5Pset_chunk(properties, 1, &chunk));
  checked(H5Pset_fletcher32(properties));
  Handle dataset = H5Dcreate2(group, name, stored, Handle(H5Screate_simple(1, &count, &unlimited)), H5P_DEFAULT,
                              properties, H5P_DEFAULT);
  if (count > 0) checked(H5Dwrite(dataset, given, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
  dataset.close();
}

void write_matrix(hid_t file, const Tile& tile, const TileTypes& types) {
  const Handle group = make_group(file, "X");
  set_encoding(group, "csr_matrix", "0.1.0");
  const std::array<std::uint64_t, 2> shape = {tile.rows->size(), tile.cols->size()};
  set_attribute(group, "shape", H5T_STD_I64LE, space_of(2), shape.data());

  const bool narrow = std::in_range<std::int32_t>(tile.entries());
  const hid_t index = narrow ? H5T_STD_I32LE : H5T_STD_I64LE;
  const FileType value = file_type(types.values());
  set_text(
      group, "binsparse",
      fmt::format(
          R"({{"binsparse":{{"version":"0.1","format":"CSR","shape":[{0},{1}],"number_of_stored_values":{2},"fill":true,)"
          R"("data_types":{{"pointers_to_1":"{3}","indices_1":"{3}","values":"{4}","fill_value":"{4}"}}}}}})",
          shape[0], shape[1], tile.entries(), narrow ? "int32" : "int64", value.name));
  write_array(group, "indptr", index, H5T_NATIVE_INT64, tile.offsets.data(), tile.offsets.size());
  write_array(group, "indices", index, H5T_NATIVE_INT32, tile.ids.data(), tile.entries());
  write_array(group, "data", value.id, value.id, with_entry_values(tile).values.data.get(), tile.entries());
  write_array(group, "fill_value", value.id, value.id, types.kernels->zero().data.get(), 1);
  link(group, "indptr", "pointers_to_1");
  link(group, "indices", "indices_1");
  link(group, "data", "values");
}

/// `text` with `%`, NUL and all bytes outside ASCII as `%XX`, unless it needs no more than the first.
std::string escape(std::string_view text) {
  const bool valid = is_text(text);
  std::string escaped;
  for (const char c : text) {
    const bool plain = c != '%' && (valid || static_cast<signed char>(c) > 0);
    escaped += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return escaped;
}

void write_keys(hid_t group, const Dictionary& keys, const KeyType& type) {
  Buffer<std::string> texts =
      tabulate<std::string>(keys.size(), [&](std::size_t id) { return type.spell(keys.keys()[id]); });
  const bool escaped = !std::ranges::all_of(texts, is_text);
  if (escaped) std::ranges::transform(texts, texts.begin(), escape);
  const auto pointers = tabulate<const char*>(texts.size(), [&](std::size_t id) { return texts[id].c_str(); });
  Handle dataset = H5Dcreate2(group, "_index", string_type(), space_of(keys.size()), H5P_DEFAULT,
                              timeless(H5P_DATASET_CREATE), H5P_DEFAULT);
  if (keys.size() > 0)
    checked(H5Dwrite(dataset, string_type(), H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<const void*>(pointers.data())));
  set_encoding(dataset, "string-array", "0.2.0");
  if (const std::int32_t yes = 1; escaped)
    set_attribute(dataset, "trivet-escaped", H5T_STD_I32LE, Handle(H5Screate(H5S_SCALAR)), &yes);
  dataset.close();
}

void write_contents(const std::string& path, const Tile& tile, const TileTypes& types) {
  const Handle creation = timeless(H5P_FILE_CREATE);
  checked(H5Pset_userblock(creation, user_block_bytes));
  Handle file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, file_access());
  set_encoding(file, "anndata", "0.1.0");
  set_attribute(file, "trivet-format", H5T_STD_I32LE, Handle(H5Screate(H5S_SCALAR)), &native_version);
  set_text(file, "trivet-row-key", types.keys[row_axis]->name());
  set_text(file, "trivet-col-key", types.keys[col_axis]->name());
  set_text(file, "trivet-semiring", types.kernels->semiring());
  write_matrix(file, tile, types);
  for (const Axis axis : {row_axis, col_axis}) {
    const Handle frame = make_group(file, axis == row_axis ? "obs" : "var");
    set_encoding(frame, "dataframe", "0.2.0");
    set_text(frame, "_index", "_index");
    set_attribute(frame, "column-order", string_type(), space_of(0), nullptr);
    if (axis == col_axis && types.keys[row_axis] == types.keys[col_axis] && tile.rows->equals(*tile.cols)) {
      link(file, "obs/_index", "var/_index");
    } else {
      write_keys(frame, *tile.keys(axis), *types.keys[axis]);
    }
  }
  file.close();
}

}  // namespace

bool has_native_name(const std::string& path) {
  const std::string extension = extension_of(path);
  return extension == ".h5ad" || extension == ".h5";
}

void write_native(const std::string& path, const Tile& tile, const TileTypes& types) {
  OutputFile output(path);
  if (output.is_direct()) throw Error(path + ": HDF5 cannot be written to a pipe or a device\n  name a file");
  try {
    const QuietHdf5 quiet;
    write_contents(output.file().live_path(), tile, types);
  } catch (const Hdf5Failure&) {
    throw Error(path + ": cannot write the HDF5 file\n  check that the disk has room");
  }
  output.file().write_at(0, seal_of(output.file()));
  output.commit();
}

}  // namespace trivet::detail
