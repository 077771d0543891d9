#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/text_output.hpp"

namespace trivet::detail {

/// A folder of part files with a `_SUCCESS` mark, which readers see whole or not at all: it is written beside its place
/// and renamed into it. It replaces only an empty folder, or one that holds nothing but such parts.
class OutputFolder {
 public:
  explicit OutputFolder(const std::string& path);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  /// Where `PartWriter`s work, in any process. What is not added from there is removed.
  [[nodiscard]] const std::string& workspace() const { return temporary_; }
  /// Makes a finished file the next part of a subfolder, which is empty or ends with a slash.
  void add(const std::string& subfolder, const std::string& file, const std::string& extension);
  void commit();

 private:
  std::string target_;
  std::string temporary_;
  File lock_;                                 ///< on `temporary_`, so that no other run takes it for a leftover
  std::map<std::string, std::size_t> parts_;  ///< in each subfolder
};

/// One attempt's share of the parts of an `OutputFolder`.
class PartWriter {
 public:
  /// `extension` ends the name of each part, as in `.csv.gz`. `header` starts each.
  PartWriter(std::string workspace, std::string extension, std::string header)
      : workspace_(std::move(workspace)), extension_(std::move(extension)), header_(std::move(header)) {}

  /// Appends whole lines. All text for one subfolder comes in a row.
  void write(std::string_view subfolder, std::string_view text);
  /// The subfolder and the file of each part.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> finish();

 private:
  std::string workspace_;
  std::string extension_;
  std::string header_;
  std::vector<std::pair<std::string, std::string>> parts_;
  std::optional<TextOutput> part_;
  std::uint64_t written_ = 0;
};

/// Any text as one name in a path, and back. What could lead elsewhere, or hide the name, is escaped with `%`.
[[nodiscard]] std::string escape_name(std::string_view text);
[[nodiscard]] std::string unescape_name(std::string_view name);

}  // namespace trivet::detail
