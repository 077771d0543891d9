#include "formats/entries.hpp"

#include <fmt/core.h>

namespace trivet::detail {
namespace {

Word negated(Word word, const NumberType& number, std::string_view file) {
  if (number.floating) return {std::bit_cast<std::uint64_t>(0 - std::bit_cast<double>(word.bits))};
  const auto whole = std::bit_cast<std::int64_t>(word.bits);
  if (whole != 0 && (!number.is_signed || whole < -number.highest))
    throw Error(fmt::format(
        "{}: the matrix's value type cannot hold the negated half of this matrix\n  read it as double", file));
  return {std::bit_cast<std::uint64_t>(-whole)};
}

bool is_constant(const Buffer<Word>& words) {
  return std::ranges::all_of(words, [&](Word word) { return word.bits == words[0].bits; });
}

}  // namespace

void Entries::share_equal_values() {
  if (words.real.size() > 1 && is_constant(words.real) && is_constant(words.imaginary))
    words = {{1, words.real[0]},
             {words.imaginary.empty() ? 0U : 1U, words.imaginary.empty() ? Word{} : words.imaginary[0]}};
}

Triples Entries::to_triples(const TileTypes& types) && {
  share_equal_values();
  return {std::move(ids[row_axis]), std::move(ids[col_axis]),
          words.real.empty() ? types.number_one() : types.values().number->from_words(std::move(words))};
}

void mirror(Entries& entries, std::size_t first, Symmetry symmetry, const NumberType& number, std::string_view file) {
  if (symmetry == Symmetry::general) return;
  auto& [rows, cols] = entries.ids;
  auto& [real, imaginary] = entries.words;
  for (std::size_t i = first, end = entries.size(); i < end; ++i) {
    const std::uint32_t row = rows[i];
    const std::uint32_t col = cols[i];
    if (row == col) continue;
    rows.push_back(col);
    cols.push_back(row);
    if (!real.empty()) real.push_back(symmetry == Symmetry::skew ? negated(real[i], number, file) : Word(real[i]));
    if (!imaginary.empty())
      imaginary.push_back(symmetry == Symmetry::symmetric ? Word(imaginary[i]) : negated(imaginary[i], number, file));
  }
}

bool swaps_axes(const TileTypes& types, std::array<std::uint64_t, 2> shape, bool transpose, std::string_view file) {
  if (!types.has_unit()) return transpose;
  for (const bool swap : {false, true}) {
    if ((!types.is_unit(row_axis) || shape[swap ? 1 : 0] == 1) &&
        (!types.is_unit(col_axis) || shape[swap ? 0 : 1] == 1))
      return swap;
  }
  throw Error(
      fmt::format("{}: this is a matrix of {} by {}, not a vector\n  read it as a matrix", file, shape[0], shape[1]));
}

bool skips_zeros(const TileTypes& types, const ReadOptions& options) {
  return !options.binary && !options.undirected && options.repeats == Repeats::plus &&
         types.values().number->to_words(types.kernels->zero()).real[0].bits == 0;
}

void check_stated_keys(std::uint64_t keys, std::uint64_t entries, std::size_t budget, std::string_view place) {
  constexpr std::uint64_t most_keys = 2'000'000'000;
  constexpr std::uint64_t bytes_per_key = 64;
  constexpr std::uint64_t always_room = 1'000'000;
  if (keys > most_keys || keys > most_spare_keys + std::min(entries, most_keys)) {
    throw Error(
        fmt::format("{}: the file states {} rows or columns for {} entries, and the limit is {} more than the entries\n"
                    "  list the entries as lines of row, column and value, which need no keys between them",
                    place, keys, entries, most_spare_keys));
  }
  if (keys > std::max(always_room, budget / bytes_per_key))
    throw Error(fmt::format(
        "{}: the file states {} rows or columns, and their keys do not fit in memory\n  give --memory {}M or more",
        place, keys, (keys * bytes_per_key >> 20) + 1));
}

std::vector<std::string> keys_that_look_missing(const Dictionary& keys, const KeyType& type) {
  std::vector<std::string> found;
  if (type.kind != KeyType::Kind::text && type.kind != KeyType::Kind::mixed) return found;
  for (const char* spelling : {"\\N", "NA", "N/A", "#N/A", "nan", "NaN", "null", "NULL", "None"}) {
    Texts key;
    if (type.parse(spelling, key) && keys.find(key[0]) != no_id) found.emplace_back(spelling);
  }
  return found;
}

}  // namespace trivet::detail
