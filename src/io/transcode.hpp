#pragma once

#include <string>

#include "io/compression.hpp"

namespace trivet::detail {

/// Appends all of `text` to `out` as UTF-8, and returns the bytes written. `encoding` is any name that iconv knows.
/// Throws `Error`, naming the line of the file `name`, for what that encoding does not allow.
std::uint64_t transcode(ByteStream& text, const std::string& name, const std::string& encoding, const File& out);

}  // namespace trivet::detail
