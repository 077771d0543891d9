// The entries of a stored matrix become tiles, a slice at a time. Only the keys and the pointers are held whole.

#include <fmt/core.h>

#include <numeric>

#include "formats/hdf5/files.hpp"
#include "formats/hdf5/library.hpp"
#include "formats/hdf5/stored_keys.hpp"
#include "trivet/io/shown.hpp"
#include "trivet/kernels/elementwise.hpp"

namespace trivet::detail {
namespace {

using Form = StoredMatrix::Form;

/// HDF5's own checksums miss the keys.
void check_seal(const InputFile& input) {
  const File file = input.open();
  std::string block(user_block_bytes, '\0');
  file.read_at(0, block.data(), block.size());
  if (block.starts_with(seal_prefix) && !block.starts_with(seal_of(file)))
    throw Error(input.name +
                ": the checksum does not match: the file is damaged, or was edited in place\n  restore it from a copy");
}

std::optional<StoredType> type_of(const Hdf5Reader& reader) {
  const Hdf5Object& root = reader.tree().at("");
  if (!root.numbers.contains("trivet-format")) return std::nullopt;
  if (const std::int64_t version = root.numbers.at("trivet-format")[0]; version > native_version)
    throw reader.error(fmt::format("the file has format version {}, and this Trivet reads up to {}\n  upgrade Trivet",
                                   version, native_version));
  return StoredType{root.text("trivet-semiring"), root.text("trivet-row-key") != "unit",
                    root.text("trivet-col-key") != "unit"};
}

/// Where a native file is damaged, its seal says so better than whatever else fails.
template <class F>
auto with_reader(const InputFile& file, const F& use) {
  try {
    return use(Hdf5Reader(file));
  } catch (const Error&) {
    check_seal(file);
    throw;
  } catch (const NumberChanges&) {
    throw Error(file.name + ": the file has a number that the matrix's value type cannot hold\n  read it as double");
  }
}

bool is_identity(const Dictionary::Numbering& numbering) {
  return numbering.ids.size() == numbering.dictionary->size() && std::ranges::is_sorted(numbering.ids);
}

class MatrixReader {
 public:
  MatrixReader(const InputFile& file, const Hdf5Reader& reader, const StoredMatrix& matrix, const TileTypes& types,
               const ReadOptions& options, std::size_t slice_bytes, FunctionRef<void(Tile)> emit)
      : file_(file),
        reader_(reader),
        matrix_(matrix),
        types_(types),
        options_(options),
        emit_(emit),
        is_native_(type_of(reader).has_value()),
        swap_(swaps_axes(types, matrix.shape, options.transpose, file.name)),
        keys_(file, reader, matrix, {types.keys[turned(row_axis)], types.keys[turned(col_axis)]}),
        slice_(std::max({slice_bytes / bytes_per_entry, matrix.shape[0] / 2, matrix.shape[1] / 2, std::size_t{16}})) {}

  std::uint64_t read() {
    check_fill();
    if (matrix_.form == Form::compressed) {
      read_compressed();
    } else if (!matrix_.values.empty()) {
      matrix_.form == Form::dense ? read_dense() : read_coordinates();
    }
    const auto& keys = keys_.get();
    if (!has_all_keys_) add({}, true);
    return matrix_.shape[0] + matrix_.shape[1] - keys[0].dictionary->size() - keys[1].dictionary->size();
  }

 private:
  static constexpr std::size_t bytes_per_entry = 24;

  [[nodiscard]] Axis turned(Axis axis) const { return swap_ ? across(axis) : axis; }
  [[nodiscard]] Axis minor() const { return across(matrix_.major); }

