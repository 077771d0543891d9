#pragma once

#include <string>

#include "io/output.hpp"
#include "trivet/base/buffer.hpp"

namespace trivet::detail {

/// The last extension of `path` in lower case, with its dot.
[[nodiscard]] std::string extension_of(std::string_view path);

/// Text for an `OutputFile`, compressed on all threads if the name ends in `.gz`.
class TextOutput {
 public:
  explicit TextOutput(const std::string& path) : file_(path), gzip_(extension_of(path) == ".gz") {}

  /// Throws `UsageError` if the name promises a format other than tab-separated text.
  static void check_name(const std::string& path);

  void write(std::string_view text);
  void commit();

 private:
  void flush();

  OutputFile file_;
  bool gzip_;
  Buffer<char> waiting_;
};

}  // namespace trivet::detail
