#pragma once

#include "formats/hdf5/layouts.hpp"

namespace trivet::detail {

/// The keys of a stored matrix. HDF5 reads strings slowly and on one thread, so each axis gets a helper of its own,
/// which works while the caller reads the entries.
class StoredKeys {
 public:
  /// `types` are those of the file's rows and columns.
  StoredKeys(const InputFile& file, const Hdf5Reader& reader, const StoredMatrix& matrix,
             std::array<const KeyType*, 2> types);

  /// The dictionary of each axis, and the id of each position. The first call waits for them.
  [[nodiscard]] const std::array<Dictionary::Numbering, 2>& get();

 private:
  [[nodiscard]] Texts spellings(Axis axis) const;
  [[nodiscard]] Dictionary::Numbering number(Axis axis) const;

  const Hdf5Reader& reader_;
  const StoredMatrix& matrix_;
  std::array<const KeyType*, 2> types_;
  bool are_shared_ = false;
  std::array<std::optional<Hdf5Reader>, 2> helpers_;
  std::array<Dictionary::Numbering, 2> numberings_;
};

}  // namespace trivet::detail
