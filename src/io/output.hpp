#pragma once

#include <string>

#include "base/file.hpp"

namespace trivet::detail {

/// A file that readers see whole or not at all: it is written under a temporary name beside its place, flushed and
/// renamed. Without `commit`, an existing file stays as it was. `-`, devices and pipes are written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Throws the `Error` that writing to `path` would, so that a job can fail before its work and not after it.
  static void check(const std::string& path);

  void write(std::string_view bytes);
  void commit();

  [[nodiscard]] const File& file() const { return file_; }
  /// For a library that opens the file itself. Empty where the output is written directly.
  [[nodiscard]] const std::string& temporary_path() const { return temporary_; }

 private:
  File file_;
  std::string target_;
  std::string temporary_;
  std::uint64_t written_ = 0;
  std::uint64_t flushing_ = 0;  ///< the bytes that the disk has been asked to take
};

}  // namespace trivet::detail
