#pragma once

#include <cstdint>
#include <mutex>
#include <string>

#include "base/file.hpp"
#include "trivet/io/input_path.hpp"
#include "trivet/plan/planner.hpp"

namespace trivet::detail {

/// A file as the driver found it: all that a task in any process needs to read a part of it.
struct InputFile {
  std::string name;  ///< as the user gave it
  std::string path;
  std::uint64_t size = 0;
  std::int64_t modified = 0;
  bool gzip = false;
  bool hdf5 = false;
  std::uint64_t start = 0;  ///< of the text, after a byte-order mark
  char line_end = '\n';     ///< a carriage return, if lines end with that alone

  /// Throws `Error` if the file has changed since the driver saw it.
  [[nodiscard]] File open() const;
};

/// A path that a plan reads; `-` is standard input. What can be read only once, such as a pipe, is first copied to a
/// temporary file, so that every input can be split, read again and opened from other processes.
class Input {
 public:
  explicit Input(std::string path) : path_(std::move(path)) {}

  [[nodiscard]] InputFile find(Planner& planner);

 private:
  InputFile inspect(const std::string& temp_dir);

  std::string path_;
  std::mutex mutex_;
  File copy_;
};

}  // namespace trivet::detail
