#pragma once

#include "cluster/forked.hpp"
#include "formats/hdf5/protocol.hpp"
#include "io/input.hpp"
#include "trivet/base/error.hpp"
#include "trivet/kernels/values.hpp"

namespace trivet::detail {

/// Thrown for a number that the wanted type cannot hold.
struct NumberChanges {};

/// An HDF5 file, through a helper process. Everything throws an `Error` that names the file, also where HDF5 crashes.
class Hdf5Reader {
 public:
  explicit Hdf5Reader(const InputFile& file);

  [[nodiscard]] const Hdf5Tree& tree() const { return tree_; }
  /// One that may be read.
  [[nodiscard]] const Hdf5Dataset& dataset(const std::string& path) const;

  /// The numbers of a box, row by row, decompressed on all threads. `T` is `double`, `int64_t`, `uint64_t` or
  /// `uint32_t`.
  template <class T>
  void read(const std::string& path, Box box, T* out) const;
  template <class T>
  [[nodiscard]] Buffer<T> read(const std::string& path, std::uint64_t first, std::uint64_t count) const {
    Buffer<T> numbers(count);
    read(path, range(path, first, count), numbers.data());
    return numbers;
  }
  /// Of a dataset that is one row or one column.
  [[nodiscard]] Box range(const std::string& path, std::uint64_t first, std::uint64_t count) const;

  /// The helper reads the texts while the caller does something else.
  void ask_for_texts(const std::string& path, const std::string& member) const;
  [[nodiscard]] Texts receive_texts() const;

  [[nodiscard]] Error error(std::string_view message) const;
  /// For contents that break the rules of their layout.
  [[nodiscard]] Error malformed(std::string_view fault) const;

 private:
  [[nodiscard]] Frame receive() const;
  void send(const Hdf5Request& request) const;
  [[noreturn]] void refuse_damaged() const;

  const InputFile& file_;
  std::optional<Forked> helper_;
  Hdf5Tree tree_;
};

}  // namespace trivet::detail
