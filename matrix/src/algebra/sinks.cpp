// Matrices to files. Text is formatted within each row band, and the bands are merged as streams, by key.

#include "algebra/tile_pipe.hpp"
#include "formats/hdf5/files.hpp"
#include "formats/market.hpp"
#include "formats/write_text.hpp"
#include "io/text_output.hpp"
#include "pipe/steps.hpp"
#include "trivet/algebra/sources.hpp"

namespace trivet::detail {
namespace {

constexpr Decode decode_lines = &Keyed::decode<std::string>;

StepPtr merge_lines(StepPtr keyed) { return merge_sorted(std::move(keyed), &Batch<std::string>::decode); }

std::string header_line(const WriteOptions& options, const std::string& path) {
  if (options.header.empty()) return {};
  Buffer<char> text;
  LineWriter line(text, separator_for(path));
  for (const std::string& name : options.header) line.put(name);
  line.end_line();
  return {text.begin(), text.end()};
}

/// For formats that must know all keys, or the number of entries, before their first entry.
Execution<void> write_whole(const Formula& a, std::string path,
                            std::function<void(const Tile&, const Resources&)> write) {
  return Execution<void>([whole = in_one_cell(a), path = std::move(path), write = std::move(write)](Planner& planner) {
    check_output(planner, path);
    const TilePipe tile =
        plan_tiles(planner, whole).map_cells("join the strips", [kernels = whole.type.kernels](const Tile& all) {
          return kernels->compressed(all);
        });
    planner.deliver(tile.step(), "write " + path, [&](BlockStream stream) {
      stream([&](const BlockPtr& block) { write(Tiles::of(*block).strips[0], planner.resources()); });
    });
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
  if (has_native_name(path)) {
    if (number == nullptr || number->is_complex)
      throw UsageError(path + ": a native file holds only real numbers and Booleans as values");
    return write_whole(a, path, [=](const Tile& tile, const Resources& resources) {
      write_native(path, tile, types, options.compress, resources.temp_dir);
    });
  }
  if (is_market) {
    if (number == nullptr) throw UsageError(path + ": Matrix Market holds only numbers as values");
    static_cast<void>(banner_for(*number, options.market));
    return write_whole(a, path,
                       [=](const Tile& tile, const Resources&) { write_market(path, tile, types, options.market); });
  }
  check_text_form(a, path);
  if (!options.wide) return std::nullopt;
  return write_whole(a, path, [=](const Tile& tile, const Resources&) { write_wide(path, tile, types); });
}

/// The row bands of a matrix, and a way to ask of a strip how its lines are to be written. That depends on all row
/// keys, so where there are several bands, their stage is run to see.
std::pair<TilePipe, std::function<TextStyle(const Tile&)>> row_bands(Planner& planner, const Formula& a,
                                                                     const std::string& path) {
  const TilePipe tiles = plan_tiles(planner, a);
  const auto style_of = [separator = separator_for(path), keys = a.type.keys[row_axis]](const Tile& strip) {
    return TextStyle{separator, has_integer(*keys, *strip.rows)};
  };
  const Grid grid = {tiles.grid()[0], 1};
  if (grid[0] == 1) return {tiles.sum_by("group by row band", grid), style_of};
  const Operator look = [style_of](Task& task) {
    task.read(0, [&](const BlockPtr& block) {
      task.count("integers", style_of(Tiles::of(*block).strips[0]).quotes_marks ? 1 : 0);
      task.emit(block);
    });
  };
  TilePipe bands =
      TilePipe(apply(tiles.step(), "look for integer keys", a.where, a.type.decode, look), *a.type.kernels, a.where)
          .sum_by("group by row band", grid);
  const StepPtr barrier =
      bands.step()->inputs[0]->is_barrier() ? bands.step()->inputs[0] : (bands = bands.stored()).step();
  return {bands, [style = TextStyle{separator_for(path), planner.measure(barrier).counters["integers"] > 0}](
                     const Tile&) { return style; }};
}

}  // namespace

Execution<void> write(const Formula& a, std::string path, WriteOptions options) {
  if (std::optional<Execution<void>> other = write_other_format(a, path, options)) return *std::move(other);
  if (a.type.is_scalar() && a.type.values().number != nullptr)  // also a zero gets its line
    return write_ranking(a, std::move(path), {}, std::move(options));
  const Formula upright = a.type.is_unit(row_axis) ? transpose(a, a.where) : a;
  return Execution<void>([upright, path = std::move(path), options = std::move(options)](Planner& planner) {
    check_output(planner, path);
    const auto bands = row_bands(planner, upright, path);
    StepPtr lines = apply(bands.first.step(), "format rows", upright.where, decode_lines,
                          [type = upright.type, style_of = bands.second](Task& task) {
                            std::optional<RowFormatter> formatter;
                            task.read(0, [&](const BlockPtr& block) {
                              if (!formatter) formatter.emplace(type, style_of(Tiles::of(*block).strips[0]));
                              formatter->format(Tiles::of(*block).strips, [&](const BlockPtr& out) { task.emit(out); });
                            });
                          });
    write_text_file(planner, merge_lines(std::move(lines)), path, header_line(options, path));
  });
}

Execution<void> write_ranking(const Formula& column, std::string path, std::optional<std::size_t> top,
                              WriteOptions options) {
  const Where where = column.where;
  const Formula best = top ? transpose(top_per_row(transpose(column, where), *top, true, where), where) : column;
  if (std::optional<Execution<void>> other = write_other_format(best, path, options)) return *std::move(other);
  return Execution<void>([=, path = std::move(path), options = std::move(options)](Planner& planner) {
    check_output(planner, path);
    const MatrixType type = column.type;
    const std::size_t count = top.value_or(std::numeric_limits<std::size_t>::max());
    const auto bands = row_bands(planner, column, path);
    const TilePipe scores =
        bands.first.map_cells("list every key", [type](const Tile& tile) { return type.kernels->dense(tile); });
    StepPtr lines = merge_lines(
        apply(scores.step(), "sort by value, format", where, decode_lines, [=, style_of = bands.second](Task& task) {
          read_strips(task, 0, [&](const Tile& tile) {
            format_ranking(tile, type, style_of(tile), count, [&](const BlockPtr& out) { task.emit(out); });
          });
        }));
    write_text_file(planner, top ? take_first(std::move(lines), where, count) : lines, path,
                    header_line(options, path));
  });
}

}  // namespace trivet::detail

trivet::Execution<void> trivet::check_writable(std::string path) {
  if (!detail::has_native_name(path)) detail::TextOutput::check_name(path, ".mtx");
  return Execution<void>([path = std::move(path)](detail::Planner& planner) { detail::check_output(planner, path); });
}
