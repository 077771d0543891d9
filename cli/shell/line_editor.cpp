#include "shell/line_editor.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <filesystem>

#include "base/machine.hpp"
#include "language/syntax.hpp"

namespace trivet::cli {
namespace {

namespace fs = std::filesystem;

constexpr int lines_remembered = 1000;

/// Empty where there is no place for it; the history then ends with the session.
std::string history_file() {
  const std::string state = detail::environment("XDG_STATE_HOME");
  const std::string home = detail::environment("HOME");
  if (state.empty() && home.empty()) return {};
  const fs::path folder = (state.empty() ? fs::path(home) / ".local/state" : fs::path(state)) / "trivet";
  std::error_code error;
  fs::create_directories(folder, error);
  return error ? fs::path() : folder / "history";
}

/// A folder has a slash behind it, and a file the closing quote.
std::vector<std::string> file_names(std::string_view prefix) {
  const std::string folder(prefix.substr(0, prefix.rfind('/') + 1));
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : with_home(folder), error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = folder + entry->path().filename().string();
    const bool is_printable = std::ranges::none_of(name, [](unsigned char c) { return c < ' ' || c == '"'; });
    std::error_code unknown;
    if (is_printable && name.starts_with(prefix)) names.push_back(name + (entry->is_directory(unknown) ? "/" : "\""));
  }
  std::ranges::sort(names);
  return names;
}

/// Prompts and echoes go to the terminal, also where results go to a file.
FILE* display() { return ::isatty(STDOUT_FILENO) == 1 ? stdout : stderr; }

}  // namespace

LineEditor::LineEditor(Complete complete)
    : complete_(std::move(complete)),
      history_file_(history_file()),
      history_(history_init(), history_end),
      editor_(nullptr, el_end) {
  std::setlocale(LC_CTYPE, "C.UTF-8");  // keys are UTF-8, and libedit drops what its locale cannot decode
  editor_.reset(el_init("trivet", stdin, display(), stderr));
  if (!history_ || !editor_) throw Error("cannot set up the terminal\n  give the shell a script on standard input");
  HistEvent event;
  history(history_.get(), &event, H_SETSIZE, lines_remembered);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  history(history_.get(), &event, H_LOAD, history_file_.c_str());

  EditLine* const editor = editor_.get();
  const auto on_tab = [](EditLine* line, int) {
    void* self = nullptr;
    el_get(line, EL_CLIENTDATA, &self);
    return static_cast<LineEditor*>(self)->complete_word();
  };
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_PROMPT, +[](EditLine*) { return "trivet> "; });
  el_set(editor, EL_HIST, history, history_.get());
  el_wset(editor, EL_ADDFN, L"complete", L"Complete the word", +on_tab);  // el_set would leak copies of the names
  el_set(editor, EL_BIND, "^I", "complete", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_set(editor, EL_BIND, "\\e[1;5D", "ed-prev-word", nullptr);
  el_set(editor, EL_BIND, "\\e[1;5C", "em-next-word", nullptr);
  el_source(editor, nullptr);
}

std::optional<std::string> LineEditor::read() {
  int count = 0;
  const char* const typed = el_gets(editor_.get(), &count);
  if (typed == nullptr) {
    const bool interrupted = count == -1 && errno == EINTR;
    std::fputs("\n", display());
    return interrupted ? std::optional<std::string>("") : std::nullopt;
  }
  std::string line(typed);
  if (line.ends_with('\n')) line.pop_back();
  if (line.find_first_not_of(' ') != std::string::npos) {
    HistEvent event;
    history(history_.get(), &event, H_ENTER, line.c_str());
    history(history_.get(), &event, H_SAVE, history_file_.c_str());
  }
  return line;
}

unsigned char LineEditor::complete_word() {
  const LineInfo& line = *el_line(editor_.get());
  const std::string typed(line.buffer, line.cursor);
  const bool in_quotes = std::ranges::count(typed, '"') % 2 == 1;
  const auto is_outside = [&](unsigned char c) { return in_quotes ? c == '"' : std::isalnum(c) == 0 && c != '_'; };
  const std::string prefix(std::ranges::find_if(typed.rbegin(), typed.rend(), is_outside).base(), typed.end());
  const std::vector<std::string> words = in_quotes ? file_names(prefix) : complete_(prefix);
  if (words.empty()) return CC_ERROR;

  const std::string common(words.front().begin(), std::ranges::mismatch(words.front(), words.back()).in1);
  if (common.size() > prefix.size() && el_insertstr(editor_.get(), common.substr(prefix.size()).c_str()) == 0)
    return CC_REFRESH;
  if (words.size() > 1) std::fputs(fmt::format("\n{}\n", fmt::join(words, "  ")).c_str(), display());
  return CC_REDISPLAY;
}

}  // namespace trivet::cli
