#pragma once

#include <atomic>

#include "workspace.hpp"

namespace trivet::cli {

/// Set by Ctrl-C while the shell is on a terminal. The engine must be given it.
extern std::atomic<bool> interrupt_requested;

/// Runs statements from the terminal, or a script from standard input. It goes on after an error, and a script then
/// ends with the status of its first.
Status run_shell(Workspace& workspace);

}  // namespace trivet::cli
