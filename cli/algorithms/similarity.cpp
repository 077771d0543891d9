#include "trivet/algorithms/similarity.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "algorithms/algorithm.hpp"
#include "trivet/algorithms/tfidf.hpp"

namespace trivet::cli {
namespace {

using detail::col_axis;
using detail::row_axis;

constexpr std::size_t usual_top = 10;

std::vector<std::pair<std::string, Metric>> metric_names() {
  return {{"cosine", Metric::cosine}, {"jaccard", Metric::jaccard}, {"overlap", Metric::overlap}};
}

void add_similar(Options& options, Request& request) {
  Settings& settings = request.settings;
  options.choice("--by", request.by_cols, {{"rows", false}, {"cols", true}}, "What to compare (default: rows)");
  options.choice("--metric", settings.metric, metric_names(),
                 "The cosine (default); or the shared keys over all of the two, or over those of the smaller");
  const auto set_top = [&request](const std::string& given) {
    request.top = given == "all" ? SIZE_MAX : Options::parse_count(given, 1);
  };
  options.text("--top", "N", set_top, "Keep the best N neighbours of each key, or all (default: 10)");
  options.real("--min-score", settings.min_score, "Keep only scores from X up");
  options.count("--min-overlap", settings.min_overlap, 1,
                "Keep only pairs that share N keys; 2 removes those that score 1 by a single shared rating");
  options.texts("--only", "KEY", settings.keys, "Find the neighbours of these keys only");
  add_output(options, request, "");
}

void add_recommend(Options& options, Request& request) {
  options.texts("--only", "KEY", request.settings.keys, "Recommend for these rows only");
  add_output(options, request, "Keep the best N columns for each row (default: 10)");
  options.footer(
      "The score of a column that a row lacks is the sum, over the row's entries, of the value times the cosine of "
      "the\n"
      "two columns.");
}

void add_tfidf(Options& options, Request& request) {
  Settings& settings = request.settings;
  options.texts("TEXTS", "", settings.texts, "Files, folders or quoted globs; each file is a document");
  options.text(
      "--counts", "A", [&request](const std::string& path) { request.inputs.push_back(path); },
      "Weigh this matrix of documents by terms instead");
  options.count("--min-df", settings.min_df, 1, "Drop the terms that are in fewer than N documents");
  options.real("--max-df", settings.max_df, "Drop the terms that are in more than this share of them, such as 0.5");
  add_output(options, request, "Keep the best N terms of each document");
}

std::vector<Key> only(const Request& request) { return {request.settings.keys.begin(), request.settings.keys.end()}; }

void run_similar(Workspace& workspace) {
  const Request& request = workspace.request();
  const Settings& settings = request.settings;
  const Setup setup = set_up(workspace, {"key", "neighbour", "score"}, request.by_cols ? col_axis : row_axis);
  const Graph a(setup.input);
  const SimilarOptions<Key> options = {
      settings.metric, request.top == SIZE_MAX ? std::nullopt : std::optional(request.top.value_or(usual_top)),
      settings.min_score, settings.min_overlap, only(request)};
  write_best_first(workspace, similar(workspace.job().engine(), request.by_cols ? a.transpose() : a, options).formula(),
                   setup.output);
}

void run_recommend(Workspace& workspace) {
  const Request& request = workspace.request();
  const Setup setup = set_up(workspace, {"row", "col", "score"}, col_axis);
  const Graph best =
      recommend(workspace.job().engine(), Graph(setup.input), {request.top.value_or(usual_top), only(request)});
  write_best_first(workspace, best.formula(), setup.output);
}

/// What folders hold under names that start with an underscore. Unlike hidden files, they may be meant as documents.
std::uint64_t count_passed_over(const std::vector<std::string>& paths) {
  namespace fs = std::filesystem;
  std::uint64_t count = 0;
  for (const std::string& path : paths) {
    std::error_code ignored;
    for (fs::recursive_directory_iterator entry(path, ignored), end; entry != end; entry.increment(ignored)) {
      const char first = entry->path().filename().native()[0];
      count += first == '_' ? 1 : 0;
      if (first == '_' || first == '.') entry.disable_recursion_pending();
    }
  }
  return count;
}

void give_account(const Workspace& workspace, const Graph& counts) {
  if (workspace.request().quiet) return;
  Engine& engine = workspace.job().engine();
  const auto count = [&](const auto& matrix) { return static_cast<std::uint64_t>(engine.run(matrix.count())); };
  std::string account =
      fmt::format("{}, {}, {}", counted(count(counts.row_keys()), "document"),
                  counted(count(counts.col_keys()), "term"), counted(count(counts), "entry", "entries"));
  constexpr std::size_t most_named = 5;
  const ColVector<Key> empty = counts.row_keys().remove_rows(counts.row_sizes());
  std::vector<std::string> names;
  for (const auto& entry : engine.run(empty.top(most_named).collect())) names.push_back(shown(entry.row));
  if (const std::uint64_t all = count(empty); all > 0) {
    if (all > most_named) names.push_back(fmt::format("{} more", all - most_named));
    account += fmt::format("; {} {} no term", fmt::join(names, ", "), all == 1 ? "has" : "have");
  }
  const std::uint64_t skipped =
      workspace.job().once([&] { return count_passed_over(workspace.request().settings.texts); });
  if (skipped > 0) account += fmt::format("; skipped {} starting with _", counted(skipped, "name"));
  workspace.remark(account + "\n");
}

bool shapes_a_table(const ReadOptions& read) {
  const TextOptions& text = read.text;
  return read.transpose || read.undirected || read.repeats != Repeats::plus || !read.dataset.empty() || text.wide ||
         !text.fields.empty() || text.header || text.separator || text.comment || text.decimal ||
         text.quotes != Quotes::usual || text.totals != Totals::refuse;
}

Graph counts_of(Workspace& workspace) {
  const Request& request = workspace.request();
  const std::vector<std::string>& texts = request.settings.texts;
  if (texts.empty() == request.inputs.empty())
    throw UsageError("tfidf takes either texts or --counts\n  see trivet tfidf --help");
  if (texts.empty()) return Graph(workspace.input(request.inputs[0]));
  if (request.nodes || shapes_a_table(request.read))
    throw UsageError(
        "of the options for reading, texts take only --encoding and --binary\n  the others are for --counts");
  const Graph counts = read_term_counts({texts.begin(), texts.end()}, request.read.text.encoding);
  Graph kept = workspace.job().engine().run((request.read.binary ? counts.pattern() : counts).materialize());
  give_account(workspace, kept);
  return kept;
}

void run_tfidf(Workspace& workspace) {
  const Request& request = workspace.request();
  const Setup setup = set_up(workspace, counts_of(workspace).formula(), {"document", "term", "weight"}, col_axis);
  Engine& engine = workspace.job().engine();
  const Graph counts(stored(workspace, setup.input));
  const Graph weights = tfidf(engine, counts, {request.settings.min_df, request.settings.max_df}).persist();
  if (request.settings.min_df > 1 || request.settings.max_df < 1) {
    workspace.remark(fmt::format("--min-df and --max-df leave {} of {}\n", engine.run(weights.col_keys().count()),
                                 counted(static_cast<std::uint64_t>(engine.run(counts.col_keys().count())), "term")));
  }
  write_best_first(workspace, (request.top ? weights.top_per_row(*request.top) : weights).formula(), setup.output);
}

Operand similar_of(const Call& call) {
  SimilarOptions<Key> options;
  if (call.size() > 1) options.top = call.count(1);
  if (call.size() > 2) {
    const auto names = metric_names();
    const auto found = std::ranges::find(names, call.text(2), [](const auto& each) { return each.first; });
    if (found == names.end())
      throw Mistake{call[2].offset, "there is no such metric", R"(they are "cosine", "jaccard" and "overlap")"};
    options.metric = found->second;
  }
  return {similar(engine_of(call), weights_of(call), options).formula()};
}

Operand recommend_of(const Call& call) {
  return {recommend(engine_of(call), weights_of(call), {call.size() > 1 ? call.count(1) : usual_top}).formula()};
}

Operand tfidf_of(const Call& call) {
  const TfidfOptions options = {call.size() > 1 ? call.count(1) : 1, call.size() > 2 ? call.number(2) : 1};
  return {tfidf(engine_of(call), weights_of(call), options).formula()};
}

Operand term_counts_of(const Call& call) {
  std::vector<InputPath> paths;
  for (std::size_t i = 0; i < call.size(); ++i) {
    if (call.text(i) == "-") call.refuse("a formula cannot load standard input", "save it to a file first");
    paths.emplace_back(call.path(i));
  }
  return call.adopted(stored(call.workspace(), read_term_counts(std::move(paths)).formula()));
}

}  // namespace

void add_similarity(Catalog& catalog) {
  catalog.commands.insert(catalog.commands.end(),
                          {{"similar", "A", "The nearest rows or columns: key, neighbour, score", Algorithm::weights,
                            add_similar, run_similar},
                           {"recommend", "A", "Columns that each row lacks, by item similarity: row, column, score",
                            Algorithm::weights, add_recommend, run_recommend},
                           {"tfidf", "", "Weigh the terms of text files: document, term, weight", Algorithm::weights,
                            add_tfidf, run_tfidf}});
  catalog.functions.insert(
      catalog.functions.end(),
      {{"similar(M[, k, \"metric\"])", "the k rows most like each (default: 10), by cosine, jaccard or overlap",
        similar_of},
       {"recommend(M[, k])", "the best k columns that each row lacks (default: 10)", recommend_of},
       {"term_counts(\"path\"...)", "how often each term occurs in each text file", term_counts_of},
       {"tfidf(M[, min_df, max_df])", "the TF-IDF weights of such counts", tfidf_of}});
}

}  // namespace trivet::cli