  [[nodiscard]] Buffer<Word> read_words(const std::string& path, Box box) const {
    Buffer<Word> words(box.size[0] * box.size[1]);
    void* const out = words.data();
    number_.floating    ? reader_.read(path, box, static_cast<double*>(out))
    : number_.is_signed ? reader_.read(path, box, static_cast<std::int64_t*>(out))
                        : reader_.read(path, box, static_cast<std::uint64_t*>(out));
    const auto fits = [&](Word word) {
      const auto whole = std::bit_cast<std::int64_t>(word.bits);
      return number_.floating ? holds<float>(std::bit_cast<double>(word.bits))
                              : whole >= number_.lowest && whole <= number_.highest;
    };
    if (number_.is_narrow && !std::ranges::all_of(words, fits)) throw NumberChanges{};
    const Values borrowed{nullptr, {std::shared_ptr<void>(), out}, number_.floating && !is_native_ ? words.size() : 0};
    if (count_values<double>(borrowed, [](double value) { return std::isnan(value); }) > 0)
      throw reader_.error(in_quotes(path) +
                          " has a missing value (NaN)\n  replace it, or ignore all values with --binary");
    return words;
  }

  [[nodiscard]] Buffer<Word> read_values(std::uint64_t first, std::uint64_t count) const {
    if (options_.binary || count == 0) return {};
    if (!matrix_.has_one_value) return read_words(matrix_.values, reader_.range(matrix_.values, first, count));
    return {count, read_words(matrix_.values, reader_.range(matrix_.values, 0, 1))[0]};
  }

  [[nodiscard]] Buffer<std::uint32_t> read_positions(const std::string& path, Axis axis, std::uint64_t first,
                                                     std::uint64_t count) const {
    const auto outside = [&] { return reader_.malformed(in_quotes(path) + " has a position outside the matrix"); };
    try {
      Buffer<std::uint32_t> ids =
          count == 0 ? Buffer<std::uint32_t>() : reader_.read<std::uint32_t>(path, first, count);
      const auto is_outside = [size = static_cast<std::uint32_t>(matrix_.shape[axis])](std::uint32_t id) {
        return id >= size;
      };
      if (count_values<std::uint32_t>({nullptr, {std::shared_ptr<void>(), ids.data()}, ids.size()}, is_outside) > 0)
        throw outside();
      return ids;
    } catch (const NumberChanges&) {
      throw outside();
    }
  }

  void check_fill() const {
    if (matrix_.fill.empty() || options_.binary) return;
    const Word fill = read_words(matrix_.fill, reader_.range(matrix_.fill, 0, 1))[0];
    if (fill.bits != number_.to_words(types_.kernels->zero()).real[0].bits)
      throw reader_.error(
          "the cells that are not stored have a value other than the semiring's zero\n  name the semiring with that "
          "zero, as in --semiring min-plus");
  }

  void require_length(const std::string& path, std::uint64_t entries) const {
    if (matrix_.values.empty()   ? entries == 0
        : matrix_.has_spare_room ? reader_.dataset(path).count() >= entries
                                 : reader_.dataset(path).count() == entries)
      return;
    throw reader_.malformed(fmt::format("{} does not have the {} values that it should", in_quotes(path), entries));
  }

  /// Takes entries under the file's positions. A tile of a slice has only the keys that it uses, and the last has all.
  void add(Entries entries, bool is_last) {
    const auto& keys = keys_.get();
    mirror(entries, 0, matrix_.symmetry, number_, file_.name);
    std::array<DictionaryPtr, 2> dictionaries;
    for (const Axis axis : {row_axis, col_axis}) {
      if (!is_identity(keys[axis])) entries.ids[axis] = translate(entries.ids[axis], keys[axis].ids.data());
      const bool is_whole = is_last || types_.is_unit(turned(axis));
      dictionaries[turned(axis)] =
          is_whole ? keys[axis].dictionary : only_used(keys[axis].dictionary, entries.ids[axis]);
    }
    if (swap_) std::swap(entries.ids[row_axis], entries.ids[col_axis]);
    std::vector<Triples> parts;
    parts.push_back(std::move(entries).to_triples(types_));
    has_all_keys_ = is_last;
    emit_(sort_triples(std::move(parts), dictionaries[row_axis], dictionaries[col_axis]));
  }

  void read_coordinates() {
    const std::uint64_t count = reader_.dataset(matrix_.minors).count();
    if (!matrix_.majors.empty()) require_length(matrix_.majors, count);
    if (!matrix_.has_one_value) require_length(matrix_.values, count);
    for (std::uint64_t first = 0; first < count; first += slice_) {
      const std::uint64_t size = std::min(slice_, count - first);
      Entries entries{{}, {read_values(first, size), {}}};
      entries.ids[matrix_.major] = matrix_.majors.empty() ? Buffer<std::uint32_t>(size, 0)
                                                          : read_positions(matrix_.majors, matrix_.major, first, size);
      entries.ids[minor()] = read_positions(matrix_.minors, minor(), first, size);
      add(std::move(entries), first + size == count);
    }
  }

