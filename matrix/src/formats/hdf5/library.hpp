#pragma once

#include <hdf5.h>

#include <mutex>
#include <string>
#include <utility>

#include "base/file.hpp"
#include "io/signatures.hpp"

// What the code that calls HDF5 shares.

namespace trivet::detail {

inline constexpr int native_version = 1;
inline constexpr std::size_t user_block_bytes = 512;

/// The line that opens a native file: the checksum of all behind the user block, and the file's size.
[[nodiscard]] std::string seal_of(const File& file);

/// Held while this process calls HDF5, and while it forks a helper, which would otherwise find the library locked for
/// good.
[[nodiscard]] std::mutex& hdf5_mutex();

/// A call into HDF5 failed. Whoever knows the file turns this into an `Error`.
struct Hdf5Failure {};

template <class T>
T checked(T result) {
  if (result < 0) throw Hdf5Failure{};
  return result;
}

/// Any HDF5 identifier, closed when this ends.
class Handle {
 public:
  Handle(hid_t id) : id_(checked(id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  ~Handle() {
    if (id_ != H5I_INVALID_HID) H5Idec_ref(id_);
  }
  /// For what is being written, where closing can fail.
  void close() { checked(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

/// Keeps HDF5 from printing its error stack on this thread while it lives. It must precede every other call.
class QuietHdf5 {
 public:
  QuietHdf5();
  QuietHdf5(const QuietHdf5&) = delete;
  QuietHdf5& operator=(const QuietHdf5&) = delete;
  ~QuietHdf5() { H5Eset_auto2(H5E_DEFAULT, report_, data_); }

 private:
  H5E_auto2_t report_ = nullptr;
  void* data_ = nullptr;
};

/// Variable-length UTF-8.
[[nodiscard]] Handle string_type();
/// Access without file locks, which a file that is renamed into place does not need, and through the stdio driver: the
/// default one resolves links in the path, and so cannot open a file that has no name.
[[nodiscard]] Handle file_access();

}  // namespace trivet::detail
