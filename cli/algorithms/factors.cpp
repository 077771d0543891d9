#include <fmt/core.h>

#include "algorithms/algorithm.hpp"
#include "io/text_output.hpp"
#include "trivet/algebra/sources.hpp"
#include "trivet/algorithms/kmeans.hpp"
#include "trivet/algorithms/svd.hpp"
#include "trivet/io/shown.hpp"

namespace trivet::cli {
namespace {

void add_svd(Options& options, Request& request) {
  Settings& settings = request.settings;
  options.count("--rank", settings.rank, 1, "How many singular values");
  options.require("--rank");
  const auto set_tolerance = [&settings](const std::string& given) {
    settings.stopping.tolerance = (settings.relative_tolerance = Options::parse_real(given)).value();
  };
  options.text("--tolerance", "X", set_tolerance, "The relative error of each value, at most (default: 1e-6)");
  options.count("--max-steps", settings.stopping.max_steps, 1, "Stop after N steps, unconverged, with status 3");
  options.count("--seed", settings.seed, 0, "For the random start (default: 0)");
  options.text("-o,--output", "PREFIX", settings.prefix,
               "Write the factors to PREFIX.u.tsv and PREFIX.v.tsv; with an extension such as .h5ad, in that format");
  options.flag("--write-header", request.write_header, "Name the columns of the factors in a first line");
  options.flag("--write-wide", request.write.wide, "Write the factors as tables, with a line for each key");
}

/// The factor's letter goes before the prefix's extension, if that names a format.
std::string factor_path(const std::string& prefix, char letter) {
  const std::string format = detail::format_extension_of(prefix);
  const bool names_format =
      detail::has_native_name(prefix) || std::ranges::contains(std::array{".tsv", ".csv", ".txt", ".mtx"}, format);
  if (!names_format) return fmt::format("{}.{}.tsv", prefix, letter);
  const std::string last = detail::extension_of(prefix);
  const std::size_t stem = prefix.size() - format.size() - (last == format ? 0 : last.size());
  return fmt::format("{}.{}{}", prefix.substr(0, stem), letter, prefix.substr(stem));
}

void run_svd(Workspace& workspace) {
  const Settings& settings = workspace.request().settings;
  Engine& engine = workspace.job().engine();
  if (settings.prefix == "-" || settings.prefix.value_or("").ends_with('/'))
    throw UsageError("the factors are two files\n  give -o the start of their names");
  if (!settings.prefix && (workspace.request().write_header || workspace.request().write.wide))
    throw UsageError("--write-header and --write-wide are for the factors\n  give -o the start of their names");
  for (const char letter : settings.prefix ? std::string_view("uv") : "")
    engine.run(check_writable(factor_path(*settings.prefix, letter)));
  const SvdOptions options = {settings.relative_tolerance.value_or(SvdOptions().tolerance), settings.stopping.max_steps,
                              settings.seed};
  const Svd<Key, Key> found =
      svd(engine, Graph(workspace.input(workspace.request().inputs[0])), settings.rank, options);
  if (settings.prefix) {
    engine.run(found.left.write(factor_path(*settings.prefix, 'u'), workspace.header({"row", "component", "value"})));
    engine.run(found.right.write(factor_path(*settings.prefix, 'v'), workspace.header({"col", "component", "value"})));
  }
  std::string lines;
  for (const double value : found.values) lines += shown(value) + "\n";
  workspace.print(lines);
  workspace.report("The SVD", found);
}

Svd<Key, Key> svd_of(const Call& call) {
  Svd<Key, Key> found = svd(engine_of(call), weights_of(call), call.count(1));
  call.workspace().report("The SVD", found);
  return found;
}

Operand values_of(const Call& call) {
  std::vector<std::pair<Key, double>> values;
  for (const double value : svd_of(call).values) values.emplace_back(std::ssize(values) + 1, value);
  return {to_vector(from_values(values)).transpose().formula()};
}

Operand kmeans_of(const Call& call) {
  const auto found = kmeans(engine_of(call), weights_of(call), call.count(1), {call.size() > 2 ? call.count(2) : 0});
  call.workspace().report("k-means", found);
  return {with_key_columns(found.assignment)};
}

}  // namespace

void add_factors(Catalog& catalog) {
  catalog.commands.push_back(
      {"svd", "A", "The largest singular values, and their vectors as files", Algorithm::weights, add_svd, run_svd});
  catalog.functions.insert(
      catalog.functions.end(),
      {{"svd(M, k)", "the k largest singular values, as a column vector over 1 to k", values_of},
       {"svd_u(M, k)", "their left vectors, as columns",
        [](const Call& call) { return Operand{with_key_columns(svd_of(call).left)}; }},
       {"svd_v(M, k)", "their right vectors, as columns",
        [](const Call& call) { return Operand{with_key_columns(svd_of(call).right)}; }},
       {"kmeans(M, k[, seed])", "a 1 for each row, in the column of its cluster, from 1 to k", kmeans_of}});
}

}  // namespace trivet::cli