  [[nodiscard]] Array<std::uint64_t> read_pointers(std::uint64_t runs) const {
    const auto disorder = [&] {
      return reader_.malformed(in_quotes(matrix_.pointers) + " does not ascend from 0, or has the wrong length");
    };
    if (reader_.dataset(matrix_.pointers).count() != runs + 1) throw disorder();
    try {
      Array<std::uint64_t> pointers = reader_.read<std::uint64_t>(matrix_.pointers, 0, runs + 1);
      if (pointers[0] != 0 || !std::ranges::is_sorted(pointers)) throw disorder();
      return pointers;
    } catch (const NumberChanges&) {
      throw disorder();
    }
  }

  void read_compressed() {
    const bool lists_majors = !matrix_.majors.empty();
    const std::uint64_t runs = lists_majors ? reader_.dataset(matrix_.majors).count() : matrix_.shape[matrix_.major];
    const Array<std::uint64_t> pointers = read_pointers(runs);
    const Buffer<std::uint32_t> majors = read_positions(matrix_.majors, matrix_.major, 0, lists_majors ? runs : 0);
    const std::uint64_t count = pointers[runs];
    require_length(matrix_.minors, count);
    if (!matrix_.has_one_value) require_length(matrix_.values, count);
    for (std::uint64_t first = 0; first < count; first += slice_) {
      const std::uint64_t size = std::min(slice_, count - first);
      Entries entries{{}, {read_values(first, size), {}}};
      entries.ids[minor()] = read_positions(matrix_.minors, minor(), first, size);
      if (size == count && !lists_majors && take_as_it_is(pointers, entries)) return;
      std::uint32_t* const ids = entries.ids[matrix_.major].extend(size);
      parallel_ranges(size, [&](std::size_t at, std::size_t end) {
        for (auto run = static_cast<std::size_t>(std::ranges::upper_bound(pointers, first + at) - pointers.begin()) - 1;
             at < end; ++run) {
          for (const std::size_t stop = std::min(end, pointers[run + 1] - first); at < stop; ++at)
            ids[at] = lists_majors ? majors[run] : static_cast<std::uint32_t>(run);
        }
      });
      add(std::move(entries), first + size == count);
    }
  }

  /// Where the keys and the entries are in order and do not repeat, as in a native file, the arrays are the tile.
  bool take_as_it_is(const Array<std::uint64_t>& pointers, Entries& entries) {
    const auto& keys = keys_.get();
    if (matrix_.symmetry != Symmetry::general || !is_identity(keys[row_axis]) || !is_identity(keys[col_axis]))
      return false;
    std::atomic<bool> ascends = true;
    parallel_rows(pointers, [&, ids = entries.ids[minor()].data()](std::size_t begin, std::size_t end) {
      if (pointers[begin] == pointers[end]) return;
      std::size_t descents = vectorized([&] {
        return std::inner_product(ids + pointers[begin], ids + pointers[end] - 1, ids + pointers[begin] + 1,
                                  std::size_t{0}, std::plus<>(), std::greater_equal<>());
      });
      for (std::size_t run = begin; run < end; ++run) {  // those between two runs are in order
        const std::uint64_t at = pointers[run];
        descents -= at > pointers[begin] && at < pointers[run + 1] && ids[at - 1] >= ids[at] ? 1 : 0;
      }
      if (descents > 0) ascends = false;
    });
    if (!ascends) return false;
    const Triples triples = std::move(entries).to_triples(types_);
    const Tile tile{keys[matrix_.major].dictionary,
                    keys[minor()].dictionary,
                    0,
                    pointers,
                    matrix_.major == row_axis ? triples.cols : triples.rows,
                    triples.values.count == 1 ? Spread::one : Spread::by_entry,
                    triples.values};
    has_all_keys_ = true;
    emit_(turned(matrix_.major) == row_axis ? tile : transpose(tile));
    return true;
  }

