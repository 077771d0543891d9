#include <fmt/core.h>

#include "formats/escapes.hpp"
#include "formats/market.hpp"
#include "formats/text_fields.hpp"
#include "trivet/kernels/matching.hpp"
#include "trivet/kernels/selection.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t entries_per_block = std::size_t{1} << 15;

/// The position from 0 of each key.
struct Places {
  std::array<Buffer<std::uint32_t>, 2> of_key;
  std::array<std::size_t, 2> shape = {};
  bool are_listed = false;  ///< in comments
};

/// Where every key is a positive integer that a reader would accept as a size.
std::optional<Places> own_positions(const OrderedMatrix& matrix, const TileTypes& types) {
  Places positions;
  for (const Axis axis : {row_axis, col_axis}) {
    const Dictionary& keys = *matrix.keys(axis);
    const bool are_small = has_integers_as_tails(*types.keys[axis], keys);
    const std::uint32_t* const numbers = are_small ? keys.tails().data() : nullptr;
    const Texts* const texts = are_small ? nullptr : &keys.keys();
    positions.of_key[axis] = tabulate<std::uint32_t>(keys.size(), [&](std::size_t id) {
      if (are_small) return numbers[id] - 1;
      return types.is_unit(axis) ? 0
                                 : plain_integer<std::uint32_t>(types.keys[axis]->spell((*texts)[id])).value_or(0) - 1;
    });
    for (const std::uint32_t position : positions.of_key[axis])
      positions.shape[axis] = std::max(positions.shape[axis], std::size_t{position} + 1);
    if (types.keys[axis]->kind == KeyType::Kind::encoded ||
        positions.shape[axis] > std::min(most_spare_keys, 1'000'000 + 10 * (keys.size() + matrix.entries)))
      return std::nullopt;
  }
  return positions;
}

/// In key order. Rows and columns that share any key, as a graph's do, are numbered together; but a general array has
/// a value at each position, so each must have a key.
Places listed_positions(const OrderedMatrix& matrix, const TileTypes& types, const Banner& banner) {
  const DictionaryPtr all = types.keys[row_axis] == types.keys[col_axis] ? unite(matrix.rows, matrix.cols) : nullptr;
  const bool together = all && all->size() < matrix.rows->size() + matrix.cols->size() &&
                        !(banner.is_array && banner.symmetry == Symmetry::general);
  Places positions;
  for (const Axis axis : {row_axis, col_axis}) {
    const Dictionary& keys = *matrix.keys(axis);
    const Array<std::uint32_t> ids = keys.ids_in(together ? *all : keys);
    positions.of_key[axis].append(ids.data(), ids.size());
    positions.shape[axis] = together ? all->size() : keys.size();
  }
  positions.are_listed = true;
  return positions;
}

void list_keys(TextOutput& output, const OrderedMatrix& matrix, const TileTypes& types, const Places& positions) {
  for (const Axis axis : {row_axis, col_axis}) {
    const Texts& keys = matrix.keys(axis)->keys();
    for (std::size_t id = 0; id < keys.size(); ++id) {
      const std::string key = types.keys[axis]->spell(keys[id]);
      const auto stays = [valid = is_text(key)](unsigned char byte) { return byte > ' ' && (valid || byte < 0x80); };
      output.write(fmt::format("{}{} {} {}\n", key_comment, axis == row_axis ? "row" : "col",
                               positions.of_key[axis][id] + 1, percent_encoded(key, stays)));
    }
  }
}

void list_gaps(TextOutput& output, Axis axis, const Buffer<std::uint32_t>& positions, std::size_t size) {
  constexpr std::size_t line_length = 100;
  std::vector<bool> is_key(size);
  for (const std::uint32_t position : positions) is_key[position] = true;
  std::string runs;
  for (std::size_t at = 0; at < size; ++at) {
    if (!is_key[at]) {
      const std::size_t first = at;
      while (at + 1 < size && !is_key[at + 1]) ++at;
      (runs += ' ') += std::to_string(first + 1);
      if (at > first) (runs += '-') += std::to_string(at + 1);
    }
    if (runs.size() >= line_length || (at + 1 == size && !runs.empty()))
      output.write(fmt::format("{}{}{}\n", gaps_comment, axis == row_axis ? "row" : "col", std::exchange(runs, {})));
  }
}

DictionaryPtr numbers_below(std::size_t count) {
  Texts keys;
  for (std::uint32_t number = 0; number < count; ++number) encode_key<std::uint32_t>(number, keys);
  return std::make_shared<Dictionary>(std::move(keys));
}

