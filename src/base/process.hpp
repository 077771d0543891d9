#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

#include "base/file.hpp"

namespace trivet::detail {

/// Another program, started from its words with no shell. It does not outlive this object.
class Process {
 public:
  struct Setup {
    std::vector<std::string> words;
    std::string program = {};                 ///< default: the first word, which is sought on the `PATH`
    std::vector<std::string> variables = {};  ///< as `NAME=VALUE`, in place of inherited ones
    /// Each descriptor that it gets, with the one here that it is a copy of. The standard ones are otherwise inherited.
    std::vector<std::pair<int, int>> descriptors = {};
  };

  /// Throws `Error` if it cannot be started.
  explicit Process(Setup setup);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Whether it ended with the status 0.
  bool wait();

 private:
  pid_t id_ = 0;
};

/// Two connected sockets.
[[nodiscard]] std::array<File, 2> socket_pair(const std::string& first_name, const std::string& second_name);

/// For `exec`: it ends with a null.
[[nodiscard]] std::vector<char*> pointers_to(std::vector<std::string>& words);

/// The words with spaces between them, quoted so that a POSIX shell takes each as it is.
[[nodiscard]] std::string as_shell_words(const std::vector<std::string>& words);

}  // namespace trivet::detail
