#pragma once

#include <optional>
#include <string>

#include "io/text_output.hpp"

namespace trivet::detail {

/// A folder of part files with a `_SUCCESS` mark, which readers see whole or not at all: it is written beside its place
/// and renamed into it. It replaces only an empty folder, or one that holds nothing but such parts.
class OutputFolder {
 public:
  /// `extension` ends the name of each part, as in `.csv.gz`. `header` starts each.
  OutputFolder(const std::string& path, std::string extension, std::string header);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  /// Throws the `Error` that writing there would.
  static void check(const std::string& path);

  /// Appends whole lines to the parts in a subfolder, which is empty or ends with a slash. All text for one subfolder
  /// comes in a row.
  void write(std::string_view subfolder, std::string_view text);
  void commit();

 private:
  std::string target_;
  std::string temporary_;
  std::string extension_;
  std::string header_;
  File lock_;  ///< on `temporary_`, so that no other run takes it for a leftover

  std::optional<TextOutput> part_;
  std::string subfolder_;
  std::size_t number_ = 0;
  std::uint64_t written_ = 0;
};

/// Any text as one name in a path, and back. What could lead elsewhere, or hide the name, is escaped with `%`.
[[nodiscard]] std::string escape_name(std::string_view text);
[[nodiscard]] std::string unescape_name(std::string_view name);

}  // namespace trivet::detail
