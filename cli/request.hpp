#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trivet/formats/options.hpp"
#include "trivet/job/job.hpp"

namespace trivet::cli {

enum class Command : std::uint8_t { multiply, transpose, normalize, convert, eval, shell, info, spy, pagerank };

enum Status : std::uint8_t { done = 0, bad_data = 1, wrong_usage = 2, not_converged = 3 };

/// `NAME=FILE`, for a formula.
struct Binding {
  std::string name, path;
  bool is_vector;
};

/// A command line, parsed.
struct Request {
  Command command = Command::convert;
  std::vector<std::string> inputs;
  std::string output = "-";
  JobOptions job;
  ReadOptions read;
  WriteOptions write;
  std::optional<std::string> nodes;
  std::optional<std::size_t> top;
  bool write_header = false;
  bool quiet = false;

  std::optional<std::string> semiring;
  Norm norm = Norm::l1;
  bool by_cols = false;

  std::string formula;
  std::vector<Binding> bindings;  ///< their files are among the inputs
  bool stop_on_error = false;
  std::optional<std::size_t> size;  ///< of a picture

  double damping = 0.85;
  std::vector<std::string> seeds;
  double tolerance = 1e-9;
  std::size_t max_steps = 1000;
  std::optional<std::size_t> steps;
};

/// Fills in `request`. Returns a status instead if it has answered by itself: help, the version or wrong usage.
std::optional<Status> parse_arguments(int argc, char** argv, Request& request);

Status run_command(Job& job, const Request& request);

/// The options for reading a file, from one text such as `--fields 3,5 --binary`. Throws `UsageError`.
ReadOptions parse_read_options(const std::string& text);

/// The names that `--semiring` takes.
std::vector<std::string> semiring_names();

/// The names that `--norm` takes.
std::vector<std::pair<std::string, Norm>> norm_names();

/// Such as "1 row" or "3 rows".
std::string counted(std::uint64_t number, std::string_view one, std::string_view many = {});

/// What was read, in a few lines for standard error.
std::string describe(const ReadAccount& account, const ReadOptions& options, std::string_view semiring);

}  // namespace trivet::cli
