#include "io/text_output.hpp"

#include <fmt/core.h>

#include <cctype>
#include <filesystem>
#include <vector>

#include "trivet/base/error.hpp"
#include "trivet/base/parallel.hpp"
#include "trivet/io/line_writer.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t worth_a_write = std::size_t{1} << 16;
constexpr std::size_t member_bytes = std::size_t{1} << 20;

Compression compression_for(std::string_view path) {
  const std::string extension = extension_of(path);
  return extension == ".gz" ? Compression::gzip : extension == ".zst" ? Compression::zstd : Compression::none;
}

}  // namespace

std::string extension_of(std::string_view path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

std::string format_extension_of(std::string_view path) {
  return extension_of(compression_for(path) == Compression::none ? path : path.substr(0, path.rfind('.')));
}

bool has_native_name(std::string_view path) {
  const std::string extension = extension_of(path);
  return extension == ".h5ad" || extension == ".h5" || extension == ".hdf5";
}

char separator_for(std::string_view path) { return format_extension_of(path) == ".csv" ? ',' : '\t'; }

TextOutput::TextOutput(const std::string& path) : file_(path), compression_(compression_for(path)) {}

void TextOutput::check_name(const std::string& path, std::string_view also) {
  const std::string extension = format_extension_of(path);
  for (const char* other : {".mtx", ".h5", ".h5ad", ".hdf5", ".mat", ".npy", ".npz", ".json", ".parquet", ".xls",
                            ".xlsx", ".bz2", ".xz", ".zip"}) {
    if (extension != other || extension == also) continue;
    throw UsageError(fmt::format(
        "{}: cannot write this as {}\n  name it .tsv or .csv, perhaps with .gz or .zst; a matrix also .mtx or .h5ad",
        path, extension + (compression_for(path) == Compression::none ? "" : extension_of(path))));
  }
}

void TextOutput::write(std::string_view text) {
  const bool compresses = compression_ != Compression::none;
  const std::size_t enough = compresses ? std::clamp<std::size_t>(worker_count(), 8, 64) * member_bytes : worth_a_write;
  if (!compresses && text.size() >= enough) {
    flush();
    file_.write(text);
    return;
  }
  while (!text.empty()) {
    if (waiting_.size() >= enough) flush();
    const std::size_t taken = std::min(text.size(), enough - waiting_.size());
    waiting_.append(text.data(), taken);
    text.remove_prefix(taken);
  }
}

void TextOutput::flush() {
  const std::string_view text(waiting_.data(), waiting_.size());
  if (compression_ != Compression::none) {
    std::vector<Buffer<char>> members(std::max<std::size_t>(1, divide_up(text.size(), member_bytes)));
    parallel_for(members.size(), [&](std::size_t i) {
      members[i] = compress(text.substr(i * member_bytes, member_bytes), compression_);
    });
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
