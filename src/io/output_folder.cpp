#include "io/output_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>

#include "io/text.hpp"
#include "trivet/base/error.hpp"

namespace trivet::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t part_bytes = std::uint64_t{256} << 20;
constexpr std::string_view parts_prefix = ".trivet-parts-";

fs::path resolved(const std::string& path) {
  if (path.empty() || path == "-")
    throw UsageError("a folder of parts needs a name\n  give one, or write a single file");
  const fs::path whole = fs::weakly_canonical(fs::absolute(path));
  return whole.has_filename() ? whole : whole.parent_path();
}

void require_replaceable(const std::string& path, const fs::path& target) {
  if (!fs::exists(target)) return;
  if (!fs::is_directory(target)) throw Error(path + ": this is a file\n  name a folder for the parts");
  const bool is_marked = fs::exists(target / "_SUCCESS");
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(target)) {
    const std::string name = entry.path().filename();
    const bool is_ours =
        name.starts_with("part-") || name == "_SUCCESS" || name.ends_with(".crc") || entry.is_directory();
    if (!is_marked || !is_ours) {
      throw Error(
          fmt::format("{}: this folder holds {}, which no earlier run wrote\n  name a new folder, or remove this one",
                      path, entry.path().lexically_relative(target).string()));
    }
  }
}

File locked(const fs::path& folder, const std::string& name) {
  File file(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), name);
  ::flock(file.descriptor(), LOCK_EX);
  return file;
}

}  // namespace

// The parts grow in a private folder, under the name "new". So the one that is renamed has the usual permissions.
OutputFolder::OutputFolder(const std::string& path) : target_(resolved(path)) {
  require_replaceable(path, target_);
  std::string name = fs::path(target_).parent_path() / fmt::format("{}XXXXXX", parts_prefix);
  if (::mkdtemp(name.data()) == nullptr) throw_system_error(path, "create");
  temporary_ = name;
  lock_ = locked(temporary_, path);
  fs::create_directory(temporary_ + "/new");
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  fs::remove_all(temporary_, ignored);
}

void PartWriter::write(std::string_view subfolder, std::string_view text) {
  if (!part_ || subfolder != parts_.back().first || written_ >= part_bytes) {
    if (part_) part_->commit();
    std::string folder = workspace_ + "/XXXXXX";
    if (::mkdtemp(folder.data()) == nullptr) throw_system_error(workspace_, "write");
    parts_.emplace_back(subfolder, folder + "/part" + extension_);
    part_.emplace(parts_.back().second);
    part_->write(header_);
    written_ = 0;
  }
  part_->write(text);
  written_ += text.size();
}

std::vector<std::pair<std::string, std::string>> PartWriter::finish() {
  if (part_) part_->commit();
  return std::move(parts_);
}

void OutputFolder::add(const std::string& subfolder, const std::string& file, const std::string& extension) {
  const std::string folder = temporary_ + "/new/" + subfolder;
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) fs::rename(file, fmt::format("{}part-{:05}{}", folder, parts_[subfolder]++, extension), error);
  if (error) throw Error(fmt::format("{}/{}: cannot create: {}", target_, subfolder, error.message()));
}

void OutputFolder::commit() {
  const std::string fresh = temporary_ + "/new";
  OutputFile(fresh + "/_SUCCESS").commit();
  require_replaceable(target_, target_);
  if (struct stat old{}; ::stat(target_.c_str(), &old) == 0) {
    const bool same_group = ::chown(fresh.c_str(), static_cast<uid_t>(-1), old.st_gid) == 0;
    ::chmod(fresh.c_str(), old.st_mode & (same_group ? 07777 : 07707));
    if (::renameat2(AT_FDCWD, fresh.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) != 0) {
      const std::string aside = temporary_ + "/old";  // a file system that cannot exchange takes two steps
      if (::rename(target_.c_str(), aside.c_str()) != 0) throw_system_error(target_, "replace");
      if (::rename(fresh.c_str(), target_.c_str()) != 0) {
        ::rename(aside.c_str(), target_.c_str());
        throw_system_error(target_, "replace");
      }
    }
  } else if (::rename(fresh.c_str(), target_.c_str()) != 0) {
    throw_system_error(target_, "create");
  }
  remove_leftovers(fs::path(target_).parent_path(), true,
                   [](std::string_view name) { return name.starts_with(parts_prefix); });
}

std::string escape_name(std::string_view text) {
  bool is_first = !text.starts_with('%');
  const std::string name = percent_encoded(text, [&](unsigned char byte) {
    const std::string_view special = std::exchange(is_first, false) ? "/\\=*?[{._" : "/\\=*?[{";
    return byte >= ' ' && !special.contains(static_cast<char>(byte));
  });
  return name.empty() ? "%" : name;
}

std::string unescape_name(std::string_view name) {
  std::string text;
  for (std::size_t at = 0; at < name.size() && name != "%"; ++at) {
    unsigned char byte = 0;
    const char* const digits = name.data() + at + 1;
    const bool is_escape =
        name[at] == '%' && at + 2 < name.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    text += is_escape ? static_cast<char>(byte) : name[at];
    at += is_escape ? 2 : 0;
  }
  return text;
}

}  // namespace trivet::detail
