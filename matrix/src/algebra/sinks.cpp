// Matrices to files. Text is formatted within each row band, and the bands are merged as streams, by key.

#include "algebra/tile_pipe.hpp"
#include "formats/native.hpp"
#include "formats/write_text.hpp"
#include "io/text_output.hpp"
#include "pipe/steps.hpp"
#include "trivet/algebra/sources.hpp"

namespace trivet::detail {
namespace {

constexpr Decode decode_lines = &Keyed::decode<std::string>;

StepPtr merge_lines(StepPtr keyed) { return merge_sorted(std::move(keyed), &Batch<std::string>::decode); }

std::string header_line(const WriteOptions& options) {
  if (options.header.empty()) return {};
  Buffer<char> text;
  LineWriter line(text);
  for (const std::string& name : options.header) line.put(name);
  line.end_line();
  return {text.begin(), text.end()};
}

Execution<void> write_native_file(const Formula& a, std::string path) {
  const TileTypes types = a.type;
  if (types.values().number == nullptr)
    throw UsageError(path + ": a native file holds only numbers and Booleans as values");
  return Execution<void>([whole = in_one_cell(a), types, path = std::move(path)](Planner& planner) {
    check_output(planner, path);
    const TilePipe tile = plan_tiles(planner, whole).map_cells("join the strips", [types](const Tile& all) {
      return types.kernels->compressed(all);
    });
    planner.deliver(tile.step(), "write " + path, [&](BlockStream stream) {
      stream([&](const BlockPtr& block) { write_native(path, Tiles::of(*block).strips[0], types); });
    });
  });
}

void check_text_form(const Formula& a, const std::string& path) {
  TextOutput::check_name(path);
  if (a.type.keys[row_axis]->write == nullptr || a.type.keys[col_axis]->write == nullptr ||
      a.type.values().format == nullptr) {
    throw UsageError(path +
                     ": the matrix's keys or values have no text form\n  map its entries() to records that have one");
  }
}

}  // namespace

Execution<void> write(const Formula& a, std::string path, WriteOptions options) {
  if (has_native_name(path)) return write_native_file(a, std::move(path));
  check_text_form(a, path);
  if (a.type.is_scalar() && a.type.values().number != nullptr)  // also a zero gets its line
    return write_ranking(a, std::move(path), {}, std::move(options));
  const Formula upright = a.type.is_unit(row_axis) ? transpose(a, a.where) : a;
  return Execution<void>([upright, path = std::move(path), options = std::move(options)](Planner& planner) {
    check_output(planner, path);
    const TilePipe tiles = plan_tiles(planner, upright);
    const TilePipe bands = tiles.sum_by("group by row band", {tiles.grid()[0], 1});
    StepPtr lines = apply(bands.step(), "format rows", upright.where, decode_lines,
                          [type = upright.type, one_band = bands.grid()[0] == 1](Task& task) {
                            RowFormatter formatter(type, one_band);
                            task.read(0, [&](const BlockPtr& block) {
                              formatter.format(Tiles::of(*block).strips, [&](const BlockPtr& out) { task.emit(out); });
                            });
                          });
    write_text_file(planner, merge_lines(std::move(lines)), path, header_line(options));
  });
}

Execution<void> write_ranking(const Formula& column, std::string path, std::optional<std::size_t> top,
                              WriteOptions options) {
  const Where where = column.where;
  if (has_native_name(path)) {
    return write_native_file(top ? transpose(top_per_row(transpose(column, where), *top, true, where), where) : column,
                             std::move(path));
  }
  check_text_form(column, path);
  return Execution<void>([=, path = std::move(path), options = std::move(options)](Planner& planner) {
    check_output(planner, path);
    const MatrixType type = column.type;
    const std::size_t count = top.value_or(std::numeric_limits<std::size_t>::max());
    const TilePipe scores = plan_tiles(planner, column).map_cells("list every key", [type](const Tile& tile) {
      return type.kernels->dense(tile);
    });
    StepPtr lines = merge_lines(apply(scores.step(), "sort by value, format", where, decode_lines, [=](Task& task) {
      read_strips(task, 0, [&](const Tile& tile) {
        format_ranking(tile, *type.keys[row_axis], count, [&](const BlockPtr& out) { task.emit(out); });
      });
    }));
    write_text_file(planner, top ? take_first(std::move(lines), where, count) : lines, path, header_line(options));
  });
}

}  // namespace trivet::detail

trivet::Execution<void> trivet::check_writable(std::string path) {
  if (!detail::has_native_name(path)) detail::TextOutput::check_name(path);
  return Execution<void>([path = std::move(path)](detail::Planner& planner) { detail::check_output(planner, path); });
}
