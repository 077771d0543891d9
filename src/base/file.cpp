#include "base/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "trivet/base/error.hpp"

namespace trivet::detail {
namespace {

/// Repeats `call(done)` until it has moved `size` bytes or moves none.
template <class Call>
std::size_t transfer(const File& file, std::string_view action, std::size_t size, const Call& call) {
  std::size_t done = 0;
  while (done < size) {
    const ssize_t moved = call(done);
    if (moved == 0) break;
    if (moved > 0) {
      done += static_cast<std::size_t>(moved);
    } else if (errno != EINTR) {
      throw_system_error(file.name(), action);
    }
  }
  return done;
}

/// Its path, and the result of the call that opened it.
std::pair<std::string, int> create_in(const std::string& folder) {
  std::string path = folder + "/trivet-XXXXXX";
  const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  return {std::move(path), descriptor};
}

}  // namespace

void throw_system_error(std::string_view name, std::string_view action) {
  throw Error(fmt::format("{}: cannot {}: {}", name, action, std::generic_category().message(errno)));
}

File::File(int descriptor, std::string name, std::string_view action)
    : descriptor_(descriptor), name_(std::move(name)) {
  if (descriptor < 0) throw_system_error(name_, action);
}

File::~File() {
  if (is_open()) ::close(descriptor_);
}

File File::open_to_read(const std::string& path, std::string name) {
  return {::open(path.c_str(), O_RDONLY | O_CLOEXEC), std::move(name)};
}

File File::temporary(const std::string& folder) {
  std::string name = fmt::format("a temporary file in {} (--temp-dir picks the folder)", folder);
  const auto [path, descriptor] = create_in(folder);
  File file(descriptor, std::move(name), "create");
  ::unlink(path.c_str());
  return file;
}

File File::unique_in(const std::string& folder) {
  auto [path, descriptor] = create_in(folder);
  return {descriptor, std::move(path), "create"};
}

std::string File::live_path() const {
  return fmt::format("/proc/{}/fd/{}", std::filesystem::read_symlink("/proc/self").native(), descriptor_);
}

std::size_t File::read(char* out, std::size_t size) const {
  return transfer(*this, "read", size, [&](std::size_t done) { return ::read(descriptor_, out + done, size - done); });
}

std::size_t File::read_at(std::uint64_t offset, char* out, std::size_t size) const {
  return transfer(*this, "read", size, [&](std::size_t done) {
    return ::pread(descriptor_, out + done, size - done, static_cast<off_t>(offset + done));
  });
}

void File::write(std::string_view bytes) const {
  transfer(*this, "write", bytes.size(),
           [&](std::size_t done) { return ::write(descriptor_, bytes.data() + done, bytes.size() - done); });
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  transfer(*this, "write", bytes.size(), [&](std::size_t done) {
    return ::pwrite(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
  });
}

}  // namespace trivet::detail
