#include <fmt/core.h>
#include <unistd.h>

#include <ranges>

#include "formats/escapes.hpp"
#include "formats/hdf5/files.hpp"
#include "formats/hdf5/library.hpp"
#include "formats/hdf5/packed_array.hpp"
#include "io/split_line.hpp"
#include "io/text_output.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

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

struct PackedMatrix {
  bool is_compressed, is_narrow;
  PackedArray pointers, indices, values, fill;

  PackedMatrix(const OrderedMatrix& matrix, const TileTypes& types, bool compress, const File& spool)
      : is_compressed(compress),
        is_narrow(std::in_range<std::int32_t>(matrix.entries)),
        pointers(matrix.rows->size() + 1, is_narrow ? 4 : 8, compress, spool),
        indices(matrix.entries, is_narrow ? 4 : 8, compress, spool),
        values(matrix.entries, types.values().size, compress, spool),
        fill(1, types.values().size, compress, spool) {
    std::uint64_t before = 0;
    matrix.for_each_strip([&](const Tile& strip) {
      pointers.append_indices(std::span(strip.offsets).first(strip.row_count()),
                              std::exchange(before, before + strip.entries()));
      indices.append_indices(std::span(strip.ids), 0);
      values.append_values(with_entry_values(strip).values);
    });
    pointers.append_indices(std::span(&matrix.entries, 1), 0);
    fill.append_values(types.kernels->zero());
  }
};

void write_array(hid_t group, const char* name, hid_t type, const PackedArray& array, bool is_compressed) {
  const hsize_t count = array.count;
  const hsize_t chunk_size = array.chunk;
  const hsize_t unlimited = H5S_UNLIMITED;
  const Handle properties = timeless(H5P_DATASET_CREATE);
  checked(H5Pset_chunk(properties, 1, &chunk_size));
  if (is_compressed) {
    checked(H5Pset_shuffle(properties));
    checked(H5Pset_deflate(properties, 1));
  }
  checked(H5Pset_fletcher32(properties));
  Handle dataset = H5Dcreate2(group, name, type, Handle(H5Screate_simple(1, &count, &unlimited)), H5P_DEFAULT,
                              properties, H5P_DEFAULT);
  hsize_t first = 0;
  array.for_each_chunk([&](const Buffer<char>& chunk) {
    checked(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, &first, chunk.size(), chunk.data()));
    first += array.chunk;
  });
  dataset.close();
}

void write_matrix(hid_t file, const OrderedMatrix& matrix, const TileTypes& types, const PackedMatrix& packed) {
  const Handle group = make_group(file, "X");
  set_encoding(group, "csr_matrix", "0.1.0");
  const std::array<std::uint64_t, 2> shape = {matrix.rows->size(), matrix.cols->size()};
  set_attribute(group, "shape", H5T_STD_I64LE, space_of(2), shape.data());

  const bool narrow = packed.is_narrow;
  const hid_t index = narrow ? H5T_STD_I32LE : H5T_STD_I64LE;
  const FileType value = file_type(types.values());
  set_text(
      group, "binsparse",
      fmt::format(
          R"({{"binsparse":{{"version":"0.1","format":"CSR","shape":[{0},{1}],"number_of_stored_values":{2},"fill":true,)"
          R"("data_types":{{"pointers_to_1":"{3}","indices_1":"{3}","values":"{4}","fill_value":"{4}"}}}}}})",
          shape[0], shape[1], matrix.entries, narrow ? "int32" : "int64", value.name));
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
  constexpr hsize_t batch = 1 << 16;
  const auto is_plain = [&](std::size_t id) { return is_text(type.spell(keys.keys()[id])); };
  const bool may_be_any_bytes = type.kind == KeyType::Kind::text || type.kind == KeyType::Kind::mixed;
  const bool escaped =
      may_be_any_bytes && !std::ranges::all_of(std::views::iota(std::size_t{0}, keys.size()), is_plain);
  const Handle space = space_of(keys.size());
  Handle dataset =
      H5Dcreate2(group, "_index", string_type(), space, H5P_DEFAULT, timeless(H5P_DATASET_CREATE), H5P_DEFAULT);
  for (hsize_t first = 0; first < keys.size(); first += batch) {
    const hsize_t count = std::min(batch, keys.size() - first);
    const Buffer<std::string> texts = tabulate<std::string>(count, [&](std::size_t i) {
      std::string text = type.spell(keys.keys()[first + i]);
      return escaped ? escape(text) : text;
    });
    const auto pointers = tabulate<const char*>(count, [&](std::size_t i) { return texts[i].c_str(); });
    checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, &first, nullptr, &count, nullptr));
    checked(H5Dwrite(dataset, string_type(), space_of(count), space, H5P_DEFAULT,
                     static_cast<const void*>(pointers.data())));
  }
  set_encoding(dataset, "string-array", "0.2.0");
  if (const std::int32_t yes = 1; escaped)
    set_attribute(dataset, "trivet-escaped", H5T_STD_I32LE, Handle(H5Screate(H5S_SCALAR)), &yes);
  dataset.close();
}

void write_frames(hid_t file, const OrderedMatrix& matrix, const TileTypes& types) {
  const QuietHdf5 quiet;  // on this thread
  for (const Axis axis : {row_axis, col_axis}) {
    const Handle frame = make_group(file, axis == row_axis ? "obs" : "var");
    set_encoding(frame, "dataframe", "0.2.0");
    set_text(frame, "_index", "_index");
    set_attribute(frame, "column-order", string_type(), space_of(0), nullptr);
    if (axis == col_axis && types.keys[row_axis] == types.keys[col_axis] && matrix.rows->equals(*matrix.cols)) {
      link(file, "obs/_index", "var/_index");
    } else {
      write_keys(frame, *matrix.keys(axis), *types.keys[axis]);
    }
  }
}

/// HDF5 writes the keys on one thread, so the arrays of a matrix in memory are compressed meanwhile.
void write_contents(const std::string& path, const OrderedMatrix& matrix, const TileTypes& types, bool compress,
                    const std::string& temp_dir) {
  const File spool = matrix.is_in_memory ? File() : File::temporary(temp_dir);
  std::optional<PackedMatrix> packed;
  if (!matrix.is_in_memory) packed.emplace(matrix, types, compress, spool);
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
  parallel_for(packed ? 1 : 2, [&](std::size_t i) {
    i == 0 ? write_frames(file, matrix, types) : void(packed.emplace(matrix, types, compress, spool));
  });
  write_matrix(file, matrix, types, packed.value());
  file.close();
}

}  // namespace

void write_native(const std::string& path, const OrderedMatrix& matrix, const TileTypes& types, bool compress,
                  const std::string& temp_dir) {
  OutputFile output(path);
  const File spare = output.is_direct() ? File::temporary(temp_dir) : File();  // HDF5 must be able to go back
  const File& file = output.is_direct() ? spare : output.file();
  try {
    write_contents(file.live_path(), matrix, types, compress, temp_dir);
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
