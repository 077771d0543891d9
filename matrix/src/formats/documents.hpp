#pragma once

#include "io/pieces.hpp"
#include "trivet/kernels/tile_types.hpp"

// Text files as the rows of a matrix, with their terms as the columns.

namespace trivet::detail {

/// Some lines of one document.
struct DocumentPart {
  std::string name;
  InputFile file;
  Split split;
};

/// The documents that `paths` stand for, in shares of about equal size, one for each task. There is at least one.
/// Throws `Error` for a file that is no text, and for two documents of one name.
[[nodiscard]] std::vector<std::vector<DocumentPart>> find_documents(Planner& planner, std::span<const InputPath> paths,
                                                                    const std::string& encoding);

/// How often each term occurs in each part, as `sort_triples` gives it.
[[nodiscard]] Tile count_terms(std::span<const DocumentPart> parts, const TileTypes& types);

}  // namespace trivet::detail