bool same_values(const Buffer<Word>& a, const Buffer<Word>& b, bool floating) {
  return std::ranges::equal(a, b, [floating](Word x, Word y) {
    return floating ? std::bit_cast<double>(x) == std::bit_cast<double>(y) : x.bits == y.bits;
  });
}

/// The triangle that a file with this symmetry lists.
Tile lower_triangle(const Tile& tile, const Banner& banner, const TileTypes& types, const std::string& path) {
  const NumberType& number = *types.values().number;
  const Buffer<std::uint32_t> rows = row_ids(tile);
  Tile lower = with_entry_values(keep_entries(
      tile, tabulate<bool>(rows.size(), [&](std::size_t at) { return rows[at] >= banner.first_row(tile.ids[at]); })));
  std::vector<Triples> parts;
  Entries entries{{row_ids(lower), {}}, number.to_words(lower.values)};
  entries.ids[col_axis].append(lower.ids.data(), lower.entries());
  mirror(entries, 0, banner.symmetry, number, path);
  parts.push_back(std::move(entries).to_triples(types));
  const Tile whole = sort_triples(std::move(parts), tile.rows, tile.cols);
  const Words found = number.to_words(with_entry_values(whole).values);
  const Words wanted = number.to_words(with_entry_values(tile).values);
  const bool values_agree =
      same_values(found.real, wanted.real, number.floating) && same_values(found.imaginary, wanted.imaginary, true);
  if (!have_same_cells(whole, tile) || (banner.field != Banner::Field::pattern && !values_agree))
    throw Error(fmt::format("{}: the matrix is not {}\n  write it as general", path,
                            banner.text().substr(banner.text().rfind(' ') + 1)));
  return lower;
}

void require_whole_numbers(const Tile& tile, const NumberType& number, const std::string& path) {
  const auto is_whole = [](Word word) {
    return std::abs(std::bit_cast<double>(word)) < 0x1p53 &&
           std::bit_cast<double>(word) == std::trunc(std::bit_cast<double>(word));
  };
  if (number.floating && !std::ranges::all_of(number.to_words(with_own_values(tile).values).real, is_whole))
    throw Error(path + ": the matrix has a value that is no integer\n  write it as real");
}

/// The text of values, a line each, as the banner's field wants them.
class ValueLines {
 public:
  ValueLines(const Values& values, std::size_t begin, std::size_t end, const Banner& banner)
      : lines_(values.type->format(values, begin, end, ' ')),
        adds_zero_(banner.field == Banner::Field::complex && !values.type->number->is_complex) {}

  [[nodiscard]] std::size_t bytes() const { return lines_.joined().size(); }
  [[nodiscard]] const Texts& lines() const { return lines_; }
  char* put(std::size_t i, char* out) const {
    out = copy_padded(lines_[i], out);
    return adds_zero_ ? std::copy_n(" 0\n", 3, out - 1) : out;
  }

 private:
  Texts lines_;
  bool adds_zero_;
};

void write_coordinates(TextOutput& output, const Tile& tile, const TileTypes& types, const Places* positions,
                       const Banner& banner) {
  constexpr std::size_t room_per_line = 2 * 11 + 3;
  const Buffer<std::uint32_t> cuts = cut_rows(tile.offsets, entries_per_block);
  const bool is_shared = tile.spread == Spread::one;
  const auto format = [&](std::size_t block) {
    const std::size_t first = tile.offsets[cuts[block]];
    const std::size_t count = tile.offsets[cuts[block + 1]] - first;
    const ValueLines values(tile.values, is_shared ? 0 : first, is_shared ? 1 : first + count, banner);
    if (banner.field != Banner::Field::pattern) refuse_nan(values.lines().joined(), types);
    Buffer<char> text(count * (room_per_line + (is_shared ? values.bytes() : 0)) + values.bytes());
    char* out = text.data();
    const auto number = [&](Axis axis, std::uint32_t id) {
      return std::uint64_t{positions == nullptr ? id : positions->of_key[axis][id]} + 1;
    };
    for (std::uint32_t row = cuts[block]; row < cuts[block + 1]; ++row) {
      std::array<char, 2 * longest_number> own{};
      char* const end = write_number(own.data(), number(row_axis, tile.first_row + row));
      *end = ' ';
      for (std::size_t at = tile.offsets[row]; at < tile.offsets[row + 1]; ++at) {
        out = write_number(copy_padded({own.data(), end + 1}, out), number(col_axis, tile.ids[at]));
        *out++ = banner.field == Banner::Field::pattern ? '\n' : ' ';
        if (banner.field != Banner::Field::pattern) out = values.put(is_shared ? 0 : at - first, out);
      }
    }
    text.resize(static_cast<std::size_t>(out - text.data()));
    return text;
  };
  write_in_order(output, cuts.size() - 1, format);
}

