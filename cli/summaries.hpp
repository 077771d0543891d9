#pragma once

#include "trivet/algebra/matrix.hpp"
#include "workspace.hpp"

// A matrix as people look at it.

namespace trivet::cli {

/// Its shape, density, range of values, distribution of degrees and heaviest keys.
void print_info(const Workspace& workspace, const Formula& matrix, const std::string& path);

/// A picture of where its entries are: a PNG file, or text.
void draw_entries(const Workspace& workspace, const Formula& matrix, const std::string& path);

/// Its shape and first entries, on standard output.
void print_preview(const Workspace& workspace, const Formula& matrix, std::size_t entries);

/// Computed and stored, with `Key` on both axes: the short side of a vector gets the key `value`.
[[nodiscard]] Formula stored_with_keys(const Workspace& workspace, Formula matrix);

/// Throws `UsageError` unless the name is one for plain text.
void require_text_name(const std::string& path, std::string_view way_out);

/// A 1 for each entry.
[[nodiscard]] Matrix<Key, Key> cells_of(const Formula& matrix);

}  // namespace trivet::cli
