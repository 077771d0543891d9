#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trivet/algorithms/iteration.hpp"
#include "trivet/formats/options.hpp"
#include "trivet/job/job.hpp"

namespace trivet {
enum class Metric : std::uint8_t;
}

namespace trivet::cli {

enum class Command : std::uint8_t { multiply, transpose, normalize, convert, eval, shell, info, spy, algorithm };

enum Status : std::uint8_t { done = 0, bad_data = 1, wrong_usage = 2, not_converged = 3 };

/// `NAME=FILE`, for a formula.
struct Binding {
  std::string name, path;
  bool is_vector;
};

struct Algorithm;

/// The options of the algorithms.
struct Settings {
  std::optional<std::string> labels;
  std::vector<std::string> label_fields;
  std::string label_options;
  std::vector<std::string> keys;  ///< the seeds, or the only rows to answer for
  Stopping stopping;

  double damping = 0.85;
  std::optional<std::string> start;
  std::optional<double> factor;

  std::string source;
  bool strong = false;
  bool per_node = false;

  Metric metric = {};
  std::optional<double> min_score;
  std::size_t min_overlap = 1;
  std::vector<std::string> texts;
  std::size_t min_df = 1;
  double max_df = 1;

  std::size_t rank = 0;
  std::size_t seed = 0;
  std::optional<double> relative_tolerance;
  std::optional<std::string> prefix;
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

  const Algorithm* algorithm = nullptr;
  Settings settings;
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
