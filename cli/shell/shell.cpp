#include "shell/shell.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "language/interpreter.hpp"
#include "shell/line_editor.hpp"

namespace trivet::cli {

std::atomic<bool> interrupt_requested = false;

namespace {

/// Without `SA_RESTART`, so that it also ends the wait for a line.
void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupt_requested = true; };
  ::sigaction(SIGINT, &action, nullptr);
}

std::optional<std::string> next_line_of_script(bool is_first) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::string line;
  if (!std::getline(std::cin, line)) return std::nullopt;
  return is_first && line.starts_with(byte_order_mark) ? line.substr(byte_order_mark.size()) : line;
}

}  // namespace

Status run_shell(Workspace& workspace) {
  if (workspace.request().job.explain)
    throw UsageError("the shell takes no --explain\n  its statement is: explain FORMULA");
  Job& job = workspace.job();
  Interpreter interpreter(workspace, true);
  const bool on_terminal = job.once([] { return ::isatty(STDIN_FILENO) == 1; });
  std::optional<LineEditor> editor;
  if (on_terminal) {
    job.once([&] {
      editor.emplace([&](std::string_view prefix) { return interpreter.completions(prefix); });
      catch_interrupts();
    });
    if (!workspace.request().quiet)
      workspace.tell("Type a formula, help or quit. Tab completes, and Ctrl-C stops a computation.\n");
  }

  Status status = done;
  for (std::size_t number = 1; status == done || !workspace.request().stop_on_error; ++number) {
    const std::optional<std::string> line =
        job.once([&] { return editor ? editor->read() : next_line_of_script(number == 1); });
    interrupt_requested = false;
    const std::string source = fmt::format("line {}", number);
    const auto report = [&](const std::string& message, Status failure) {
      workspace.tell(
          fmt::format("trivet: {}{}\n", on_terminal || message.starts_with(source) ? "" : source + ": ", message));
      if (!on_terminal && status == done) status = failure;
    };
    try {
      if (!line || !interpreter.run(*line, source, on_terminal))
        return status == done && !on_terminal ? workspace.status() : status;
    } catch (const UsageError& error) {
      report(error.what(), wrong_usage);
    } catch (const std::bad_alloc&) {
      report("out of memory\n  set a lower --memory, so that more spills to disk", bad_data);
    } catch (const std::exception& error) {
      report(error.what(), bad_data);
    }
  }
  return status;
}

}  // namespace trivet::cli
