#include "io/text_output.hpp"

#include <fmt/core.h>

#include <cctype>
#include <filesystem>
#include <vector>

#include "io/gzip.hpp"
#include "trivet/base/error.hpp"
#include "trivet/base/parallel.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t worth_a_write = std::size_t{1} << 16;
constexpr std::size_t member_bytes = std::size_t{1} << 20;
constexpr std::size_t members_at_once = 8;

}  // namespace

std::string extension_of(std::string_view path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

void TextOutput::check_name(const std::string& path) {
  std::string extension = extension_of(path);
  if (extension == ".gz") extension = extension_of(path.substr(0, path.size() - extension.size()));
  for (const char* other :
       {".csv", ".mtx", ".h5", ".h5ad", ".json", ".parquet", ".xlsx", ".zst", ".bz2", ".xz", ".zip"}) {
    if (extension == other) {
      throw UsageError(
          fmt::format("{}: cannot write this as {}\n  name it .tsv or .tsv.gz; a matrix also .h5ad", path, other));
    }
  }
}

void TextOutput::write(std::string_view text) {
  const std::size_t enough = gzip_ ? members_at_once * member_bytes : worth_a_write;
  if (!gzip_ && text.size() >= enough) {
    flush();
    file_.write(text);
    return;
  }
  while (!text.empty()) {
    if (waiting_.size() == enough) flush();
    const std::size_t taken = std::min(text.size(), enough - waiting_.size());
    waiting_.append(text.data(), taken);
    text.remove_prefix(taken);
  }
}

void TextOutput::flush() {
  const std::string_view text(waiting_.data(), waiting_.size());
  if (gzip_) {
    std::vector<Buffer<char>> members(std::max<std::size_t>(1, divide_up(text.size(), member_bytes)));
    parallel_for(members.size(),
                 [&](std::size_t i) { members[i] = gzip_member(text.substr(i * member_bytes, member_bytes)); });
    for (const Buffer<char>& member : members) file_.write({member.data(), member.size()});
  } else {
    file_.write(text);
  }
  waiting_.clear();
}

void TextOutput::commit() {
  flush();
  file_.commit();
}

}  // namespace trivet::detail
