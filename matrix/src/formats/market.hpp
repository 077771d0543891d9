#pragma once

#include <optional>

#include "formats/entries.hpp"
#include "formats/ordered_matrix.hpp"
#include "io/dialect.hpp"
#include "io/text_output.hpp"

// Matrix Market. Keys are positions from 1, unless comments of Trivet's own list others: see docs/files.md.

namespace trivet::detail {

inline constexpr std::string_view key_comment = "%trivet-key ";
inline constexpr std::string_view gaps_comment = "%trivet-gaps ";

/// What the first line says.
struct Banner {
  enum class Field : std::uint8_t { real, integer, complex, pattern };
  bool is_vector = false;
  bool is_array = false;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;

  /// Takes a word in any case; false if it is none of the format's.
  bool take(std::string_view word);
  /// Such as `coordinate real general`.
  [[nodiscard]] std::string text() const;
  /// The first row that an array lists in a column, both from 0.
  [[nodiscard]] std::uint64_t first_row(std::uint64_t col) const {
    return symmetry == Symmetry::general ? 0 : symmetry == Symmetry::skew ? col + 1 : col;
  }
};

struct MarketHead {
  using Keys = std::vector<std::pair<std::uint32_t, std::string>>;
  Banner banner;
  std::array<std::uint64_t, 2> shape = {};
  std::uint64_t entries = 0;                     ///< lines, before any are mirrored
  std::optional<std::array<Keys, 2>> keys = {};  ///< by position
  /// The first and last of each run of positions that are no keys, ascending.
  std::array<std::vector<std::pair<std::uint32_t, std::uint32_t>>, 2> gaps = {};
};

/// Reads down to the size line, and sets `head` for the lines behind it.
[[nodiscard]] MarketHead read_market_head(const InputFile& file, bool reads_values, std::size_t budget, Head& head);

/// `words` change the banner; throws `Error` if the matrix is not so. An array, or a form with a symmetry, is made
/// whole in memory.
void write_market(const std::string& path, const OrderedMatrix& matrix, const TileTypes& types, std::string_view words);

/// The banner that `words` make of the usual one for these values. Throws `UsageError`.
[[nodiscard]] Banner banner_for(const NumberType& number, std::string_view words);

}  // namespace trivet::detail
