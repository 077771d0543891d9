#pragma once

#include <string>

namespace CLI {
class App;
}

// The man page and the shell's completion, made from the same declarations as --help.

namespace trivet::cli {

/// Both take the parser with every command's options declared.
[[nodiscard]] std::string man_page(const CLI::App& app);
[[nodiscard]] std::string bash_completion(const CLI::App& app);

}  // namespace trivet::cli
