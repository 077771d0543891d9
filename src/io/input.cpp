#include "io/input.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "io/gzip.hpp"
#include "io/split_line.hpp"
#include "trivet/base/error.hpp"

namespace trivet::detail {
namespace {

struct Foreign {
  std::string_view magic, kind, way_out;
};

constexpr std::array foreign_files = {
    Foreign{"\xff\xfe", "UTF-16 text", "save it as UTF-8, or pipe it in through iconv -f UTF-16 -t UTF-8"},
    Foreign{"\xfe\xff", "UTF-16 text", "save it as UTF-8, or pipe it in through iconv -f UTF-16 -t UTF-8"},
    Foreign{"\x28\xb5\x2f\xfd", "compressed with zstd", "pipe it in through zstdcat"},
    Foreign{"\xfd\x37\x7a\x58\x5a", "compressed with xz", "pipe it in through xzcat"},
    Foreign{"PK\x03\x04", "a zip archive or a spreadsheet", "unpack it, or save it as tab-separated text"},
};

struct stat status_of(const File& file) {
  struct stat status{};
  if (::fstat(file.descriptor(), &status) != 0) throw_system_error(file.name(), "read");
  return status;
}

std::int64_t modified_at(const struct stat& status) {
  return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

File copy_of(const File& stream, const std::string& temp_dir) {
  File copy = File::temporary(temp_dir);
  Buffer<char> bytes(std::size_t{1} << 18);
  while (const std::size_t count = stream.read(bytes.data(), bytes.size())) copy.write({bytes.data(), count});
  return copy;
}

/// HDF5's signature stands at the start of a file, or behind a user block whose size is a power of two.
bool is_hdf5(std::string_view head) {
  for (std::size_t at = 0; at < head.size(); at = std::max<std::size_t>(512, 2 * at)) {
    if (head.substr(at).starts_with("\x89HDF\r\n\x1a\n")) return true;
  }
  return head.starts_with("trivet crc32 ");
}

void recognize(const File& file, InputFile& found) {
  Buffer<char> bytes(std::size_t{1} << 14);
  std::string_view head(bytes.data(), file.read_at(0, bytes.data(), bytes.size()));
  found.gzip = head.starts_with(gzip_magic);
  if (found.gzip) head = {bytes.data(), GzipReader(file).read(bytes.data(), bytes.size())};
  found.hdf5 = is_hdf5(head);
  if (found.hdf5 && found.gzip) throw Error(found.name + ": this is a compressed HDF5 file\n  unpack it with gunzip");
  for (const Foreign& foreign : foreign_files) {
    if (head.starts_with(foreign.magic)) {
      throw Error(fmt::format("{}: this file is {}\n  {}", found.name, foreign.kind, foreign.way_out));
    }
  }
  if (head.starts_with(byte_order_mark)) found.start = byte_order_mark.size();
  if (head.find('\n') == std::string_view::npos && head.find('\r') < head.size() - 1) found.line_end = '\r';
}

}  // namespace

File InputFile::open() const {
  File file = File::open_to_read(path, name);
  const struct stat status = status_of(file);
  if (static_cast<std::uint64_t>(status.st_size) != size || modified_at(status) != modified) {
    throw Error(name + ": the file changed while it was being read\n  run again when nothing is writing to it");
  }
  return file;
}

InputFile Input::find(Planner& planner) {
  return planner.once([&] { return inspect(planner.resources().temp_dir); });
}

InputFile Input::inspect(const std::string& temp_dir) {
  const std::scoped_lock lock(mutex_);
  const bool standard = path_ == "-";
  InputFile found{standard ? "standard input" : path_, {}};
  if (!copy_.is_open()) {
    File file = standard ? File(::dup(STDIN_FILENO), found.name) : File::open_to_read(path_, found.name);
    const struct stat status = status_of(file);
    if (S_ISDIR(status.st_mode)) throw Error(found.name + ": this is a folder\n  name a file in it");
    if (!S_ISREG(status.st_mode) || ::lseek(file.descriptor(), 0, SEEK_CUR) != 0) {
      copy_ = copy_of(file, temp_dir);
    } else if (standard) {
      copy_ = std::move(file);
    }
  }
  found.path = copy_.is_open() ? copy_.live_path() : std::filesystem::absolute(path_).string();
  const File file = File::open_to_read(found.path, found.name);
  const struct stat status = status_of(file);
  found.size = static_cast<std::uint64_t>(status.st_size);
  found.modified = modified_at(status);
  recognize(file, found);
  return found;
}

}  // namespace trivet::detail

trivet::InputPath::InputPath(std::string path) : input_(std::make_shared<detail::Input>(std::move(path))) {}
