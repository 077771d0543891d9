#include "io/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <random>

#include "base/machine.hpp"
#include "trivet/base/error.hpp"
#include "trivet/base/key.hpp"

namespace trivet::detail {
namespace {

namespace fs = std::filesystem;

/// The descriptor of this process that `path` stands for. Renaming over the file behind it would lose what that holds.
std::optional<int> own_descriptor(std::string_view path) {
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  if (!path.starts_with("/dev/fd/") && !path.starts_with("/proc/self/fd/")) return std::nullopt;
  return plain_integer<int>(path.substr(path.rfind('/') + 1));
}

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return own_descriptor(path) || fs::is_other(path, ignored);
}

/// The file that a write to `path` would reach, so that a link stays a link.
fs::path behind_links(fs::path path) {
  constexpr int most_links = 40;
  std::error_code ignored;
  for (int i = 0; i < most_links && fs::is_symlink(path, ignored); ++i)
    path = path.parent_path() / fs::read_symlink(path);
  return path;
}

constexpr std::string_view temporary_prefix = ".trivet-";
constexpr std::string_view temporary_suffix = ".tmp";
constexpr std::size_t temporary_digits = 16;

bool is_temporary(std::string_view name) {
  return name.starts_with(temporary_prefix) && name.ends_with(temporary_suffix) &&
         name.find_first_not_of("0123456789abcdef", temporary_prefix.size()) ==
             temporary_prefix.size() + temporary_digits;
}

}  // namespace

void remove_leftovers(const std::string& parent, bool folders, bool (*is_ours)(std::string_view name)) {
  std::error_code error;
  for (fs::directory_iterator entry(parent, error), end; !error && entry != end; entry.increment(error)) {
    const std::string_view path = entry->path().native();
    if (!is_ours(path.substr(path.rfind('/') + 1))) continue;
    const int kind = folders ? O_RDONLY | O_DIRECTORY : O_RDWR | O_NONBLOCK;
    const int descriptor = ::open(entry->path().c_str(), kind | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0) continue;
    const File leftover(descriptor, {});
    struct stat status{};
    std::error_code ignored;
    if (::fstat(descriptor, &status) == 0 && status.st_uid == ::geteuid() &&
        !(folders && fs::is_empty(entry->path(), ignored)) && ::flock(descriptor, LOCK_EX | LOCK_NB) == 0)
      fs::remove_all(entry->path(), ignored);
  }
}

OutputFile::OutputFile(const std::string& path) {
  if (is_stream(path)) {
    const std::optional<int> own = own_descriptor(path);
    file_ =
        File(own ? ::dup(*own) : ::open(path.c_str(), O_WRONLY | O_CLOEXEC), path == "-" ? "standard output" : path);
    return;
  }
  const fs::path target = behind_links(path);
  struct stat old{};
  const bool exists = ::stat(target.c_str(), &old) == 0;
  if (!target.has_filename() || S_ISDIR(old.st_mode)) throw Error(path + ": this is a folder\n  name a file to write");
  if (exists && ::access(target.c_str(), W_OK) != 0) throw_system_error(path, "write");

  std::random_device random(
      "/dev/urandom");  // the default asks the processor first, which is slow in a virtual machine
  const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";
  target_ = target;
  const mode_t mode = exists ? 0600 : 0666;
  struct stat own{};
  do {  // again, if another run took it for a leftover before it was locked
    temporary_ = folder / fmt::format("{}{:08x}{:08x}{}", temporary_prefix, random(), random(), temporary_suffix);
    const int nameless = environment("TRIVET_TEST_NAMED_OUTPUT").empty()
                             ? ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode)
                             : -1;
    file_ = File(nameless >= 0 ? nameless : ::open(temporary_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode),
                 path, "create");
    named_ = nameless < 0;
    ::flock(file_.descriptor(), LOCK_EX);
    if (::fstat(file_.descriptor(), &own) != 0) throw_system_error(path, "create");
  } while (named_ && own.st_nlink == 0);
  mode_ = own.st_mode & 0777;
  ::fchmod(file_.descriptor(), 0600);
  if (exists) {  // the new file must not be open to anyone who could not read the old one
    const bool same_group = ::fchown(file_.descriptor(), old.st_uid, old.st_gid) == 0 ||
                            ::fchown(file_.descriptor(), static_cast<uid_t>(-1), old.st_gid) == 0;
    mode_ = old.st_mode & (same_group ? 0777 : 0707);
  }
}

OutputFile::~OutputFile() {
  if (named_) ::unlink(temporary_.c_str());
}

void OutputFile::check(const std::string& path) {
  if (!is_stream(path)) OutputFile{path};
}

void OutputFile::write(std::string_view bytes) {
  constexpr std::uint64_t flush_step = std::uint64_t{2} << 20;  // the disk works along, and `commit` has little left
  file_.write(bytes);
  written_ += bytes.size();
  if (!is_direct() && written_ - flushing_ >= flush_step) {
    ::sync_file_range(file_.descriptor(), static_cast<off_t>(flushing_), static_cast<off_t>(written_ - flushing_),
                      SYNC_FILE_RANGE_WRITE);
    flushing_ = written_;
  }
}

void OutputFile::commit() {
  if (is_direct()) return;
  ::fchmod(file_.descriptor(), mode_);
  if (::fsync(file_.descriptor()) != 0) throw_system_error(file_.name(), "write");
  named_ =
      named_ || ::linkat(AT_FDCWD, file_.live_path().c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) == 0;
  if (!named_ || ::rename(temporary_.c_str(), target_.c_str()) != 0) throw_system_error(file_.name(), "write");
  named_ = false;
  remove_leftovers(fs::path(temporary_).parent_path(), false, is_temporary);
}

}  // namespace trivet::detail
