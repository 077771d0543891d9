#pragma once

#include <string>

#include "io/compression.hpp"
#include "io/output.hpp"
#include "trivet/base/buffer.hpp"

namespace trivet::detail {

/// The last extension of `path` in lower case, with its dot.
[[nodiscard]] std::string extension_of(std::string_view path);

/// The extension that names the format, before any that names a compression.
[[nodiscard]] std::string format_extension_of(std::string_view path);

/// Whether it names an HDF5 file.
[[nodiscard]] bool has_native_name(std::string_view path);

/// Text for an `OutputFile`, compressed on all threads if the name ends in `.gz` or `.zst`.
class TextOutput {
 public:
  explicit TextOutput(const std::string& path);

  /// Throws `UsageError` if the name promises a format other than delimited text, or than `also`.
  static void check_name(const std::string& path, std::string_view also = {});

  void write(std::string_view text);
  void commit();

 private:
  void flush();

  OutputFile file_;
  Compression compression_;
  Buffer<char> waiting_;
};

}  // namespace trivet::detail
