#include "io/input.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "io/paths.hpp"
#include "io/signatures.hpp"
#include "io/split_line.hpp"
#include "io/transcode.hpp"
#include "trivet/base/error.hpp"
#include "trivet/base/parallel.hpp"
#include "trivet/plan/mocks.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t head_bytes = std::size_t{1} << 14;

struct stat status_of(const File& file) {
  struct stat status{};
  if (::fstat(file.descriptor(), &status) != 0) throw_system_error(file.name(), "read");
  return status;
}

std::int64_t modified_at(const struct stat& status) {
  return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

/// On a cluster it has a name, by which executors open it.
File new_copy(const Resources& resources) {
  return resources.shared_dir.empty() ? File::temporary(resources.temp_dir) : File::unique_in(resources.shared_dir);
}

std::string path_of(const File& copy, const Resources& resources) {
  return resources.shared_dir.empty() ? copy.live_path() : copy.name();
}

File copy_of(const std::string& name, FunctionRef<std::size_t(char*, std::size_t)> read, const Resources& resources) {
  File copy = new_copy(resources);
  Buffer<char> bytes(std::size_t{1} << 20);
  std::size_t count = 0;
  for (bool first = true; (count = read(bytes.data(), bytes.size())) > 0; first = false) {
    check_interrupt();
    if (first && std::count(bytes.data(), bytes.data() + count, '\0') == std::ssize(bytes))
      throw Error(name + ": this is nothing but zero bytes\n  check what writes it");
    copy.write({bytes.data(), count});
  }
  return copy;
}

/// HDF5's signature stands at the start of a file, or behind a user block whose size is a power of two.
bool is_hdf5(const File& file, const InputFile& found, std::string_view head) {
  std::string bytes(hdf5_signature.size(), '\0');
  const std::uint64_t end = found.is_compressed() || found.start > 0 ? head.size() : found.size;
  for (std::uint64_t at = 0; at < end; at = std::max<std::uint64_t>(512, 2 * at)) {
    if (at < head.size() ? head.substr(at).starts_with(hdf5_signature)
                         : file.read_at(at, bytes.data(), bytes.size()) == bytes.size() && bytes == hdf5_signature)
      return true;
  }
  return head.starts_with(seal_prefix) && head.contains('\0');
}

InputFile recognized(const File& file, InputFile found) {
  Buffer<char> bytes(head_bytes);
  const auto read_head = [&] {
    return std::string_view(
        bytes.data(),
        ByteStream::open(file, found.compression, found.start, found.size)->read(bytes.data(), bytes.size()));
  };
  std::string_view head = read_head();
  found.compression = found.start == 0 ? compression_of(head) : Compression::none;
  if (found.is_compressed()) head = read_head();
  if (is_hdf5(file, found, head)) {
    found.kind = FileKind::hdf5;
    return found;
  }
  found.foreign = compression_of(head) != Compression::none ? "compressed twice\n  unpack it once" : foreign_kind(head);
  if (head.starts_with(byte_order_mark)) {
    found.start += byte_order_mark.size();
    head.remove_prefix(byte_order_mark.size());
  }
  if (is_matrix_market(head)) found.kind = FileKind::matrix_market;
  const std::size_t first_return = head.find('\r');
  const bool is_in_quotes = head.size() + byte_order_mark.size() >= head_bytes &&
                            std::ranges::count(head.substr(0, first_return), '"') % 2 == 1;
  if (!head.contains('\n') && first_return < head.size() - 1 && !is_in_quotes) found.line_end = '\r';
  return found;
}

InputFile described(const std::string& name, const std::string& path) {
  const File file = File::open_to_read(path, name);
  const struct stat status = status_of(file);
  return recognized(file, {name, path, static_cast<std::uint64_t>(status.st_size), modified_at(status)});
}

}  // namespace

File InputFile::open() const {
  File file = File::open_to_read(path, name);
  const struct stat status = status_of(file);
  if (modified && (static_cast<std::uint64_t>(status.st_size) != size || modified_at(status) != modified))
    throw Error(name + ": the file changed while it was being read\n  run again when nothing is writing to it");
  return file;
}

void InputFile::require_known() const {
  if (!foreign.empty()) throw Error(name + ": this file is " + foreign);
}

std::uint64_t text_size(const std::vector<InputFile>& files) {
  std::uint64_t size = 0;
  for (const InputFile& file : files) {
    if (file.is_compressed()) return 0;
    size += file.size - file.start;
  }
  return size;
}

Input::Input(std::vector<std::string> paths, bool needs_mark)
    : paths_(std::move(paths)), path_(fmt::to_string(fmt::join(paths_, ", "))), needs_mark_(needs_mark) {}

std::vector<InputFile> Input::find(Planner& planner, const std::string& encoding) {
  return planner.once([&] {
    const std::scoped_lock lock(mutex_);
    return converted(list(planner.resources()), encoding, planner.resources());
  });
}

