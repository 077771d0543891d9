#include "algorithms/algorithm.hpp"

#include <fmt/core.h>

#include <ranges>

#include "progress_bar.hpp"
#include "trivet/algebra/sources.hpp"
#include "trivet/io/shown.hpp"

namespace trivet::cli {
namespace {

/// Gives the account of the labels for the keys of a vector. Throws if they name none.
void check_labels(const Workspace& workspace, const Labels& labels, const Formula& vector) {
  const std::string& file = *workspace.request().settings.labels;
  const std::optional<detail::Tile> tile = workspace.job().engine().run(
      Execution<std::optional<detail::Tile>>([&](detail::Planner& planner) { return evaluate_tile(planner, vector); }));
  if (!tile) return;
  const detail::Dictionary& keys =
      *tile->keys(vector.type.is_unit(detail::row_axis) ? detail::col_axis : detail::row_axis);
  std::size_t named = 0;
  std::size_t disputed = 0;
  for (const std::uint32_t id : keys.ids_in(*labels.keys)) {
    named += id == detail::no_id ? 0 : 1;
    disputed += id != detail::no_id && labels.is_disputed[id] ? 1 : 0;
  }
  if (named == 0 && keys.size() > 0) {
    throw Error(
        fmt::format("{}: it names none of the keys, such as {}\n  say where it has keys and names with "
                    "--label-fields KEY,NAME",
                    file, shown(labels.type->spell(keys.keys()[0]))));
  }
  std::string account = fmt::format("{}: names for {} of {}", file, named, counted(keys.size(), "key"));
  if (named < keys.size()) account += fmt::format("; {} none", counted(keys.size() - named, "has", "have"));
  if (disputed > 0) account += fmt::format("; {} several, and the first is used", counted(disputed, "has", "have"));
  workspace.remark(account + "\n");
}

std::shared_ptr<const Labels> labels_of(const Workspace& workspace) {
  const Settings& settings = workspace.request().settings;
  TextOptions options = parse_read_options(settings.label_options).text;
  if (!settings.label_fields.empty()) options.fields = settings.label_fields;
  if (options.encoding.empty()) options.encoding = workspace.request().read.text.encoding;
  try {
    return workspace.job().engine().run(read_labels(*settings.labels, options));
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    if (!std::string_view(error.what()).contains(" --")) throw;
    throw Error(fmt::format("{}\n  for the labels, such options go inside --label-options '...'", error.what()));
  }
}

}  // namespace

const Catalog& catalog() {
  static const Catalog all = [] {
    Catalog some;
    for (const auto add : {add_rankings, add_structure, add_similarity, add_factors}) add(some);
    return some;
  }();
  return all;
}

void add_output(Options& options, Request& request, const std::string& top) {
  options.writing(request, top);
  options.text("--labels", "FILE", request.settings.labels, "Add a last column of names, from lines of key and name");
  const auto split = [&fields = request.settings.label_fields](const std::string& list) {
    for (const auto field : std::views::split(list, ',')) fields.emplace_back(field.begin(), field.end());
  };
  options.text("--label-fields", "KEY,NAME", split, "Header names or positions in that file (default: 1,2)");
  options.text("--label-options", "WORDS", request.settings.label_options,
               "How to read that file, such as '--encoding UTF-16 --separator tab'");
}

Setup set_up(Workspace& workspace, std::vector<std::string> fields, std::optional<detail::Axis> named) {
  return set_up(workspace, workspace.input(workspace.request().inputs[0]), std::move(fields), named);
}

Setup set_up(Workspace& workspace, Formula input, std::vector<std::string> fields, std::optional<detail::Axis> named) {
  const Request& request = workspace.request();
  const Settings& settings = request.settings;
  if (settings.labels) fields.emplace_back("name");
  WriteOptions output = workspace.header(std::move(fields));
  if (settings.labels) output.labels = labels_of(workspace);
  static_cast<void>(write(input, request.output, output));  // it refuses options that the format has no room for
  if (!settings.labels) {
    if (!settings.label_fields.empty() || !settings.label_options.empty())
      throw UsageError("--label-fields and --label-options need a file\n  give it with --labels");
    return {std::move(input), std::move(output)};
  }
  input = stored(workspace, input);
  check_labels(workspace, *output.labels, named ? keys(input, *named, input.type, {}) : nodes(input, input.type, {}));
  return {std::move(input), std::move(output)};
}

void write_best_first(Workspace& workspace, const Formula& result, WriteOptions output) {
  const Request& request = workspace.request();
  output.best_first = true;
  const bool waits = workspace.job().once([&] { return writes_to_terminal(request); });
  workspace.job().run(write(waits ? stored(workspace, result) : result, request.output, std::move(output)));
}

Formula as_columns(const std::vector<std::pair<std::string, RowVector<Key>>>& columns) {
  std::optional<Formula> all;
  for (const auto& [name, values] : columns) {
    const Formula one = values.map_row_keys([key = Key(name)](Unit) { return key; }).transpose().formula();
    all = all ? add(*all, one, Repeats::plus) : one;
  }
  return all.value();
}

Formula with_key_columns(const Matrix<Key, std::int64_t>& matrix) {
  return matrix.map_col_keys([](std::int64_t number) { return Key(number); }).formula();
}

Graph weights_of(const Call& call, std::size_t i) {
  static_cast<void>(call.ordinary(i));
  return Graph(call.matrix(i));
}

}  // namespace trivet::cli
