#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "io/compression.hpp"
#include "trivet/io/input_path.hpp"
#include "trivet/plan/planner.hpp"

namespace trivet::detail {

enum class FileKind : std::uint8_t { text, matrix_market, hdf5 };

/// A file as the driver found it: all that a task in any process needs to read a part of it.
struct InputFile {
  std::string name;  ///< as the user gave it
  std::string path;
  std::uint64_t size = 0;                     ///< where it ends in the file at `path`
  std::optional<std::int64_t> modified = {};  ///< none for a private copy
  Compression compression = Compression::none;
  FileKind kind = FileKind::text;
  std::uint64_t start = 0;   ///< of the text, after a byte-order mark
  char line_end = '\n';      ///< a carriage return, if lines end with that alone
  std::string foreign = {};  ///< if Trivet does not read its kind: what it is, and the way out

  /// Throws `Error` if the file has changed since the driver saw it.
  [[nodiscard]] File open() const;
  [[nodiscard]] bool is_compressed() const { return compression != Compression::none; }
  /// Of its content; a guess where it is compressed.
  [[nodiscard]] std::uint64_t usual_bytes() const { return is_compressed() ? 5 * size : size - start; }
  /// Throws `Error` if it is of a kind that Trivet does not read.
  void require_known() const;
};

/// The bytes in all of them, or 0 where compression hides that.
[[nodiscard]] std::uint64_t text_size(const std::vector<InputFile>& files);

/// A path that a plan reads: a file, a folder, a glob, or `-` for standard input. What can be read only once, such as a
/// pipe, is first copied to a temporary file, so that every input can be split, read again and opened from other
/// processes. So is text in another encoding, as UTF-8, and compressed HDF5.
class Input {
 public:
  explicit Input(std::vector<std::string> paths, bool needs_mark = false);

  /// The one path, or all with commas between them.
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }
  [[nodiscard]] std::vector<InputFile> find(Planner& planner, const std::string& encoding = {});

 private:
  std::vector<InputFile> list(const Resources& resources);
  [[nodiscard]] std::vector<std::string> file_names() const;
  std::vector<InputFile> converted(std::vector<InputFile> files, const std::string& encoding,
                                   const Resources& resources);

  std::vector<std::string> paths_;
  std::string path_;
  bool needs_mark_;
  std::mutex mutex_;
  File stream_;
  bool is_torn_ = false;  ///< whether a run ended while it copied the stream
  std::vector<File> mocked_;

  struct Conversion {
    std::string originals;  ///< with the encoding
    std::vector<InputFile> files;
    std::vector<File> copies;
  };
  std::deque<Conversion> conversions_;  ///< the last few, which runs may still be reading
};

}  // namespace trivet::detail
