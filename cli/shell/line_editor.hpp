#pragma once

#include <histedit.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace trivet::cli {

/// Lines from the terminal, with editing, a history that lasts between sessions, and completion by Tab: of file names
/// inside quotes, and otherwise of the words that `complete` gives.
class LineEditor {
 public:
  using Complete = std::function<std::vector<std::string>(std::string_view prefix)>;

  explicit LineEditor(Complete complete);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor() = default;

  /// None at the end of input. Ctrl-C drops what was typed, and gives an empty line.
  std::optional<std::string> read();

 private:
  unsigned char complete_word();

  Complete complete_;
  std::string history_file_;
  std::unique_ptr<History, void (*)(History*)> history_;
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_;
};

}  // namespace trivet::cli
