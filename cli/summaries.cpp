#include "summaries.hpp"

#include <fmt/core.h>

#include "io/text_output.hpp"

namespace trivet::cli {

Formula stored_with_keys(const Workspace& workspace, Formula matrix) {
  for (const detail::Axis axis : {detail::row_axis, detail::col_axis}) {
    if (!matrix.type.is_unit(axis)) continue;
    matrix = rename_keys(matrix, axis, &detail::key_type<Key>,
                         [](std::string_view, detail::Texts& keys) { encode_key<Key>("value", keys); }, {});
  }
  return workspace.job().run(
      Execution<Formula>([&](detail::Planner& planner) { return materialize(planner, matrix); }));
}

void require_text_name(const std::string& path, std::string_view way_out) {
  if (const std::string extension = detail::extension_of(path); !extension.empty() && extension != ".txt")
    throw UsageError(fmt::format("{}: cannot write this as {}\n  {}", path, extension, way_out));
}

Matrix<Key, Key> cells_of(const Formula& matrix) { return Matrix<Key, Key>(detail::cells(matrix, {})); }

void print_preview(const Workspace& workspace, const Formula& matrix, std::size_t entries) {
  Engine& engine = workspace.job().engine();
  const auto found = engine.run(
      Execution<detail::Preview>([&](detail::Planner& planner) { return preview(planner, matrix, entries); }));
  const std::string shape = matrix.type.is_unit(detail::row_axis) ? "a row vector over " + counted(found.cols, "key")
                            : matrix.type.is_unit(detail::col_axis)
                                ? "a column vector over " + counted(found.rows, "key")
                                : counted(found.rows, "row") + ", " + counted(found.cols, "column");
  workspace.print(fmt::format("{}, {}\n", shape, counted(found.entries, "entry", "entries")));
  engine.run(detail::write(found.first, "-", {}));
  if (found.entries > entries)
    workspace.print(fmt::format("... and {} more; dump(...) prints all\n", found.entries - entries));
}

}  // namespace trivet::cli
