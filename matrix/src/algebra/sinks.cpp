// Matrices and tables of results to files, in the format that the name and the options ask for.

#include "pipe/sinks.hpp"
#include "algebra/operation.hpp"
#include "algebra/ordering.hpp"
#include "algebra/sorted_lines.hpp"
#include "formats/hdf5/files.hpp"
#include "formats/market.hpp"
#include "formats/write_tables.hpp"
#include "formats/write_text.hpp"
#include "io/split_line.hpp"
#include "io/text_output.hpp"
#include "pipe/steps.hpp"
#include "trivet/algebra/sources.hpp"
#include "trivet/kernels/structure.hpp"
#include "trivet/plan/mocks.hpp"

namespace trivet::detail {
namespace {

Execution<void> write_ordered(const Formula& a, std::string path,
                              std::function<void(const OrderedMatrix&, const Resources&)> write) {
  return Execution<void>([a, path = std::move(path), write = std::move(write)](Planner& planner) {
    if (Mocks* const mocks = planner.resources().mocks) {  // a test gets the entries as text
      detail::write(a, "", {}).run_on(planner);
      (*mocks)[path] = mocks->extract("").mapped();
      return;
    }
    check_output(planner, path);
    deliver_in_order(planner, a, "write " + path,
                     [&](const OrderedMatrix& matrix) { write(matrix, planner.resources()); });
  });
}

void check_text_form(const Formula& a, const std::string& path) {
  TextOutput::check_name(path);
  if (a.type.keys[row_axis]->write == nullptr || a.type.keys[col_axis]->write == nullptr ||
      a.type.values().format == nullptr)
    throw UsageError(path +
                     ": the matrix's keys or values have no text form\n  map its entries() to records that have one");
}

bool is_market_name(const std::string& path) { return format_extension_of(path) == ".mtx"; }

/// None where the name and the options ask for a line for each entry.
std::optional<Execution<void>> write_other_format(const Formula& a, const std::string& path,
                                                  const WriteOptions& options) {
  const TileTypes types = a.type;
  const NumberType* const number = types.values().number;
  const bool is_market =
      is_market_name(path) || (!options.market.empty() && !has_native_name(path) && format_extension_of(path).empty());
  if (!is_market && !options.market.empty())
    throw UsageError(path + ": a form of Matrix Market is asked for\n  name the file .mtx");
  if (options.wide && (is_market || has_native_name(path)))
    throw UsageError(path + ": a wide table is text\n  name the file .tsv or .csv");
  if (options.labels && (options.wide || is_market || has_native_name(path)))
    throw UsageError(path + ": labels are a last field in lines of text\n  write a .tsv or .csv file that is not wide");
  if (options.labels && options.labels->type != types.keys[labelled_axis(types, options)])
    throw UsageError("the labels were read for another key type");
  if (options.best_first && number == nullptr) throw UsageError("only numbers can be written best first");
  if (has_native_name(path)) {
    if (number == nullptr || number->is_complex)
      throw UsageError(path + ": a native file holds only real numbers and Booleans as values");
    return write_ordered(a, path, [=](const OrderedMatrix& matrix, const Resources& resources) {
      write_native(path, matrix, types, options.compress, resources.temp_dir);
    });
  }
  if (is_market) {
    if (number == nullptr) throw UsageError(path + ": Matrix Market holds only numbers as values");
    static_cast<void>(banner_for(*number, options.market));
    return write_ordered(a, path, [=](const OrderedMatrix& matrix, const Resources&) {
      write_market(path, matrix, types, options.market);
    });
  }
  check_text_form(a, path);
  if (!options.wide) return std::nullopt;
  return write_ordered(a, path,
                       [=](const OrderedMatrix& matrix, const Resources&) { write_wide(path, matrix, types); });
}

/// A dense matrix of columns. `names` has their keys, and the id of each.
Formula side_by_side(const std::vector<Formula>& columns, const DictionaryPtr& names,
                     const std::vector<std::uint32_t>& ids) {
  const MatrixType type = columns[0].type.with_key(col_axis, &key_type<std::string>);
  const auto join = [=](Task&, std::span<const Tile> tiles, StripSink emit) {
    DictionaryPtr keys = tiles[0].rows;
    for (const Tile& tile : tiles) keys = unite(keys, tile.rows);
    std::vector<Values> values(tiles.size());
    for (std::size_t i = 0; i < tiles.size(); ++i)
      values[ids[i]] = type.kernels->dense(tiles[i], keys, tiles[i].cols).values;
    emit({transpose(dense_tile(names, keys, type.values().concatenate(values)))});
  };
  return make_formula(columns, type, columns[0].where, [=](Planner&, auto in) {
    return join_row_bands("join on the band, set side by side", in, join);
  });
}

/// One column stays a vector. With `ordered`, the order is among the columns.
std::pair<Formula, Listing> as_one_matrix(const ResultTable& table, bool ordered) {
  std::vector<Formula> columns;
  Texts names;
  for (const auto& [name, column] : table.columns) {
    columns.push_back(column);
    names.push_back(name);
  }
  std::optional<std::size_t> order;
  if (ordered && table.order) order = std::ranges::find(columns, table.order->node, &Formula::node) - columns.begin();
  if (order == columns.size()) {
    columns.push_back(*table.order);
    names.push_back({});
  }
  const Dictionary::Numbering numbering = Dictionary::of(std::move(names));
  const std::vector<std::uint32_t> ids(numbering.ids.begin(), numbering.ids.end());
  Listing listing{ids, order ? std::optional(ids[*order]) : std::nullopt, table.largest_first,
                  table.top.value_or(std::numeric_limits<std::size_t>::max()), nullptr};
  listing.shown.resize(table.columns.size());
  return {columns.size() == 1 ? columns[0] : side_by_side(columns, numbering.dictionary, ids), std::move(listing)};
}

}  // namespace

Execution<void> write(const Formula& a, std::string path, WriteOptions options) {
  if (a.type.is_unit(row_axis) && !a.type.is_scalar() && options.labels)
    return write(transpose(a, a.where), std::move(path), std::move(options));
  if (std::optional<Execution<void>> other = write_other_format(a, path, options)) return *std::move(other);
  if (a.type.is_scalar() && a.type.values().number != nullptr)  // also a zero gets its line
    return write_ranking(a, std::move(path), {}, std::move(options));
  const Formula upright = a.type.is_unit(row_axis) ? transpose(a, a.where) : a;
  return Execution<void>([upright, path = std::move(path), options = std::move(options)](Planner& planner) {
    check_output(planner, path);
    write_text_file(planner, sorted_lines(planner, upright, path, options), path,
                    header_line(options.header, separator_for(path)));
  });
}

Execution<void> write_table(const ResultTable& table, std::string path, WriteOptions options) {
  Formula unordered = as_one_matrix(table, false).first;
  const Where where = unordered.where;
  if (table.top) {
    const Formula best = top_per_row(transpose(table.order.value(), where), *table.top, table.largest_first, where);
    unordered = mask_keys(unordered, row_axis, transpose(best, where), true, where);
  }
  options.values = false;  // so the labels are those of the rows
  const bool is_wide_listing = options.wide && !unordered.type.is_unit(row_axis);
  if (std::optional<Execution<void>> other = write_other_format(unordered, path, options); other && !is_wide_listing)
    return *std::move(other);

  std::string header = header_line(options.header, separator_for(path));
  if (is_wide_listing) {  // a listing lacks only the header of a wide table, whose corner has no quotes
    std::vector<std::string> names;
    for (const auto& [name, column] : table.columns) names.push_back(name);
    header = std::string(wide_corner) + separator_for(path) + header_line(names, separator_for(path));
  }

  std::pair<Formula, Listing> all = as_one_matrix(table, true);
  all.second.labels = options.labels;
  return Execution<void>([where, top = table.top, matrix = all.first, listing = all.second, path = std::move(path),
                          header = std::move(header)](Planner& planner) {
    check_output(planner, path);
    const MatrixType type = matrix.type;
    const auto bands = row_bands(planner, plan_tiles(planner, matrix), matrix, path);
    const TilePipe dense =
        bands.first.map_cells("list every key", [type](const Tile& tile) { return type.kernels->dense(tile); });
    const Operator format = [=, style_of = bands.second](Task& task) {
      read_strips(task, 0, [&](const Tile& tile) {
        format_listing(tile, type, style_of(tile), listing, [&](const BlockPtr& out) { task.emit(out); });
      });
    };
    StepPtr lines = merge_lines(
        apply(dense.step(), listing.order ? "sort by value, format" : "format", where, decode_lines, format));
    write_text_file(planner, top ? take_first(std::move(lines), where, *top) : std::move(lines), path, header);
  });
}

Execution<void> write_ranking(const Formula& column, std::string path, std::optional<std::size_t> top,
                              WriteOptions options) {
  return write_table({{{"value", column}}, column, top}, std::move(path), std::move(options));
}

}  // namespace trivet::detail

trivet::Execution<void> trivet::check_writable(std::string path) {
  if (!detail::has_native_name(path)) detail::TextOutput::check_name(path, ".mtx");
  return Execution<void>([path = std::move(path)](detail::Planner& planner) { detail::check_output(planner, path); });
}