void write_array(TextOutput& output, const Tile& tile, const TileTypes& types, const Banner& banner) {
  const std::size_t height = tile.rows->size();
  const Values by_column = transpose(types.kernels->dense(tile)).values;
  const std::size_t step = divide_up(entries_per_block, height + 1);
  write_in_order(output, divide_up(tile.cols->size(), step), [&](std::size_t block) {
    Buffer<char> text;
    for (std::size_t col = block * step; col < std::min(tile.cols->size(), (block + 1) * step); ++col) {
      const ValueLines values(by_column, col * height + std::min(height, banner.first_row(col)), (col + 1) * height,
                              banner);
      refuse_nan(values.lines().joined(), types);
      char* out = text.extend(values.bytes() + 2 * height);
      for (std::size_t i = 0; i < values.lines().size(); ++i) out = values.put(i, out);
      text.resize(static_cast<std::size_t>(out - text.data()));
    }
    return text;
  });
}

}  // namespace

Banner banner_for(const NumberType& number, std::string_view words) {
  using enum Banner::Field;
  Banner banner{.field = number.is_complex ? complex : number.floating ? real : integer};
  std::string spaced(words);
  std::ranges::replace(spaced, ',', ' ');
  Fields fields;
  fields.split(spaced, ' ', false);
  const bool is_known = std::ranges::all_of(fields.texts, [&](std::string_view word) { return banner.take(word); });
  if (!is_known || banner.is_vector || (banner.is_array && banner.field == pattern) ||
      (number.is_complex && banner.field != complex && banner.field != pattern)) {
    throw UsageError(
        fmt::format("{} is no form of Matrix Market for this matrix\n  choose from coordinate, array; real, integer, "
                    "complex, pattern; "
                    "general, symmetric, skew-symmetric, hermitian",
                    in_quotes(words)));
  }
  return banner;
}

void write_market(const std::string& path, const OrderedMatrix& matrix, const TileTypes& types,
                  std::string_view words) {
  const Banner banner = banner_for(*types.values().number, words);
  std::optional<Places> own = own_positions(matrix, types);
  Places positions = own ? *std::move(own) : listed_positions(matrix, types, banner);
  std::array<std::size_t, 2> shape = positions.shape;
  if (banner.symmetry != Symmetry::general) shape.fill(std::max(shape[0], shape[1]));
  const auto checked = [&](const Tile& strip) {
    if (banner.field == Banner::Field::integer) require_whole_numbers(strip, *types.values().number, path);
    return with_own_values(strip);
  };
  TextOutput output(path);
  const auto write_head = [&](std::uint64_t entries) {
    output.write(fmt::format("%%MatrixMarket matrix {}\n", banner.text()));
    if (positions.are_listed) list_keys(output, matrix, types, positions);
    for (const Axis axis : {row_axis, col_axis}) {
      if (!positions.are_listed && !banner.is_array) list_gaps(output, axis, positions.of_key[axis], shape[axis]);
    }
    output.write(fmt::format("{} {}{}\n", shape[0], shape[1], banner.is_array ? "" : fmt::format(" {}", entries)));
  };

  if (!banner.is_array && banner.symmetry == Symmetry::general) {
    bool has_head = false;
    matrix.for_each_strip([&](const Tile& strip) {
      const Tile tile = checked(strip);
      if (!std::exchange(has_head, true)) write_head(matrix.entries);
      write_coordinates(output, tile, types, &positions, banner);
    });
  } else {
    std::vector<Tile> strips;
    matrix.for_each_strip([&](const Tile& strip) { strips.push_back(checked(strip)); });
    const auto numbering = [&](Axis axis) {
      Dictionary::Numbering numbers = {numbers_below(shape[axis]), {}};
      numbers.ids.append(positions.of_key[axis].data(), positions.of_key[axis].size());
      return numbers;
    };
    Tile tile = rename(concatenate(std::exchange(strips, {})), numbering(row_axis), numbering(col_axis));
    if (banner.symmetry != Symmetry::general) tile = lower_triangle(tile, banner, types, path);
    write_head(tile.entries());
    banner.is_array ? write_array(output, tile, types, banner)
                    : write_coordinates(output, tile, types, nullptr, banner);
  }
  output.commit();
}

}  // namespace trivet::detail