std::vector<std::string> Input::file_names() const {
  std::vector<std::string> names;
  for (const std::string& path : paths_) {
    const std::vector<std::string> own = files_at(path);
    names.append_range(own);
    if (!needs_mark_) continue;
    std::set<std::filesystem::path> folders;
    for (const std::string& name : own) folders.insert(std::filesystem::path(name).parent_path());
    if (std::filesystem::is_directory(path)) folders = {path};
    for (const std::filesystem::path& folder : folders) {
      if (!std::filesystem::exists(folder / "_SUCCESS"))
        throw Error((folder / "_SUCCESS").string() +
                    ": this mark is missing\n  wait for the job that writes that folder");
    }
  }
  return names;
}

std::vector<InputFile> Input::list(const Resources& resources) {
  const auto is_mocked = [&](const std::string& path) {
    return resources.mocks != nullptr && resources.mocks->contains(path);
  };
  if (is_mocked(path_) || std::ranges::any_of(paths_, is_mocked)) {
    std::vector<InputFile> files;
    for (const std::string& path : is_mocked(path_) ? std::vector{path_} : paths_) {
      if (!is_mocked(path)) throw UsageError(path + ": the test has no source there\n  add one, which may be empty");
      const std::optional<std::string>& text = resources.mocks->at(path).text;
      if (!text) throw UsageError(path + ": the test has records of another type there");
      mocked_.push_back(new_copy(resources));
      mocked_.back().write(*text);
      files.push_back(described(path, path_of(mocked_.back(), resources)));
    }
    return files;
  }
  const bool standard = path_ == "-";
  const std::string name = standard ? "standard input" : path_;
  if (is_torn_)
    throw Error(name + ": an earlier run read a part of this, and it cannot be read again\n  save it to a file");
  std::error_code ignored;
  const bool is_descriptor = path_.starts_with("/dev/") || path_.starts_with("/proc/");
  if (!stream_.is_open() && (standard || std::filesystem::is_other(path_, ignored) ||
                             (is_descriptor && std::filesystem::is_regular_file(path_, ignored)))) {
    File file = standard ? File(::dup(STDIN_FILENO), name) : File::open_to_read(path_, name);
    if (!resources.shared_dir.empty() || !S_ISREG(status_of(file).st_mode) || status_of(file).st_size == 0 ||
        ::lseek(file.descriptor(), 0, SEEK_CUR) != 0) {
      const auto read = [&](char* out, std::size_t size) {
        is_torn_ = true;
        return file.read(out, size);
      };
      stream_ = copy_of(name, read, resources);
      is_torn_ = false;
    } else if (!path_.starts_with("/dev/shm/")) {
      stream_ = std::move(file);
    }
  }
  if (stream_.is_open()) return {described(name, path_of(stream_, resources))};
  const std::vector<std::string> names = file_names();
  std::vector<InputFile> files(names.size());
  parallel_for(names.size(), [&](std::size_t i) {
    files[i] = described(names[i], names[i].empty() ? "" : std::filesystem::absolute(names[i]).string());
  });
  return files;
}

std::vector<InputFile> Input::converted(std::vector<InputFile> files, const std::string& encoding,
                                        const Resources& resources) {
  const auto needs_copy = [&](const InputFile& file) {
    return file.kind == FileKind::hdf5 ? file.is_compressed() : !encoding.empty();
  };
  if (std::ranges::none_of(files, needs_copy)) return files;
  const std::string originals = encoded(std::pair(files, encoding));
  if (const auto known = std::ranges::find(conversions_, originals, &Conversion::originals);
      known != conversions_.end())
    return known->files;

  // All texts share the first copy, since there may be more than a process can open.
  std::vector<File> copies;
  copies.push_back(new_copy(resources));
  std::uint64_t end = 0;
  for (InputFile& file : files) {
    if (!needs_copy(file)) continue;
    const File original = file.open();
    const auto bytes = ByteStream::open(original, file.compression);
    if (file.kind == FileKind::hdf5) {
      copies.push_back(
          copy_of(file.name, [&](char* out, std::size_t size) { return bytes->read(out, size); }, resources));
      file = described(file.name, path_of(copies.back(), resources));
    } else {
      if (!file.foreign.contains("--encoding")) file.require_known();
      const std::uint64_t start = std::exchange(end, end + transcode(*bytes, file.name, encoding, copies[0]));
      file = recognized(copies[0],
                        {.name = file.name, .path = path_of(copies[0], resources), .size = end, .start = start});
    }
  }
  constexpr std::size_t most_kept = 8;
  if (conversions_.size() == most_kept) conversions_.pop_front();
  conversions_.push_back({originals, files, std::move(copies)});
  return files;
}

}  // namespace trivet::detail

trivet::InputPath::InputPath(std::string path) : InputPath(std::vector{std::move(path)}) {}
trivet::InputPath::InputPath(std::vector<std::string> paths)
    : input_(std::make_shared<detail::Input>(std::move(paths))) {}

trivet::InputPath trivet::InputPath::completed() const {
  InputPath checked = *this;
  checked.input_ = std::make_shared<detail::Input>(input_->paths(), true);
  return checked;
}
