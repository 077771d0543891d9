#include <CLI/CLI.hpp>
#include <iostream>

#include "algorithms/algorithm.hpp"
#include "language/interpreter.hpp"
#include "manual.hpp"
#include "trivet/base/error.hpp"

namespace trivet::cli {
namespace {

void add_semiring(CLI::App& command, Request& request) {
  command
      .add_option_function<std::string>(
          "--semiring", [&](const std::string& name) { request.semiring = name; },
          "The arithmetic (default: that of a native input, or plus-times)")
      ->check(CLI::IsMember(semiring_names()))
      ->type_name("");
}

void add_normalizing(CLI::App& command, Request& request) {
  Options(command).choice("--norm", request.norm, norm_names(),
                          "Divide by the count, the sum of magnitudes (default), the length or the largest magnitude");
  Options(command).choice("--by", request.by_cols, {{"rows", false}, {"cols", true}},
                          "What to normalize (default: rows)");
}

void add_binding(Request& request, const std::string& given, bool is_vector) {
  const std::size_t sign = given.find('=');
  const std::string name = given.substr(0, sign);
  if (sign == std::string::npos || sign + 1 == given.size() || !is_name(name))
    throw CLI::ValidationError(given,
                               "an input is given as NAME=FILE, such as A=edges.tsv; a formula is one argument, in "
                               "quotes, and a script comes through < FILE");
  if (std::ranges::contains(request.bindings, name, &Binding::name))
    throw CLI::ValidationError(given, "that name is given twice");
  request.bindings.push_back({name, given.substr(sign + 1), is_vector});
  request.inputs.push_back(request.bindings.back().path);
}

void add_bindings(CLI::App& command, Request& request) {
  const auto binding = [&request](bool is_vector) {
    return [&request, is_vector](const std::vector<std::string>& all) {
      for (const std::string& given : all) add_binding(request, given, is_vector);
    };
  };
  command.add_option_function<std::vector<std::string>>("inputs", binding(false), "Matrices, each under a name")
      ->type_name("NAME=FILE");
  command
      .add_option_function<std::vector<std::string>>("--vector", binding(true),
                                                     "A column vector, from lines of key and value")
      ->type_name("NAME=FILE")
      ->allow_extra_args(false);
  add_semiring(command, request);
}

void add_formula(CLI::App& command, Request& request) {
  command
      .add_option("FORMULA", request.formula,
                  "Such as \"top(A * A', 10)\"; assignments may come first, each with a semicolon")
      ->required()
      ->type_name("");
  add_bindings(command, request);
  command.footer(describe_language);
}

void add_summary(CLI::App& command, Request& request) {
  add_semiring(command, request);
  Options(command).count("--top", request.top, 1, "List the N heaviest rows and columns (default: 5)");
  command.add_option("-o,--output", request.output, "A text file (default: standard output)")->type_name("FILE");
}

void add_picture(CLI::App& command, Request& request) {
  constexpr std::size_t largest = 8192;
  add_semiring(command, request);
  Options(command).count("--size", request.size, 2, "The width at most (default: 72 characters, or 1024 pixels)",
                         largest);
  command.add_option("-o,--output", request.output, "A .png or .txt file (default: standard output)")
      ->type_name("FILE");
}

void add_script(CLI::App& command, Request& request) {
  add_bindings(command, request);
  command.add_flag("--stop-on-error", request.stop_on_error, "End a script at its first error");
}

/// CLI11 would take a formula such as `-A` for an option, so it gets a space in front.
void shield_negative_formula(std::vector<std::string>& words) {
  for (std::size_t i = 2; i < words.size() && words[1] == "eval" && words[i] != "--"; ++i) {
    const std::string& word = words[i];
    const bool is_output = word.starts_with("-o") && i > 2 && !words[2].starts_with('-');
    if (word.size() > 1 && word[0] == '-' && word[1] != '-' && word != "-o" && word != "-q" && word != "-h" &&
        !is_output) {
      words[i].insert(0, " ");
      return;
    }
  }
}

CLI::App& add_with_inputs(CLI::App& app, Request& request, const std::string& name, const std::string& help,
                          const std::vector<std::string>& inputs) {
  CLI::App& command = *app.add_subcommand(name, help);
  for (const std::string& input : inputs) {
    command
        .add_option_function<std::string>(
            input, [&](const std::string& path) { request.inputs.push_back(path); },
            "A file, a folder, a quoted glob, or - for standard input: delimited text, Matrix Market or HDF5")
        ->required()
        ->type_name("");
  }
  return command;
}

void add_shared(Options& options, Request& request) {
  options.reading(request.read);
  options.text("--nodes", "FILE", request.nodes, "More nodes, one a line");
  options.running(request);
}

/// Declaring every command's options would take most of the time of a small job.
void when_chosen(CLI::App& command, std::function<void()> add_options) {
  command.preparse_callback([add_options = std::move(add_options)](std::size_t) { add_options(); });
}

void add_command(CLI::App& app, Request& request, Command which, const std::string& name, const std::string& help,
                 const std::vector<std::string>& inputs, void (*add_own)(CLI::App&, Request&)) {
  CLI::App& command = add_with_inputs(app, request, name, help, inputs);
  command.group("Commands");
  command.callback([&request, which] { request.command = which; });
  when_chosen(command, [&command, &request, which, add_own] {
    add_own(command, request);
    Options options(command);
    if (which != Command::shell && which != Command::info && which != Command::spy)
      options.writing(request, "Keep the N largest entries of each row; under min-plus, the smallest");
    add_shared(options, request);
  });
}

void add_algorithm(CLI::App& app, Request& request, const Algorithm& algorithm) {
  CLI::App& command = add_with_inputs(app, request, algorithm.name, algorithm.summary,
                                      std::vector(algorithm.input.empty() ? 0 : 1, algorithm.input));
  command.group("Algorithms");
  command.callback([&] {
    request.command = Command::algorithm;
    request.algorithm = &algorithm;
    if (algorithm.values == Algorithm::lengths) request.semiring = MinPlus<double>::name;
    if (algorithm.values >= Algorithm::nothing) request.read.binary = true;
    if (algorithm.values == Algorithm::nothing_nor_direction) request.read.undirected = false;
  });
  when_chosen(command, [&] {
    Options options(command);
    algorithm.add_options(options, request);
    add_shared(options, request);
  });
}

/// Choosing a command is what declares its options.
void declare_all_options(CLI::App& app) {
  for (const CLI::App* command : app.get_subcommands([](CLI::App*) { return true; })) {
    try {
      app.parse(std::vector<std::string>{"--help", command->get_name()});
    } catch (const CLI::CallForHelp&) {
      continue;
    }
  }
}

}  // namespace

std::vector<std::pair<std::string, Norm>> norm_names() {
  return {{"l0", Norm::l0}, {"l1", Norm::l1}, {"l2", Norm::l2}, {"max", Norm::max}};
}

std::optional<Status> parse_arguments(int argc, char** argv, Request& request) {
  CLI::App app("Matrix algebra on keyed data. Results are tab-separated lines, or a file.", "trivet");
  app.set_version_flag("--version", "trivet " TRIVET_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.footer(
      "trivet COMMAND --help lists the options of a command.\n"
      "Exit status: 0 done; 1 bad data or I/O; 2 wrong usage; 3 a result was written but did not converge.");
  add_command(app, request, Command::multiply, "multiply", "The product A * B: row, column, value", {"A", "B"},
              add_semiring);
  add_command(app, request, Command::transpose, "transpose", "Swap rows and columns", {"A"}, add_semiring);
  add_command(app, request, Command::normalize, "normalize", "Divide each row or column by its norm", {"A"},
              add_normalizing);
  add_command(app, request, Command::convert, "convert", "Read a matrix, and write it sorted or in another format",
              {"IN"}, add_semiring);
  add_command(app, request, Command::eval, "eval", "Compute a formula, such as \"top(A * A', 10)\" A=FILE", {},
              add_formula);
  add_command(app, request, Command::shell, "shell", "Compute formulas at a prompt, or from a script on standard input",
              {}, add_script);
  add_command(app, request, Command::info, "info", "Shape, density, values, degrees and heaviest keys", {"A"},
              add_summary);
  add_command(app, request, Command::spy, "spy", "A picture of where the entries are", {"A"}, add_picture);
  for (const Algorithm& algorithm : catalog().commands) add_algorithm(app, request, algorithm);
  if (const std::string_view only = argc == 2 ? argv[1] : ""; only == "--man-page" || only == "--bash-completion") {
    declare_all_options(app);
    std::cout << (only == "--man-page" ? man_page(app) : bash_completion(app));
    return done;
  }
  try {
    const std::vector<std::string> given(argv, argv + argc);
    std::vector<std::string> words = given;
    shield_negative_formula(words);
    app.parse(std::vector(words.rbegin(), words.rend() - std::min(argc, 1)));
    if (words != given && request.formula.starts_with(" -")) request.formula.erase(0, 1);
    if (!app.get_subcommands().empty()) return std::nullopt;
    std::cerr << app.help();
  } catch (const CLI::Success& answer) {
    app.exit(answer);
    return done;
  } catch (const std::runtime_error& error) {
    const auto chosen = app.get_subcommands();
    std::cerr << "trivet: " << error.what() << "\n  ";
    if (dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr && !request.inputs.empty())
      std::cerr << "an output goes after -o, and a glob of inputs in quotes; ";
    std::cerr << "see trivet " << (chosen.empty() ? "" : chosen[0]->get_name() + " ") << "--help\n";
  }
  return wrong_usage;
}

}  // namespace trivet::cli
