// A table's operations by key, as operations on typed pipes of cells.

#include <fmt/core.h>

#include "io/numbers.hpp"
#include "pipe/table/rows.hpp"
#include "trivet/io/shown.hpp"
#include "trivet/pipe/grouped.hpp"
#include "trivet/pipe/sketches.hpp"

namespace trivet {

using namespace detail;

namespace {

/// The cells of `values`, under those of `keys`.
Grouped<std::string, std::string> grouped(const Pipe<std::string>& rows, Picks keys, Picks values, Where where) {
  const auto loop = [keys = std::move(keys), values = std::move(values)](const BlockPtr& block, BlockSink out) {
    const Column<std::string>& all = Batch<std::string>::of(*block);
    std::vector<std::string_view> cells;
    Texts own_keys;
    Column<std::string> own_values;
    for (std::size_t i = 0; i < all.size(); ++i) {
      split_cells(all[i], cells);
      append_cells(own_keys.open(), cells, keys);
      append_cells(own_values.texts.open(), cells, values);
      own_keys.finish();
      own_values.texts.finish();
    }
    out(std::make_shared<Keyed>(std::move(own_keys), Batch<std::string>::with(std::move(own_values))));
  };
  return Grouped<std::string, std::string>(
      map_flow(flow_of<std::string>(rows.node()), "key", where, &Keyed::decode<std::string>, true, Keys::other, loop));
}

std::string end_to_end(std::pair<std::string_view, std::string_view> halves) {
  return std::string(halves.first).append(halves.second);
}

/// What one reduction knows of the values so far.
struct Partial {
  Moments moments = {};
  double number = 0;
  std::optional<std::int64_t> whole = {};  ///< the same, while all are integers
  std::string text = {};
};

Partial partial_of(const Reduction& reduction, std::string_view cell, const TableSources& sources) {
  if (cell.empty()) return {};
  if (reduction.kind == Reduction::size) return {{1}};
  if (reduction.kind >= Reduction::first) return {.moments = {1}, .text = std::string(cell)};
  const std::optional<double> number = parse_double(cell, '.');
  if (!number) refuse_cell(sources, {reduction.field, cell, "a number"});
  return {{1, *number}, *number, parse_integer(cell, '.')};
}

bool is_less(const Partial& a, const Partial& b) {
  return a.whole && b.whole ? *a.whole < *b.whole : a.number < b.number;
}

void merge(const Reduction& reduction, Partial& sum, const Partial& later) {
  if (later.moments.count == 0) return;
  const Reduction::Kind kind = reduction.kind;
  if (sum.moments.count == 0 || kind == Reduction::last || (kind == Reduction::min && is_less(later, sum)) ||
      (kind == Reduction::max && is_less(sum, later))) {
    sum = later;
  } else if (kind == Reduction::concatenation) {
    (sum.text += reduction.separator) += later.text;
  } else if (kind == Reduction::deviation) {
    sum.moments += later.moments;
  } else if (kind <= Reduction::mean) {
    sum.moments.count += later.moments.count;
    sum.number += later.number;
    if (!sum.whole || !later.whole || kind == Reduction::mean) return sum.whole.reset();
    if (__builtin_add_overflow(*sum.whole, *later.whole, &*sum.whole))
      throw Error(fmt::format("the sum of {} overflows 64 bits\n  scale the field down", in_quotes(reduction.field)));
  }
}

void put_result(Buffer<char>& out, Reduction::Kind kind, const Partial& partial) {
  if (kind == Reduction::size) return put_cells(out, partial.moments.count);
  if (partial.moments.count == 0 || kind >= Reduction::first) return put_cells(out, partial.text);
  if (kind == Reduction::mean) return put_cells(out, partial.number / static_cast<double>(partial.moments.count));
  if (kind == Reduction::deviation) return put_cells(out, partial.moments.deviation());
  partial.whole ? put_cells(out, *partial.whole) : put_cells(out, partial.number);
}

/// It takes a cell for each reduction of a field.
auto reducing(const std::vector<Reduction>& all, const TableSources& sources) {
  using Partials = std::vector<Partial>;
  const auto add = [all, sources](Partials& partials, std::string_view cells) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      const std::string_view cell = all[i].field.empty() ? "row" : cells.substr(0, cells.find(cell_end));
      if (!all[i].field.empty()) cells.remove_prefix(cell.size() + 1);
      merge(all[i], partials[i], partial_of(all[i], cell, sources));
    }
  };
  return agg::make(
      [add, count = all.size()](std::string_view cells) {
        Partials partials(count);
        add(partials, cells);
        return partials;
      },
      add,
      [all](Partials& partials, const Partials& later) {
        for (std::size_t i = 0; i < all.size(); ++i) merge(all[i], partials[i], later[i]);
      },
      [all](const Partials& partials) {
        Buffer<char> cells;
        for (std::size_t i = 0; i < all.size(); ++i) put_result(cells, all[i].kind, partials[i]);
        return std::string(cells.begin(), cells.end());
      });
}

}  // namespace

