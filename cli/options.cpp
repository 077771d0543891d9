#include "options.hpp"

#include <CLI/CLI.hpp>
#include <map>

#include "trivet/base/error.hpp"
#include "trivet/base/key.hpp"

namespace trivet::cli {
namespace {

char separator_named(const std::string& name) {
  const std::map<std::string, char> names = {{"tab", '\t'},  {"\\t", '\t'},      {"space", ' '},
                                             {"comma", ','}, {"semicolon", ';'}, {"pipe", '|'}};
  if (const auto found = names.find(name); found != names.end()) return found->second;
  if (name.size() != 1 || name == "\"" || name == "\n" || name == "\r") {
    throw CLI::ValidationError("--separator", "takes one character, or tab, space, comma, semicolon or pipe");
  }
  return name[0];
}

}  // namespace

std::size_t Options::parse_count(const std::string& given, std::size_t least, std::size_t most) {
  const auto count = detail::plain_integer<std::size_t>(given);
  if (!count || *count < least)
    throw UsageError("takes a whole number from " + std::to_string(least) + ", not " + given);
  if (*count > most) throw UsageError("takes at most " + std::to_string(most));
  return *count;
}

double Options::parse_real(const std::string& given) {
  double value = 0;
  if (given.empty() || !CLI::detail::lexical_cast(given, value)) throw UsageError("takes a number, such as 0.5");
  return value;
}

void Options::flag(const std::string& name, bool& target, const std::string& help) {
  command_.add_flag(name, target, help);
}

void Options::text(const std::string& name, const std::string& placeholder, std::function<void(const std::string&)> set,
                   const std::string& help) {
  const auto set_or_refuse = [name, set = std::move(set)](const std::string& given) {
    try {
      set(given);
    } catch (const UsageError& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  command_.add_option_function<std::string>(name, set_or_refuse, help)->type_name(placeholder);
}

void Options::texts(const std::string& name, const std::string& placeholder, std::vector<std::string>& target,
                    const std::string& help) {
  constexpr int most = 1 << 20;  // with no bound, CLI11 takes a key in brackets for a list
  CLI::Option* const option = command_.add_option(name, target, help)->type_name(placeholder);
  if (!option->get_positional()) option->allow_extra_args(false)->expected(1, most);
}

void Options::choice(const std::string& name, const std::vector<std::string>& names,
                     std::function<void(std::size_t)> choose, const std::string& help) {
  const auto set = [names, choose = std::move(choose)](const std::string& given) {
    choose(static_cast<std::size_t>(std::ranges::find(names, given) - names.begin()));
  };
  command_.add_option_function<std::string>(name, set, help)->check(CLI::IsMember(names))->type_name("");
}

void Options::require(const std::string& name) { command_.get_option(name)->required(); }

void Options::refuse_together(const std::string& one, const std::string& other) {
  command_.get_option(one)->excludes(command_.get_option(other));
}

void Options::footer(const std::string& text) { command_.footer(text); }

void Options::reading(ReadOptions& read) {
  TextOptions& text = read.text;
  command_.option_defaults()->group("Reading");
  command_
      .add_option_function<std::string>(
          "--fields", [&](const std::string& list) { text.fields = CLI::detail::split(list, ','); },
          "Header names or positions from 1 (default: the first three; with two, each value is 1)")
      ->type_name("ROW,COL[,VALUE]");
  command_.add_flag_callback("--header", [&] { text.header = true; }, "The first line names the fields");
  command_.add_flag_callback(
              "--no-header", [&] { text.header = false; }, "The first line is data")
      ->excludes("--header");
  command_
      .add_option_function<std::string>(
          "--separator", [&](const std::string& name) { text.separator = separator_named(name); },
          "One character, or tab or space (default: found from the first lines)")
      ->type_name("S");
  command_
      .add_option_function<std::string>(
          "--comment", [&](const std::string& marks) { text.comment = marks == "none" ? "" : marks; },
          "The characters that start a comment line, or none")
      ->type_name("CHARS");
  choice("--quote", text.quotes, {{"none", Quotes::none}, {"trust", Quotes::trusted}},
         "Quotes are ordinary characters; or are right even around lines that look like entries");
  command_.add_option("--encoding", text.encoding, "Of text that is not UTF-8, such as cp1252 or UTF-16")
      ->type_name("NAME");
  command_.add_flag("--wide", text.wide, "A table with a header of column keys, and a key in front of each row");
  choice("--totals", text.totals, {{"drop", Totals::drop}, {"keep", Totals::keep}},
         "What to do with a wide table's row or column named Total (default: refuse it)");
  command_.add_option("--dataset", read.dataset, "Which matrix of an HDF5 file (default: X, or the only one)")
      ->type_name("NAME");
  choice<std::optional<char>>("--decimal", text.decimal, {{".", '.'}, {",", ','}}, "The decimal mark");
  choice("--repeats", read.repeats,
         {{"sum", Repeats::sum},
          {"min", Repeats::min},
          {"max", Repeats::max},
          {"first", Repeats::first},
          {"last", Repeats::last},
          {"error", Repeats::error}},
         "What a cell that is listed again becomes (default: the semiring's plus, so sum)");
  command_.add_flag("--binary", read.binary,
                    "Every listed cell is 1, whatever its value and however often it is listed");
  command_.add_flag("--transpose", read.transpose, "Swap rows and columns on reading");
  command_.add_flag("--undirected", read.undirected, "Each edge runs both ways; one listed both ways counts once");
}

void Options::writing(Request& request, const std::string& top) {
  command_.option_defaults()->group("Writing");
  command_
      .add_option("-o,--output", request.output,
                  "A .tsv, .csv or .mtx file, perhaps with .gz or .zst; or .h5ad or .h5 (default: standard output)")
      ->type_name("FILE");
  if (!top.empty()) count("--top", request.top, 1, top);
  command_.add_flag("--write-header", request.write_header, "Name the columns in a first line");
  command_.add_flag("--write-wide", request.write.wide,
                    "A table with a header of column keys, and a value in every cell");
  command_
      .add_option("--mtx", request.write.market,
                  "The form of Matrix Market, such as array,symmetric (default: coordinate,real,general)")
      ->type_name("WORDS");
  command_.add_flag_callback(
      "--no-compress", [&] { request.write.compress = false; }, "Leave a native file uncompressed");
}

void Options::running(Request& request) {
  JobOptions& job = request.job;
  command_.option_defaults()->group("Running");
  count("--threads", job.engine.threads, 1, "Threads to use (default: all); the result is the same");
  command_
      .add_option_function<std::string>(
          "--memory", [&](const std::string& size) { job.engine.memory = parse_bytes(size); },
          "The memory budget, such as 256M; past it, data spills to disk")
      ->type_name("SIZE");
  command_.add_option("--temp-dir", job.engine.temp_dir, "Where spilled data goes (default: TMPDIR, or /tmp)")
      ->type_name("DIR");
  command_.add_option("--spark", job.spark, "Run on Apache Spark; --memory is then for each task (default: 2G)")
      ->type_name("MASTER");
  command_.add_option("--spark-conf", job.spark_settings, "A setting for Spark")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  command_.add_flag_callback("--explain", [&job] { job.explain = PlanFormat::text; }, "Print the stages, and stop");
  command_.add_flag_callback(
      "--explain-graph", [&job] { job.explain = PlanFormat::graphviz; }, "The same, as a graph for Graphviz");
  command_.add_option("--stats", job.stats, "Write times, peak memory and bytes spilled, as JSON")->type_name("FILE");
  command_.add_flag("-q,--quiet", request.quiet, "Leave out the account of what was read");
}

ReadOptions parse_read_options(const std::string& text) {
  ReadOptions options;
  CLI::App app;
  app.set_help_flag();
  Options(app).reading(options);
  try {
    app.parse(text);
  } catch (const CLI::Error& error) {
    throw UsageError(error.what());
  }
  return options;
}

}  // namespace trivet::cli
