#pragma once

#include <array>
#include <string_view>

#include "trivet/formats/options.hpp"
#include "trivet/kernels/structure.hpp"
#include "trivet/kernels/tile_types.hpp"

// What the readers of all formats share.

namespace trivet::detail {

/// Some entries as a file lists them. Without words, each is the number 1.
struct Entries {
  std::array<Buffer<std::uint32_t>, 2> ids;
  Words words;

  [[nodiscard]] std::size_t size() const { return ids[0].size(); }
  /// Keeps values that are all equal once. Nothing can be added afterwards.
  void share_equal_values();
  [[nodiscard]] Triples to_triples(const TileTypes& types) &&;
};

enum class Symmetry : std::uint8_t { general, symmetric, skew, hermitian };

/// Appends the mirror image of each entry from `first` on that is off the diagonal. Throws `Error` if a negated value
/// does not fit the type.
void mirror(Entries& entries, std::size_t first, Symmetry symmetry, const NumberType& number, std::string_view file);

/// Whether the rows of a file of this shape become the columns. A vector reads one row as it does one column.
[[nodiscard]] bool swaps_axes(const TileTypes& types, std::array<std::uint64_t, 2> shape, bool transpose,
                              std::string_view file);

/// Whether a listed 0 comes to the same as an absent cell, so that a reader of full tables may pass over it.
[[nodiscard]] bool skips_zeros(const TileTypes& types, const ReadOptions& options);

/// A file that only states how many keys it has may state so many more than it has entries.
inline constexpr std::uint64_t most_spare_keys = 50'000'000;

/// Throws `Error`, naming `place`, unless so many keys are plausible and fit in `budget` bytes.
void check_stated_keys(std::uint64_t keys, std::uint64_t entries, std::size_t budget, std::string_view place);

/// Those of the keys that are how some tool writes a missing value.
[[nodiscard]] std::vector<std::string> keys_that_look_missing(const Dictionary& keys, const KeyType& type);

}  // namespace trivet::detail