Table Table::unique(const Names& fields, Where where) const {
  return {fields.all(), project(fields, where).rows_.distinct(where), sources_};
}

Table Table::group_by(const Names& keys, const std::vector<Reduction>& reductions, Where where) const {
  FieldNames results = keys.all();
  Picks read;
  for (const Reduction& each : reductions) {
    if (!each.field.empty() || each.kind != Reduction::size) read.push_back(position_in(names(), each.field));
    results.push_back(!each.as.empty() ? each.as : each.kind == Reduction::size ? "size" : each.field);
  }
  return {std::move(results),
          grouped(rows_, positions_in(names(), keys), read, where)
              .aggregate(reducing(reductions, sources_), where)
              .map(end_to_end, where),
          sources_};
}

Table Table::join(const Table& other, const Names& keys, JoinKind kind, Where where) const {
  const FieldNames ours = all_but(names(), keys);
  const FieldNames theirs = all_but(other.names(), keys);
  const auto left = grouped(rows_, positions_in(names(), keys), positions_in(names(), ours), where);
  const auto right =
      grouped(other.rows_, positions_in(other.names(), keys), positions_in(other.names(), theirs), where);
  const auto to_row = [no_left = std::string(ours.size(), cell_end),
                       no_right = std::string(theirs.size(), cell_end)](const auto& match) {
    using Side = std::optional<std::string_view>;
    return std::string(match.first)
        .append(Side(match.second.first).value_or(no_left))
        .append(Side(match.second.second).value_or(no_right));
  };
  return {followed_by(followed_by(keys.all(), ours), theirs),
          kind == JoinKind::inner   ? left.join(right, where).map(to_row, where)
          : kind == JoinKind::left  ? left.left_join(right, where).map(to_row, where)
          : kind == JoinKind::right ? left.right_join(right, where).map(to_row, where)
                                    : left.outer_join(right, where).map(to_row, where),
          sources_with(other)};
}

Table Table::cross(const Table& small, Where where) const {
  return {followed_by(names(), small.names()), rows_.cross(small.rows_, where).map(end_to_end, where),
          sources_with(small)};
}

Table Table::pivot(const std::string& name, const std::string& value, const Names& fields, std::string gap,
                   Where where) const {
  const FieldNames rest = all_but(names(), {name, value});
  std::map<std::string, std::size_t, std::less<>> places;
  for (const std::string& field : fields.all()) places.emplace(field, places.size());
  const auto spread = [=, sources = sources_, gap = std::move(gap)](std::string_view, Stream<std::string> pairs,
                                                                    Emit<std::string>& emit) {
    std::vector<std::optional<std::string>> row(places.size());
    for (const std::string_view pair : pairs) {
      const std::vector<std::string_view> cells = split(pair);
      const auto place = places.find(cells[0]);
      if (place == places.end()) refuse_cell(sources, {name, cells[0], "one of the pivot's fields"});
      if (row[place->second])
        throw Error(fmt::format("two rows fill the same {} of a pivot\n  reduce them first with group_by",
                                in_quotes(cells[0])));
      row[place->second] = cells[1];
    }
    Buffer<char> cells;
    for (const std::optional<std::string>& cell : row) put_cells(cells, cell ? *cell : gap);
    emit(std::string_view(cells.data(), cells.size()));
  };
  const auto by_rest = grouped(rows_, positions_in(names(), rest), positions_in(names(), {name, value}), where);
  return {followed_by(rest, fields.all()), by_rest.map_group(spread, where).map(end_to_end, where), sources_};
}

}  // namespace trivet
