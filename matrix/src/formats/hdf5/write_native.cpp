#include <fmt/core.h>

#include "formats/escapes.hpp"
#include "formats/hdf5/files.hpp"
#include "formats/hdf5/filters.hpp"
#include "formats/hdf5/library.hpp"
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

/// An array in chunks, with its filters applied.
struct PackedArray {
  hsize_t count;
  hsize_t chunk = std::clamp<hsize_t>(count, 1, chunk_elements);
  std::vector<Buffer<char>> chunks = std::vector<Buffer<char>>(divide_up(count, chunk));
};

/// `fill(first, count, out)` writes some of the values, which have `value_bytes` each.
PackedArray pack(hsize_t count, std::size_t value_bytes, bool compress,
                 FunctionRef<void(std::size_t, std::size_t, char*)> fill) {
  PackedArray array{count};
  parallel_for(array.chunks.size(), [&](std::size_t i) {
    const std::size_t size = std::min(array.chunk, count - i * array.chunk);
    Buffer<char> bytes(array.chunk * value_bytes);
    fill(i * array.chunk, size, bytes.data());
    std::fill(bytes.data() + size * value_bytes, bytes.end(), 0);
    array.chunks[i] = apply_filters({bytes.data(), bytes.size()}, value_bytes, compress);
  });
  return array;
}

template <class T>
PackedArray pack_indices(const Array<T>& indices, bool narrow, bool compress) {
  return pack(indices.size(), narrow ? 4 : 8, compress, [&](std::size_t first, std::size_t count, void* out) {
    narrow ? static_cast<void>(std::copy_n(&indices[first], count, static_cast<std::uint32_t*>(out)))
           : static_cast<void>(std::copy_n(&indices[first], count, static_cast<std::uint64_t*>(out)));
  });
}

PackedArray pack_values(const Values& values, bool compress) {
  const std::size_t size = values.type->size;
  return pack(values.count, size, compress, [&](std::size_t first, std::size_t count, char* out) {
    std::copy_n(values.as<char>() + first * size, count * size, out);
  });
}

struct PackedMatrix {
  bool is_compressed, is_narrow;
  PackedArray pointers, indices, values, fill;
};

PackedMatrix pack_matrix(const Tile& tile, const TileTypes& types, bool compress) {
  const bool narrow = std::in_range<std::int32_t>(tile.entries());
  return {compress,
          narrow,
          pack_indices(tile.offsets, narrow, compress),
          pack_indices(tile.ids, narrow, compress),
          pack_values(with_entry_values(tile).values, compress),
          pack_values(types.kernels->zero(), compress)};
}

void write_array(hid_t group, const char* name, hid_t type, const PackedArray& array, bool is_compressed) {
  const hsize_t unlimited = H5S_UNLIMITED;
  const Handle properties = timeless(H5P_DATASET_CREATE);
  checked(H5Pset_chunk(properties, 1, &array.chunk));
  if (is_compressed) {
    checked(H5Pset_shuffle(properties));
    checked(H5Pset_deflate(properties, 1));
  }
  checked(H5Pset_fletcher32(properties));
  Handle dataset = H5Dcreate2(group, name, type, Handle(H5Screate_simple(1, &array.count, &unlimited)), H5P_DEFAULT,
                              properties, H5P_DEFAULT);
  for (hsize_t first = 0; const Buffer<char>& chunk : array.chunks) {
    checked(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, &first, chunk.size(), chunk.data()));
    first += array.chunk;
  }
  dataset.close();
}

void write_matrix(hid_t file, const Tile& tile, const TileTypes& types, const PackedMatrix& packed) {
  const Handle group = make_group(file, "X");
  set_encoding(group, "csr_matrix", "0.1.0");
  const std::array<std::uint64_t, 2> shape = {tile.rows->size(), tile.cols->size()};
  set_attribute(group, "shape", H5T_STD_I64LE, space_of(2), shape.data());

  const bool narrow = packed.is_narrow;
  const hid_t index = narrow ? H5T_STD_I32LE : H5T_STD_I64LE;
  const FileType value = file_type(types.values());
  set_text(
      group, "binsparse",
      fmt::format(
          R"({{"binsparse":{{"version":"0.1","format":"CSR","shape":[{0},{1}],"number_of_stored_values":{2},"fill":true,)"
          R"("data_types":{{"pointers_to_1":"{3}","indices_1":"{3}","values":"{4}","fill_value":"{4}"}}}}}})",
          shape[0], shape[1], tile.entries(), narrow ? "int32" : "int64", value.name));
  write_array(group, "indptr", index, packed.pointers, packed.is_compressed);
  write_array(group, "indices", index, packed.indices, packed.is_compressed);
  write_array(group, "data", value.id, packed.values, packed.is_compressed);
  write_array(group, "fill_value", value.id, packed.fill, packed.is_compressed);
  link(group, "indptr", "pointers_to_1");
  link(group, "indices", "indices_1");
  link(group, "data", "values");
}

/// `text` with `%` as `%XX` and, unless it is text, NUL and all bytes outside ASCII too.
std::string escape(std::string_view text) {
  return percent_encoded(text,
                         [valid = is_text(text)](unsigned char byte) { return valid || (byte > 0 && byte < 0x80); });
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

void write_frames(hid_t file, const Tile& tile, const TileTypes& types) {
  const QuietHdf5 quiet;  // on this thread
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
}

/// HDF5 writes the keys on one thread, so the arrays are compressed meanwhile.
void write_contents(const std::string& path, const Tile& tile, const TileTypes& types, bool compress) {
  const std::scoped_lock no_fork(hdf5_mutex());
  const QuietHdf5 quiet;
  const Handle creation = timeless(H5P_FILE_CREATE);
  checked(H5Pset_userblock(creation, user_block_bytes));
  Handle file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, file_access());
  set_encoding(file, "anndata", "0.1.0");
  set_attribute(file, "trivet-format", H5T_STD_I32LE, Handle(H5Screate(H5S_SCALAR)), &native_version);
  set_text(file, "trivet-row-key", types.keys[row_axis]->name());
  set_text(file, "trivet-col-key", types.keys[col_axis]->name());
  set_text(file, "trivet-semiring", types.kernels->semiring());
  std::optional<PackedMatrix> packed;
  parallel_for(2, [&](std::size_t i) {
    i == 0 ? write_frames(file, tile, types) : static_cast<void>(packed = pack_matrix(tile, types, compress));
  });
  write_matrix(file, tile, types, packed.value());
  file.close();
}

}  // namespace

bool has_native_name(const std::string& path) {
  const std::string extension = extension_of(path);
  return extension == ".h5ad" || extension == ".h5" || extension == ".hdf5";
}

void write_native(const std::string& path, const Tile& tile, const TileTypes& types, bool compress,
                  const std::string& temp_dir) {
  OutputFile output(path);
  const File spare = output.is_direct() ? File::temporary(temp_dir) : File();  // HDF5 must be able to go back
  const File& file = output.is_direct() ? spare : output.file();
  try {
    write_contents(file.live_path(), tile, types, compress);
  } catch (const Hdf5Failure&) {
    throw Error(path + ": cannot write the HDF5 file\n  check that the disk has room");
  }
  file.write_at(0, seal_of(file));
  Buffer<char> bytes(std::size_t{1} << 18);
  while (const std::size_t count = output.is_direct() ? file.read(bytes.data(), bytes.size()) : 0)
    output.write({bytes.data(), count});
  output.commit();
}

}  // namespace trivet::detail
