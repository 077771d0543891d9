#pragma once

#include <string>

#include "formats/ordered_matrix.hpp"
#include "io/input.hpp"
#include "trivet/formats/options.hpp"
#include "trivet/kernels/tile_types.hpp"

// Matrices in HDF5. The native file is valid AnnData whose matrix is valid Binsparse, with the keys and a checksum
// inside. docs/native-format.md describes it, and docs/files.md the other layouts.

namespace trivet::detail {

/// Writes real numbers, atomically. For a pipe, the file is made in `temp_dir` first, as are the arrays of a matrix
/// that is not in memory.
void write_native(const std::string& path, const OrderedMatrix& matrix, const TileTypes& types, bool compress,
                  const std::string& temp_dir);

/// Reads the matrix in slices of about `slice_bytes`. `emit` gets at least one tile, as `sort_triples` gives them.
/// Returns how many rows and columns have the key of an earlier one.
std::uint64_t read_hdf5(const InputFile& file, const TileTypes& types, const ReadOptions& options, std::size_t budget,
                        std::size_t slice_bytes, FunctionRef<void(Tile)> emit);

/// The layout and the name of the matrix that would be read, for people.
[[nodiscard]] std::string describe_hdf5(const InputFile& file, const std::string& dataset);

/// Empty unless Trivet wrote the file.
[[nodiscard]] std::optional<StoredType> native_type(const InputFile& file);

}  // namespace trivet::detail
