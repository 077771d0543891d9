#pragma once

#include <memory>
#include <string>
#include <vector>

namespace trivet {

namespace detail {
class Input;
}

/// The name of something to read: a file, a folder, a glob, or `-` for standard input. A stream can be read only once,
/// so it is copied to a temporary file at its first use. All copies of one `InputPath` share that file.
class InputPath {
 public:
  InputPath(std::string path);
  InputPath(const char* path) : InputPath(std::string(path)) {}
  template <class Path>
    requires requires(const Path& path) { path.native(); }
  InputPath(const Path& path) : InputPath(path.native()) {}

  /// Several as one, in this order.
  InputPath(std::vector<std::string> paths);

  /// The same, where a folder without a `_SUCCESS` file is an error: the job that writes it may not have finished.
  [[nodiscard]] InputPath completed() const;

  [[nodiscard]] detail::Input& input() const { return *input_; }

 private:
  std::shared_ptr<detail::Input> input_;
};

}  // namespace trivet
