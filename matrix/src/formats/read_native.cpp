#include <fmt/core.h>

#include "formats/hdf5.hpp"
#include "formats/native.hpp"
#include "io/split_line.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

/// Deflate shrinks data at most about a thousandfold, so a dataset that claims more is not really there.
constexpr std::uint64_t most_compression = 1100;

void require(bool holds) {
  if (!holds) throw Hdf5Failure{};
}

/// HDF5 can crash on damaged bytes, and its own checksums miss the keys. So it sees no file whose seal is broken.
void check_seal(const InputFile& input) {
  const File file = input.open();
  std::string block(user_block_bytes, '\0');
  file.read_at(0, block.data(), block.size());
  if (!block.starts_with(seal_prefix)) {
    throw Error(input.name +
                ": this HDF5 file was not written by Trivet, or another tool has rewritten it\n"
                "  save its entries as lines of row, column and value");
  }
  if (!block.starts_with(seal_of(file))) {
    throw Error(input.name +
                ": the checksum does not match: the file is damaged, or was edited in place\n  restore it from a copy");
  }
}

std::string unescape(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; (at = text.find('%')) != std::string_view::npos; text.remove_prefix(at + 3)) {
    const std::optional<std::string> byte = from_hex(text.substr(at + 1, 2));
    if (!byte || byte->size() != 1) throw Hdf5Failure{};
    bytes.append(text.substr(0, at)).append(*byte);
  }
  return bytes.append(text);
}

class NativeFile {
 public:
  explicit NativeFile(const InputFile& input)
      : input_(input), file_(H5Fopen(input.path.c_str(), H5F_ACC_RDONLY, file_access())) {
    const Handle version = H5Aopen(file_, "trivet-format", H5P_DEFAULT);
    require(count_of(H5Aget_space(version)) == 1);
    int number = 0;
    checked(H5Aread(version, H5T_NATIVE_INT, &number));
    if (number > native_version) {
      throw Error(fmt::format("{}: the file has format version {}, and this Trivet reads up to {}\n  upgrade Trivet",
                              input.name, number, native_version));
    }
  }

  [[nodiscard]] std::string text(const char* name) const {
    const Handle attribute = H5Aopen(file_, name, H5P_DEFAULT);
    require(count_of(H5Aget_space(attribute)) == 1);
    char* data = nullptr;
    checked(H5Aread(attribute, string_type(), static_cast<void*>(&data)));
    const std::unique_ptr<char, herr_t (*)(void*)> owner(data, H5free_memory);
    return data == nullptr ? "" : data;
  }

  /// Throws `Error` if a number would change on the way to `type`.
  template <class T>
  [[nodiscard]] Buffer<T> numbers(const char* name, hid_t type) const {
    const Handle dataset = open(name);
    const std::size_t count = count_of(H5Dget_space(dataset));
    require(count / most_compression <= input_.size);
    bool changed = false;
    const auto refuse = [](H5T_conv_except_t kind, hid_t, hid_t, void*, void*, void* flag) {
      return (*static_cast<bool*>(flag) = kind != H5T_CONV_EXCEPT_PRECISION) ? H5T_CONV_ABORT : H5T_CONV_UNHANDLED;
    };
    const Handle transfer = H5Pcreate(H5P_DATASET_XFER);
    checked(H5Pset_type_conv_cb(transfer, refuse, &changed));
    Buffer<T> values(count);
    const herr_t status = count == 0 ? 0 : H5Dread(dataset, type, H5S_ALL, H5S_ALL, transfer, values.data());
    if (changed) refuse_values();
    checked(status);
    return values;
  }

  [[nodiscard]] Values values(const ValueType& type) const {
    const NumberType& number = *type.number;
    Buffer<Word> words = numbers<Word>("X/data", number.floating    ? H5T_NATIVE_DOUBLE
                                                 : number.is_signed ? H5T_NATIVE_INT64
                                                                    : H5T_NATIVE_UINT64);
    const auto fits = [&](Word word) {
      const auto whole = std::bit_cast<std::int64_t>(word.bits);
      return number.floating ? holds<float>(std::bit_cast<double>(word.bits))
                             : whole >= number.lowest && whole <= number.highest;
    };
    if (!type.is_word && !std::ranges::all_of(words, fits)) refuse_values();
    return number.from_words(std::move(words));
  }

  [[nodiscard]] Dictionary::Numbering keys(Axis axis, const KeyType& type) const {
    const std::string stored = text(axis == row_axis ? "trivet-row-key" : "trivet-col-key");
    const auto mismatch = [&](std::string_view found) {
      return Error(fmt::format("{}: {}, and the matrix takes {} keys\n  read them as trivet::Key", input_.name, found,
                               type.name()));
    };
    if (type.kind == KeyType::Kind::encoded && stored != type.name()) throw mismatch("the keys are " + quoted(stored));
    const Handle dataset = open(axis == row_axis ? "obs/_index" : "var/_index");
    const bool escaped = checked(H5Aexists(dataset, "trivet-escaped")) > 0;
    Texts encoded;
    for_each_string(dataset, [&](std::string_view key) {
      if (!type.parse(escaped ? unescape(key) : key, encoded)) throw mismatch("a key is " + quoted(key));
    });
    if (type.kind == KeyType::Kind::unit && encoded.size() != 1)
      throw Error(input_.name + ": this is a matrix, not a vector\n  use read_matrix");
    return Dictionary::of(encoded);
  }

