#pragma once

#include "formats/hdf5/library.hpp"
#include "formats/hdf5/protocol.hpp"

// The helper's calls into HDF5 for what a file holds.

namespace trivet::detail {

/// Opens an object without following a link into another file.
[[nodiscard]] Handle open_object(hid_t file, const std::string& path);

/// Throws `Error` past the limits on objects and their nesting.
[[nodiscard]] Hdf5Tree describe_file(hid_t file);

/// The type in which a dataset's numbers are sent: its own if that is a usual one, and otherwise `double`.
[[nodiscard]] Handle type_to_send(hid_t stored);

/// `count` strings of a fixed or variable type. `read(type, transfer, out)` reads them from a dataset or an attribute.
[[nodiscard]] Texts read_strings(hid_t stored, std::size_t count, FunctionRef<void(hid_t, hid_t, void*)> read);

}  // namespace trivet::detail
