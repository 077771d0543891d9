#pragma once

#include <string_view>

#include "io/compression.hpp"

// What the first bytes of a file say that it is.

namespace trivet::detail {

/// Of those that are UTF-8.
inline constexpr std::string_view first_bytes_of_signatures = "%BMPQRSTUVWXYZ[\\]^_t";

inline constexpr std::string_view hdf5_signature = "\x89HDF\r\n\x1a\n";
/// How the user block of a native file starts.
inline constexpr std::string_view seal_prefix = "trivet crc32 ";

[[nodiscard]] Compression compression_of(std::string_view head);

[[nodiscard]] bool is_matrix_market(std::string_view head);

/// For a kind of file that Trivet does not read, what it is and the way out; otherwise empty.
[[nodiscard]] std::string_view foreign_kind(std::string_view head);

/// Whether a file that starts so would be taken for anything but delimited text.
[[nodiscard]] bool has_signature(std::string_view head);

}  // namespace trivet::detail
