#pragma once

#include <string>

#include "io/input.hpp"
#include "trivet/formats/options.hpp"
#include "trivet/kernels/tile_types.hpp"

// The native file: HDF5 that is valid AnnData, whose matrix is valid Binsparse, with the keys and a checksum inside.

namespace trivet::detail {

[[nodiscard]] bool has_native_name(const std::string& path);

/// Writes a whole tile of numbers that is not dense, atomically.
void write_native(const std::string& path, const Tile& tile, const TileTypes& types);

/// The file's entries as `sort_triples` gives them. With `binary`, each is 1.
[[nodiscard]] Tile read_native(const InputFile& file, const TileTypes& types, bool transpose, bool binary);

[[nodiscard]] StoredType native_type(const InputFile& file);

}  // namespace trivet::detail
