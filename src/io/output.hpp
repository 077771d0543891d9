#pragma once

#include <string>

#include "base/file.hpp"

namespace trivet::detail {

/// A file that readers see whole or not at all: it is written beside its place, flushed, and renamed into it. Without
/// `commit`, an existing file stays as it was. Where the file system allows, it has no name until then, so that even a
/// killed process leaves nothing behind; elsewhere, the next commit in that folder removes it. `-`, devices and pipes
/// are written directly.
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
  [[nodiscard]] bool is_direct() const { return target_.empty(); }

 private:
  File file_;
  std::string target_;
  std::string temporary_;
  unsigned mode_ = 0;   ///< that it gets when it is committed; until then it is private
  bool named_ = false;  ///< whether `temporary_` exists
  std::uint64_t written_ = 0;
  std::uint64_t flushing_ = 0;  ///< the bytes that the disk has been asked to take
};

/// Removes the files or folders that killed runs left in `parent`. A live run holds a lock on its file, and on its
/// folder once that holds anything.
void remove_leftovers(const std::string& parent, bool folders, bool (*is_ours)(std::string_view name));

}  // namespace trivet::detail
