#pragma once

#include "formats/entries.hpp"
#include "formats/hdf5/reader.hpp"

namespace trivet::detail {

/// Where the keys of one axis are. Without a path, they are the positions from `first`.
struct KeySource {
  std::string path = {};
  std::string member = {};  ///< of a compound
  std::string mask = {};    ///< flags for the keys that are missing
  std::string codes = {};   ///< if the path has categories, the one of each position
  std::uint32_t first = 0;
};

/// A matrix in an HDF5 file, whatever its layout. Entries are stored by *major* key, and within that by *minor* key.
struct StoredMatrix {
  enum class Form : std::uint8_t { dense, compressed, coordinates };
  std::string format;
  Form form = Form::dense;
  Axis major = row_axis;
  Extent shape = {};          ///< rows and columns
  std::string values = {};    ///< empty where there are no entries
  std::string pointers = {};  ///< compressed: where each major key's entries start
  std::string majors = {};    ///< each entry's or, if compressed, each pointer's; without, all are there in order
  std::string minors = {};
  bool has_one_value = false;
  bool has_spare_room = false;  ///< whether the arrays may be longer than the pointers say
  Symmetry symmetry = Symmetry::general;
  std::string fill = {};  ///< the value of the cells that are not stored, if it is given
  std::array<KeySource, 2> keys = {};
};

/// The matrix whose path is, or ends with, `wanted`. If that is empty: AnnData's `X`, or the only one.
[[nodiscard]] StoredMatrix find_matrix(const Hdf5Reader& reader, const std::string& wanted);

}  // namespace trivet::detail
