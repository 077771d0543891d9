#include <CLI/CLI.hpp>
#include <iostream>
#include <map>

#include "language/interpreter.hpp"
#include "request.hpp"
#include "trivet/base/error.hpp"

namespace trivet::cli {
namespace {

template <class T>
void add_choice(CLI::App& command, const std::string& name, T& target,
                const std::vector<std::pair<std::string, T>>& choices, const std::string& help) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  const auto choose = [&target, choices](const std::string& given) {
    target = std::ranges::find(choices, given, &std::pair<std::string, T>::first)->second;
  };
  command.add_option_function<std::string>(name, choose, help)->check(CLI::IsMember(names))->type_name("");
}

template <class T>
void add_count(CLI::App& command, const std::string& name, T& target, std::size_t least, const std::string& help,
               std::size_t most = SIZE_MAX) {
  const auto set = [&target, name, least, most](const std::string& given) {
    const auto count = detail::plain_integer<std::size_t>(given);
    if (!count || *count < least)
      throw CLI::ValidationError(name, "takes a whole number from " + std::to_string(least) + ", not " + given);
    if (*count > most) throw CLI::ValidationError(name, "takes at most " + std::to_string(most));
    target = *count;
  };
  command.add_option_function<std::string>(name, set, help)->type_name("N");
}

void add_real(CLI::App& command, const std::string& name, double& target, const std::string& help) {
  const auto refuse_empty = [](const std::string& given) { return given.empty() ? "takes a number" : ""; };
  command.add_option(name, target, help)->check(refuse_empty)->type_name("X");
}

char separator_named(const std::string& name) {
  const std::map<std::string, char> names = {{"tab", '\t'},  {"\\t", '\t'},      {"space", ' '},
                                             {"comma", ','}, {"semicolon", ';'}, {"pipe", '|'}};
  if (const auto found = names.find(name); found != names.end()) return found->second;
  if (name.size() != 1 || name == "\"" || name == "\n" || name == "\r") {
    throw CLI::ValidationError("--separator", "takes one character, or tab, space, comma, semicolon or pipe");
  }
  return name[0];
}

void add_reading(CLI::App& command, ReadOptions& read) {
  TextOptions& text = read.text;
  command.option_defaults()->group("Reading");
  command
      .add_option_function<std::string>(
          "--fields", [&](const std::string& list) { text.fields = CLI::detail::split(list, ','); },
          "Header names or positions from 1 (default: the first three; with two, each value is 1)")
      ->type_name("ROW,COL[,VALUE]");
  command.add_flag_callback("--header", [&] { text.header = true; }, "The first line names the fields");
  command.add_flag_callback(
             "--no-header", [&] { text.header = false; }, "The first line is data")
      ->excludes("--header");
  command
      .add_option_function<std::string>(
          "--separator", [&](const std::string& name) { text.separator = separator_named(name); },
          "One character, or tab or space (default: found from the first lines)")
      ->type_name("S");
  command
      .add_option_function<std::string>(
          "--comment", [&](const std::string& marks) { text.comment = marks == "none" ? "" : marks; },
          "The characters that start a comment line, or none")
      ->type_name("CHARS");
  add_choice(command, "--quote", text.quotes, {{"none", Quotes::none}, {"trust", Quotes::trusted}},
             "Quotes are ordinary characters; or are right even around lines that look like entries");
  command.add_option("--encoding", text.encoding, "Of text that is not UTF-8, such as cp1252 or UTF-16")
      ->type_name("NAME");
  command.add_flag("--wide", text.wide, "A table with a header of column keys, and a key in front of each row");
  command.add_option("--dataset", read.dataset, "Which matrix of an HDF5 file (default: X, or the only one)")
      ->type_name("NAME");
  add_choice<std::optional<char>>(command, "--decimal", text.decimal, {{".", '.'}, {",", ','}}, "The decimal mark");
  add_choice(command, "--repeats", read.repeats,
             {{"sum", Repeats::sum},
              {"min", Repeats::min},
              {"max", Repeats::max},
              {"first", Repeats::first},
              {"last", Repeats::last},
              {"error", Repeats::error}},
             "What a cell that is listed again becomes (default: the semiring's plus, so sum)");
  command.add_flag("--binary", read.binary,
                   "Every listed cell is 1, whatever its value and however often it is listed");
  command.add_flag("--transpose", read.transpose, "Swap rows and columns on reading");
  command.add_flag("--undirected", read.undirected, "Each edge runs both ways; one listed both ways counts once");
}

void add_writing(CLI::App& command, Request& request) {
  command.option_defaults()->group("Writing");
  command
      .add_option("-o,--output", request.output,
                  "A .tsv, .csv or .mtx file, perhaps with .gz or .zst; or .h5ad or .h5 (default: standard output)")
      ->type_name("FILE");
  add_count(command, "--top", request.top, 1,
            command.get_name() == "pagerank" ? "Keep the best N nodes"
                                             : "Keep the N largest entries of each row; under min-plus, the smallest");
  command.add_flag("--write-header", request.write_header, "Name the columns in a first line");
  command.add_flag("--write-wide", request.write.wide,
                   "A table with a header of column keys, and a value in every cell");
  command
      .add_option("--mtx", request.write.market,
                  "The form of Matrix Market, such as array,symmetric (default: coordinate,real,general)")
      ->type_name("WORDS");
  command.add_flag_callback(
      "--no-compress", [&] { request.write.compress = false; }, "Leave a native file uncompressed");
}

void add_running(CLI::App& command, Request& request) {
  JobOptions& job = request.job;
  command.option_defaults()->group("Running");
  add_count(command, "--threads", job.engine.threads, 1, "Threads to use (default: all); the result is the same");
  command
      .add_option_function<std::string>(
          "--memory", [&](const std::string& size) { job.engine.memory = parse_bytes(size); },
          "The memory budget, such as 256M; past it, data spills to disk")
      ->type_name("SIZE");
  command.add_option("--temp-dir", job.engine.temp_dir, "Where spilled data goes (default: TMPDIR, or /tmp)")
      ->type_name("DIR");
  command.add_flag("--explain", job.explain, "Print the stages, and stop");
  command.add_option("--stats", job.stats, "Write times, peak memory and bytes spilled, as JSON")->type_name("FILE");
  command.add_flag("-q,--quiet", request.quiet, "Leave out the account of what was read");
}

void add_semiring(CLI::App& command, Request& request) {
  command
      .add_option_function<std::string>(
          "--semiring", [&](const std::string& name) { request.semiring = name; },
          "The arithmetic (default: that of a native input, or plus-times)")
      ->check(CLI::IsMember(semiring_names()))
      ->type_name("");
}

void add_normalizing(CLI::App& command, Request& request) {
  add_choice(command, "--norm", request.norm, norm_names(),
             "Divide by the count, the sum of magnitudes (default), the length or the largest magnitude");
  add_choice(command, "--by", request.by_cols, {{"rows", false}, {"cols", true}}, "What to normalize (default: rows)");
}

void add_ranking(CLI::App& command, Request& request) {
  constexpr int most_seeds = 1 << 20;  // with no bound, CLI11 takes a key in brackets for a list
  add_real(command, "--damping", request.damping, "The chance of following an edge (default: 0.85)");
  command.add_option("--seeds", request.seeds, "Jump to these nodes only")
      ->type_name("KEY")
      ->allow_extra_args(false)
      ->expected(1, most_seeds);
  add_real(command, "--tolerance", request.tolerance,
           "Stop when a step changes the scores by no more, in total (default: 1e-9)");
  add_count(command, "--max-steps", request.max_steps, 1,
            "Stop after N steps, unconverged, with status 3 (default: 1000)");
  add_count(command, "--steps", request.steps, 0, "Take exactly N steps");
}

void add_binding(Request& request, const std::string& given, bool is_vector) {
  const std::size_t sign = given.find('=');
  const std::string name = given.substr(0, sign);
  if (sign == std::string::npos || sign + 1 == given.size() || !is_name(name))
    throw CLI::ValidationError(given,
                               "an input is given as NAME=FILE, such as A=edges.tsv; a formula is one argument, in "
                               "quotes, and a script comes through < FILE");
  if (std::ranges::count(request.bindings, name, &Binding::name) > 0)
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
  add_count(command, "--top", request.top, 1, "List the N heaviest rows and columns (default: 5)");
  command.add_option("-o,--output", request.output, "A text file (default: standard output)")->type_name("FILE");
}

void add_picture(CLI::App& command, Request& request) {
  constexpr std::size_t largest = 8192;
  add_semiring(command, request);
  add_count(command, "--size", request.size, 2, "The width at most (default: 72 characters, or 1024 pixels)", largest);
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

void add_command(CLI::App& app, Request& request, Command which, const std::string& name, const std::string& help,
                 const std::vector<std::string>& inputs, void (*add_own)(CLI::App&, Request&)) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.group("Commands");
  for (const std::string& input : inputs) {
    command
        .add_option_function<std::string>(
            input, [&](const std::string& path) { request.inputs.push_back(path); },
            "A file, a folder, a quoted glob, or - for standard input: delimited text, Matrix Market or HDF5")
        ->required()
        ->type_name("");
  }
  command.callback([&request, which] { request.command = which; });
  add_own(command, request);
  add_reading(command, request.read);
  command
      .add_option_function<std::string>(
          "--nodes", [&](const std::string& path) { request.nodes = path; }, "More nodes, one a line")
      ->type_name("FILE");
  if (which != Command::shell && which != Command::info && which != Command::spy) add_writing(command, request);
  add_running(command, request);
}

}  // namespace

std::vector<std::pair<std::string, Norm>> norm_names() {
  return {{"l0", Norm::l0}, {"l1", Norm::l1}, {"l2", Norm::l2}, {"max", Norm::max}};
}

ReadOptions parse_read_options(const std::string& text) {
  ReadOptions options;
  CLI::App app;
  app.set_help_flag();
  add_reading(app, options);
  try {
    app.parse(text);
  } catch (const CLI::Error& error) {
    throw UsageError(error.what());
  }
  return options;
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
  add_command(app, request, Command::pagerank, "pagerank", "Rank the nodes of a graph: node, score, best first",
              {"GRAPH"}, add_ranking);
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