  [[nodiscard]] std::size_t size_of(const char* name) const { return count_of(H5Dget_space(open(name))); }

 private:
  static std::size_t count_of(const Handle& space) {
    return static_cast<std::size_t>(checked(H5Sget_simple_extent_npoints(space)));
  }

  [[noreturn]] void refuse_values() const {
    throw Error(input_.name + ": the file has a number that the matrix's value type cannot hold\n  read it as double");
  }

  /// Opens a dataset that lies wholly in this file.
  [[nodiscard]] Handle open(const char* name) const {
    const Handle access = H5Pcreate(H5P_DATASET_ACCESS);
    checked(H5Pset_elink_cb(
        access, [](const char*, const char*, const char*, const char*, unsigned*, hid_t, void*) { return -1; },
        nullptr));
    Handle dataset = H5Dopen2(file_, name, access);
    const Handle creation = H5Dget_create_plist(dataset);
    require(H5Pget_external_count(creation) == 0 && H5Pget_layout(creation) != H5D_VIRTUAL);
    return dataset;
  }

  void for_each_string(const Handle& dataset, FunctionRef<void(std::string_view)> use) const {
    const std::size_t count = count_of(H5Dget_space(dataset));
    require(count <= input_.size);
    std::vector<Buffer<char>> arena;  // HDF5 allocates each string from here, which is quicker and frees them all
    const auto allocate = [](std::size_t size, void* info) -> void* {
      constexpr std::size_t block = std::size_t{1} << 16;
      auto& blocks = *static_cast<std::vector<Buffer<char>>*>(info);
      if (blocks.empty() || blocks.back().size() + size > block) blocks.emplace_back().reserve(block);
      return blocks.back().extend(size);
    };
    const Handle transfer = H5Pcreate(H5P_DATASET_XFER);
    checked(H5Pset_vlen_mem_manager(transfer, allocate, &arena, [](void*, void*) {}, nullptr));
    Buffer<const char*> strings(count, nullptr);
    if (count > 0)
      checked(H5Dread(dataset, string_type(), H5S_ALL, H5S_ALL, transfer, static_cast<void*>(strings.data())));
    for (const char* string : strings) use(string == nullptr ? "" : string);
  }

  const InputFile& input_;
  QuietHdf5 quiet_;
  Handle file_;
};

template <class F>
auto with_native_file(const InputFile& input, const F& read) {
  check_seal(input);
  try {
    return read(NativeFile(input));
  } catch (const Hdf5Failure&) {
    throw Error(input.name + ": the file's contents do not follow Trivet's format\n  write it again");
  }
}

}  // namespace

Tile read_native(const InputFile& file, const TileTypes& types, bool transpose, bool binary) {
  return with_native_file(file, [&](const NativeFile& native) {
    // A vector reads a file of one row as it does a file of one column.
    const bool is_vector = types.is_unit(row_axis) != types.is_unit(col_axis);
    const bool swap = is_vector ? (native.size_of("var/_index") == 1) != types.is_unit(col_axis) : transpose;
    const Dictionary::Numbering rows = native.keys(row_axis, *types.keys[swap ? col_axis : row_axis]);
    const Dictionary::Numbering cols = native.keys(col_axis, *types.keys[swap ? row_axis : col_axis]);

    Tile stored;
    stored.offsets = native.numbers<std::uint64_t>("X/indptr", H5T_NATIVE_UINT64);
    Buffer<std::uint32_t> col_ids = native.numbers<std::uint32_t>("X/indices", H5T_NATIVE_UINT32);
    const Values values = binary ? types.number_one() : native.values(types.values());
    require(stored.offsets.size() == rows.ids.size() + 1 && stored.offsets[0] == 0 &&
            std::ranges::is_sorted(stored.offsets));
    require(stored.offsets[rows.ids.size()] == col_ids.size() && (binary || values.count == col_ids.size()));

    Buffer<std::uint32_t> row_ids(col_ids.size());
    parallel_rows(stored.offsets, [&](std::size_t begin, std::size_t end) {
      for (std::size_t row = begin; row < end; ++row) {
        for (std::size_t at = stored.offsets[row]; at < stored.offsets[row + 1]; ++at) {
          require(col_ids[at] < cols.ids.size());
          row_ids[at] = rows.ids[row];
          col_ids[at] = cols.ids[col_ids[at]];
        }
      }
    });
    if (swap) std::swap(row_ids, col_ids);
    std::vector<Triples> triples;
    triples.push_back({std::move(row_ids), std::move(col_ids), values});
    return sort_triples(std::move(triples), (swap ? cols : rows).dictionary, (swap ? rows : cols).dictionary);
  });
}

StoredType native_type(const InputFile& file) {
  return with_native_file(file, [](const NativeFile& native) {
    return StoredType{native.text("trivet-semiring"), native.text("trivet-row-key") != "unit",
                      native.text("trivet-col-key") != "unit"};
  });
}

}  // namespace trivet::detail
