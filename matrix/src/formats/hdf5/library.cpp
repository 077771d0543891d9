#include "formats/hdf5/library.hpp"

#include <fmt/core.h>
#include <isa-l/crc.h>

#include "trivet/base/buffer.hpp"

namespace trivet::detail {

std::string seal_of(const File& file) {
  Buffer<char> bytes(std::size_t{1} << 18);
  std::uint32_t crc = 0;
  std::uint64_t size = user_block_bytes;
  while (const std::size_t count = file.read_at(size, bytes.data(), bytes.size())) {
    crc = crc32_gzip_refl(crc, reinterpret_cast<const unsigned char*>(bytes.data()), count);
    size += count;
  }
  return fmt::format("{}{:08x} {}\n", seal_prefix, crc, size);
}

std::mutex& hdf5_mutex() {
  static std::mutex only;
  return only;
}

QuietHdf5::QuietHdf5() {
  H5dont_atexit();  // after a write that failed, HDF5's own clean-up at exit crashes
  H5Eget_auto2(H5E_DEFAULT, &report_, &data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Handle string_type() {
  Handle type = H5Tcopy(H5T_C_S1);
  checked(H5Tset_size(type, H5T_VARIABLE));
  checked(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

Handle file_access() {
  Handle access = H5Pcreate(H5P_FILE_ACCESS);
  checked(H5Pset_file_locking(access, false, true));
  checked(H5Pset_fapl_stdio(access));
  return access;
}

}  // namespace trivet::detail
