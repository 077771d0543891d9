#include "formats/write_tables.hpp"

#include "base/sort_keys.hpp"
#include "io/split_line.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

/// The places of the `count` smallest ranks, in order, and perhaps of more. A sample gives a bound that few pass.
Buffer<std::uint32_t> first_in_order(const Buffer<std::uint64_t>& ranks, std::size_t count) {
  constexpr std::size_t step = 16;
  if (count >= ranks.size() / step / step) return sort_numbers(ranks);
  Buffer<std::uint64_t> sample =
      tabulate<std::uint64_t>(ranks.size() / step, [&](std::size_t i) { return ranks[i * step]; });
  std::ranges::nth_element(sample, sample.begin() + count);
  const Buffer<std::uint32_t> few = ids_where(ranks.size(), [&](std::size_t i) { return ranks[i] <= sample[count]; });
  return translate(sort_numbers(tabulate<std::uint64_t>(few.size(), [&](std::size_t i) { return ranks[few[i]]; })),
                   few.data());
}

}  // namespace

void format_listing(const Tile& table, const TileTypes& types, TextStyle style, const Listing& listing,
                    BlockSink emit) {
  const ValueType& type = *table.values.type;
  const std::size_t width = table.cols->size();
  const auto values_at = [&](std::uint32_t col, std::size_t count, const auto& row) {
    return type.gather(table.values,
                       tabulate<std::uint64_t>(count, [&](std::size_t i) { return row(i) * width + col; }));
  };
  Buffer<std::uint64_t> ranks;
  Buffer<std::uint32_t> order;
  if (listing.order) {
    ranks = type.number->best_first(width == 1 ? table.values
                                               : values_at(*listing.order, table.rows->size(), std::identity{}));
    if (!listing.largest_first) std::ranges::transform(ranks, ranks.begin(), std::bit_not<>());
    order = first_in_order(ranks, listing.count);
  }
  const std::size_t count = std::min(listing.count, table.rows->size());
  const auto make = [&](std::size_t block) {
    const std::size_t first = block * lines_per_block;
    const std::size_t size = std::min(lines_per_block, count - first);
    const auto row = [&](std::size_t i) { return listing.order ? order[first + i] : first + i; };
    const auto ids = tabulate<std::uint32_t>(size, [&](std::size_t i) { return static_cast<std::uint32_t>(row(i)); });
    std::vector<Texts> parts;
    parts.push_back(format_keys(*types.keys[row_axis], *table.rows, ids, style, true));
    for (const std::uint32_t col : listing.shown) {
      parts.push_back(type.format(values_at(col, size, row), 0, size, style.separator));
      refuse_nan(parts.back().joined(), types);
    }
    if (listing.labels) parts.push_back(label_fields(*listing.labels, *table.rows, ids, style.separator));
    Texts sort_keys;
    for (std::size_t i = 0; i < size && style.merges; ++i) {
      if (listing.order) Encoder(sort_keys.open()).put(ranks[row(i)]);
      sort_keys.push_back(table.rows->keys()[ids[i]]);
    }
    Texts lines = side_by_side(parts, style.separator);
    if (spans_lines(parts[0]) || listing.labels) lines = with_doubtful_records_quoted(lines, style.separator);
    return keyed_lines(std::move(sort_keys), std::move(lines));
  };
  make_in_order(divide_up(count, lines_per_block), make, emit);
}

void write_wide(const std::string& path, const OrderedMatrix& matrix, const TileTypes& types) {
  const TextStyle style{separator_for(path), has_integer(*types.keys[row_axis], *matrix.rows)};
  const std::size_t width = matrix.cols->size();
  if (width >= most_fields)
    throw Error(path + ": the matrix has too many columns for a wide table\n  write a line for each entry");
  const auto fields_of = [&](Axis axis, std::size_t begin, std::size_t end) {
    Texts fields = format_keys(*types.keys[axis], *matrix.keys(axis), begin, end, style, axis == row_axis);
    if (types.is_unit(axis)) fields = {};
    if (types.is_unit(axis)) fields.push_back(std::string("value") + style.separator);
    return fields;
  };
  TextOutput output(path);
  std::string header = std::string(wide_corner) + style.separator + std::string(fields_of(col_axis, 0, width).joined());
  header.back() = '\n';
  output.write(header);

  const Texts zero = types.values().format(types.kernels->zero(), 0, 1, style.separator);
  const std::size_t step = divide_up(4 * lines_per_block, width + 1);
  const auto format = [&](const Tile& tile, std::size_t block) {
    const std::size_t begin = block * step;
    const std::size_t end = std::min(tile.row_count(), begin + step);
    const std::size_t first = tile.value_index(begin, tile.offsets[begin]);
    const Texts values =
        types.values().format(tile.values, first, tile.spread == Spread::one ? 1 : tile.offsets[end], style.separator);
    refuse_nan(values.joined(), types);
    const Texts rows = fields_of(row_axis, tile.first_row + begin, tile.first_row + end);
    Texts lines;
    Buffer<char>& text = lines.open();
    for (std::size_t row = begin; row < end; lines.finish(), ++row) {
      text.append(rows[row - begin].data(), rows[row - begin].size());
      for (std::size_t col = 0, at = tile.offsets[row]; col < width; ++col) {
        const std::string_view value =
            at < tile.offsets[row + 1] && tile.ids[at] == col ? values[tile.value_index(row, at++) - first] : zero[0];
        text.append(value.data(), value.size());
        text[text.size() - 1] = style.separator;
      }
      text[text.size() - 1] = '\n';
    }
    if (spans_lines(rows)) lines = with_doubtful_records_quoted(lines, style.separator);
    return std::move(lines.open());
  };
  matrix.for_each_strip([&](const Tile& strip) {
    const Tile tile = with_own_values(strip);
    write_in_order(output, divide_up(tile.row_count(), step), [&](std::size_t block) { return format(tile, block); });
  });
  output.commit();
}

}  // namespace trivet::detail
