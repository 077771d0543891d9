#include "io/paths.hpp"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <set>
#include <span>

#include "trivet/base/error.hpp"

namespace trivet::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t deepest_folders = 64;

bool is_passed_over(const fs::path& path) { return path.filename().native().find_first_of("_.") == 0; }

bool has_table_name(const fs::path& path) {
  return std::ranges::contains(std::initializer_list<fs::path>{".csv", ".tsv", ".mtx", ".h5ad"}, path.extension());
}

class Listing {
 public:
  void add(const fs::path& path, std::size_t depth = 0) {
    std::error_code error;
    if (!fs::is_directory(path, error)) {
      if (fs::is_other(path, error))
        throw Error(path.string() + ": this is a pipe or a device among files\n  name it alone");
      files.push_back(path);
      return;
    }
    if (depth == deepest_folders || !folders_.insert(fs::canonical(path, error)).second) {
      throw Error(fmt::format(
          "{}: this folder is met twice, or lies more than {} deep\n  remove the link, or name the files with a glob",
          path.string(), deepest_folders));
    }
    std::vector<fs::path> inside;
    for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error))
      inside.push_back(entry->path());
    if (error) throw Error(fmt::format("{}: cannot list: {}", path.string(), error.message()));
    if (inside.empty() && depth == 0) throw Error(path.string() + ": this folder is empty\n  check the name");
    std::ranges::sort(inside);
    for (const fs::path& each : inside) {
      if (each.filename().native().starts_with('_') && has_table_name(each))
        throw Error(each.string() + ": a name that starts with _ marks no data\n  rename it, or use a glob");
      if (!is_passed_over(each)) add(each, depth + 1);
    }
  }

  std::vector<std::string> files;

 private:
  std::set<fs::path> folders_;
};

/// Whether a wildcard stood for a name that is passed over.
bool is_hidden_match(const fs::path& match, const fs::path& pattern) {
  return !std::ranges::equal(match, pattern, [](const fs::path& found, const fs::path& wanted) {
    return !found.native().starts_with('_') || wanted.native().find_first_of("*?[") != 0;
  }) && std::ranges::distance(match) == std::ranges::distance(pattern);
}

}  // namespace

std::vector<std::string> files_at(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  Listing listing;
  if (fs::is_directory(status)) {
    listing.add(path);
    return listing.files;
  }
  if (fs::exists(status) || path.find_first_of("*?[{") == std::string::npos) return {path};

  glob_t found{};
  const int result = ::glob(
      path.c_str(), GLOB_BRACE | GLOB_NOSORT,
      [](const char*, int code) { return code == ENOENT || code == ENOTDIR ? 0 : 1; }, &found);
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, ::globfree);
  if (result != 0 && result != GLOB_NOMATCH) throw Error(path + ": cannot list a folder that this pattern names");
  std::set<fs::path> matches;
  for (const char* match : std::span(found.gl_pathv, found.gl_pathc)) {
    if (!is_hidden_match(match, path)) matches.insert(match);
  }
  if (matches.empty()) throw Error(path + ": no file has this name or matches it\n  check the folder and the pattern");
  for (const fs::path& match : matches) listing.add(match, 1);
  return listing.files;
}

}  // namespace trivet::detail