  /// Whether each cell of a full table is other than 0.
  [[nodiscard]] Buffer<Word> read_presence(const Box& box) const {
    Buffer<double> cells(box.size[0] * box.size[1], 1.0);
    if (reader_.dataset(matrix_.values).has_numbers()) reader_.read(matrix_.values, box, cells.data());
    return tabulate<Word>(cells.size(), [&](std::size_t i) { return Word{cells[i] != 0 ? 1U : 0U}; });
  }

  /// Boxes follow the file's chunks, so that each is decompressed once. A flat array is one column of all cells.
  void read_dense() {
    const Hdf5Dataset& stored = reader_.dataset(matrix_.values);
    const std::uint64_t minors = matrix_.shape[minor()];
    if (stored.count() != matrix_.shape[0] * matrix_.shape[1])
      throw reader_.malformed(in_quotes(matrix_.values) + " has the wrong size");
    const std::uint64_t cells = std::min<std::uint64_t>(slice_, std::uint64_t{1} << 22);
    Extent step = stored.block;
    step[1] = std::min(std::max<std::uint64_t>(stored.size[1], 1),
                       step[1] * std::max<std::uint64_t>(1, cells / step[0] / step[1]));
    step[0] *= std::max<std::uint64_t>(1, cells / step[0] / step[1]);
    const bool skips = options_.binary || skips_zeros(types_, options_);
    const Blocks boxes(step, {{0, 0}, stored.size});
    Entries entries;
    for (std::size_t i = 0; i < boxes.count(); ++i) {
      const Box box = boxes.part(i);
      const Buffer<Word> words = options_.binary ? read_presence(box) : read_words(matrix_.values, box);
      for (std::size_t row = 0, at = 0; row < box.size[0]; ++row) {
        const std::uint64_t first_cell = (box.first[0] + row) * stored.size[1] + box.first[1];
        for (std::size_t col = 0; col < box.size[1]; ++col, ++at) {
          if (skips && words[at].bits == 0) continue;
          entries.ids[matrix_.major].push_back(
              static_cast<std::uint32_t>(stored.rank == 2 ? box.first[0] + row : (first_cell + col) / minors));
          entries.ids[minor()].push_back(
              static_cast<std::uint32_t>(stored.rank == 2 ? box.first[1] + col : (first_cell + col) % minors));
          if (!options_.binary) entries.words.real.push_back(words[at]);
        }
      }
      if (entries.size() >= slice_ || i + 1 == boxes.count()) add(std::exchange(entries, {}), i + 1 == boxes.count());
    }
  }

  const InputFile& file_;
  const Hdf5Reader& reader_;
  const StoredMatrix& matrix_;
  const TileTypes& types_;
  const NumberType& number_ = *types_.values().number;
  const ReadOptions& options_;
  FunctionRef<void(Tile)> emit_;
  bool is_native_;
  bool swap_;
  StoredKeys keys_;
  std::uint64_t slice_;  ///< in entries
  bool has_all_keys_ = false;
};

}  // namespace

std::uint64_t read_hdf5(const InputFile& file, const TileTypes& types, const ReadOptions& options, std::size_t budget,
                        std::size_t slice_bytes, FunctionRef<void(Tile)> emit) {
  check_seal(file);
  return with_reader(file, [&](const Hdf5Reader& reader) {
    const StoredMatrix matrix = find_matrix(reader, options.dataset);
    const std::uint64_t entries =
        matrix.values.empty() ? 0 : reader.dataset(matrix.has_one_value ? matrix.minors : matrix.values).count();
    for (const Axis axis : {row_axis, col_axis}) {
      // Keys that are really stored take room in the file.
      if (matrix.keys[axis].path.empty() || matrix.shape[axis] > file.size)
        check_stated_keys(matrix.shape[axis], entries, budget, file.name);
    }
    return MatrixReader(file, reader, matrix, types, options, slice_bytes, emit).read();
  });
}

std::string describe_hdf5(const InputFile& file, const std::string& dataset) {
  return with_reader(file,
                     [&](const Hdf5Reader& reader) { return type_of(reader), find_matrix(reader, dataset).format; });
}

std::optional<StoredType> native_type(const InputFile& file) { return with_reader(file, type_of); }

}  // namespace trivet::detail
