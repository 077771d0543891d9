// A table's operations on one row at a time, and its way to and from files and records.

#include "pipe/table/rows.hpp"

#include <fmt/format.h>

#include <set>

#include "io/dialect.hpp"
#include "io/numbers.hpp"
#include "pipe/sources.hpp"
#include "pipe/steps.hpp"

namespace trivet {
namespace detail {
namespace {

using Rows = Batch<std::string>;

void append_rows(const FieldBatch& batch, Records& to) {
  Texts& rows = static_cast<Rows&>(to).column.texts;
  for (std::size_t i = 0; i < batch.size; ++i) {
    for (std::size_t field = 0; field < batch.fields.size(); ++field) {
      if (batch[field][i].contains(cell_end)) throw BadField{i, field, "text without a zero byte"};
      const std::string_view cell = batch[field][i];
      append_cell(rows.open(), cell);
      if (batch.decimal == ',' && parse_double(cell, ','))  // cells have one form, whatever file they come from
        std::replace(rows.open().end() - 1 - cell.size(), rows.open().end(), ',', '.');
    }
    rows.finish();
  }
}

void format_rows(const Records& rows, std::size_t begin, std::size_t end, char separator, Buffer<char>& out) {
  LineWriter line(out, separator);
  std::vector<std::string_view> cells;
  for (std::size_t i = begin; i < end; ++i) {
    split_cells(Rows::of(rows)[i], cells);
    if (cells.size() == 1) line.quote_comment_marks();
    const bool is_blank = Rows::of(rows)[i].size() == cells.size();  // a reader would pass over such a line
    for (const std::string_view cell : cells) {
      if (separator != '\t' && parse_double(cell, '.')) {
        line.put_unquoted(cell);
      } else {
        line.put(cell.empty() && !is_blank ? std::nullopt : std::optional(cell));
      }
    }
    line.end_line();
  }
}

}  // namespace

std::size_t position_in(const FieldNames& all, std::string_view name) {
  const auto found = std::ranges::find(all, name);
  if (found != all.end()) return static_cast<std::size_t>(found - all.begin());
  std::string known;
  for (const std::string& each : all) known += " " + in_quotes(each);
  throw UsageError(fmt::format("no field is named {}\n  the table has:{}", in_quotes(name), known));
}

Picks positions_in(const FieldNames& all, const Names& some) {
  Picks picks;
  for (const std::string& name : some.all()) picks.push_back(position_in(all, name));
  return picks;
}

FieldNames all_but(const FieldNames& all, const Names& some) {
  std::vector<bool> is_dropped(all.size());
  for (const std::size_t position : positions_in(all, some)) is_dropped[position] = true;
  FieldNames rest;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!is_dropped[i]) rest.push_back(all[i]);
  }
  return rest;
}

FieldNames followed_by(FieldNames first, const FieldNames& second) {
  first.append_range(second);
  return first;
}

void split_cells(std::string_view row, std::vector<std::string_view>& cells) {
  cells.clear();
  for (std::size_t at = 0; at < row.size(); at += cells.back().size() + 1) cells.emplace_back(row.data() + at);
}

Pipe<std::string> each_row(const Pipe<std::string>& rows, const char* name, Where where,
                           std::function<void(Cells, Texts&)> visit) {
  const auto loop = [visit = std::move(visit)](const BlockPtr& block, BlockSink out) {
    const Column<std::string>& all = Rows::of(*block);
    std::vector<std::string_view> cells;
    Column<std::string> made;
    for (std::size_t i = 0; i < all.size(); ++i) {
      split_cells(all[i], cells);
      visit(cells, made.texts);
      if (made.size() >= batch_records || (i + 1 == all.size() && made.size() > 0))
        out(Rows::with(std::exchange(made, {})));
    }
  };
  return Pipe<std::string>(map_node(rows.node(), name, where, &Rows::decode, loop));
}

}  // namespace detail

using namespace detail;

std::string_view Table::Row::operator[](std::string_view name) const { return cells_[position_in(*names_, name)]; }

double Table::Row::number(std::string_view name) const {
  if (const std::optional<double> value = parse_double((*this)[name], '.')) return *value;
  throw BadCell(name, (*this)[name], "a number");
}

std::int64_t Table::Row::integer(std::string_view name) const {
  if (const std::optional<std::int64_t> value = parse_integer((*this)[name], '.')) return *value;
  throw BadCell(name, (*this)[name], "a whole number");
}

Table::Table(std::vector<std::string> names, Pipe<std::string> rows, TableSources sources)
    : names_(std::make_shared<const FieldNames>(std::move(names))),
      rows_(std::move(rows)),
      sources_(std::move(sources)) {
  std::set<std::string_view> seen;
  for (const std::string& name : *names_) {
    if (!seen.insert(name).second)
      throw UsageError(fmt::format("two fields would be named {}\n  rename one, or leave it out", in_quotes(name)));
  }
}

void Table::rethrow_with_line(const TableSources& sources) {
  try {
    throw;
  } catch (const BadCell& cell) {
    refuse_cell(sources, cell);
  }
}

TableSources Table::sources_with(const Table& other) const {
  TableSources all = sources_;
  std::ranges::copy_if(other.sources_, std::back_inserter(all),
                       [&](const auto& source) { return !std::ranges::contains(sources_, source); });
  return all;
}

const Names& Table::counted(const Names& names, std::size_t count) {
  if (names.all().size() != count)
    throw UsageError(fmt::format("there are {} names for {} fields", names.all().size(), count));
  return names;
}

std::vector<std::string_view> Table::split(std::string_view cells) {
  std::vector<std::string_view> each;
  split_cells(cells, each);
  return each;
}

Table Table::project(const Names& kept, Where where) const {
  if (kept.all() == names()) return *this;
  const auto visit = [picks = positions_in(names(), kept)](Cells cells, Texts& out) {
    append_cells(out.open(), cells, picks);
    out.finish();
  };
  return {kept.all(), each_row(rows_, "project", where, visit), sources_};
}

Table Table::discard(const Names& dropped, Where where) const { return project(all_but(names(), dropped), where); }

Table Table::rename(const Names& from, const Names& to) const {
  FieldNames renamed = names();
  const Picks picks = positions_in(names(), counted(from, to.all().size()));
  for (std::size_t i = 0; i < picks.size(); ++i) renamed[picks[i]] = to.all()[i];
  return {std::move(renamed), rows_, sources_};
}

Table Table::insert(const std::string& name, std::string value, Where where) const {
  return map(name, [value = std::move(value)](const Row&) -> std::string_view { return value; }, where);
}

Table Table::extended(const Names& results, const char* name, Where where, Compute compute) const {
  FieldNames all = names();
  Picks picks = positions_in(all, all);  // among the row's cells and then the results
  for (std::size_t i = 0; i < results.all().size(); ++i) {
    const auto place = static_cast<std::size_t>(std::ranges::find(names(), results.all()[i]) - names().begin());
    if (place == names().size()) all.push_back(results.all()[i]);
    (place == names().size() ? picks.emplace_back() : picks[place]) = names().size() + i;
  }
  const auto visit = [picks, own = names_, sources = sources_, compute = std::move(compute)](Cells cells, Texts& out) {
    Texts computed;
    try {
      compute(Row(*own, cells), computed);
    } catch (...) {
      rethrow_with_line(sources);
    }
    for (std::size_t i = 0; i < computed.size(); ++i) {
      const std::vector<std::string_view> added = split(computed[i]);
      for (const std::size_t pick : picks)
        append_cell(out.open(), pick < cells.size() ? cells[pick] : added[pick - cells.size()]);
      out.finish();
    }
  };
  return {std::move(all), each_row(rows_, name, where, visit), sources_};
}

Table Table::filter(std::function<bool(const Row&)> keep, Where where) const {
  const auto visit = [own = names_, all = positions_in(names(), names()), sources = sources_, keep = std::move(keep)](
                         Cells cells, Texts& out) {
    try {
      if (!keep(Row(*own, cells))) return;
    } catch (...) {
      rethrow_with_line(sources);
    }
    append_cells(out.open(), cells, all);
    out.finish();
  };
  return {names(), each_row(rows_, "filter", where, visit), sources_};
}

Table Table::concat(const Table& other, Where where) const {
  return {names(), rows_.concat(other.project(counted(names(), other.names().size()), where).rows_, where),
          sources_with(other)};
}

Table Table::unpivot(const Names& fields, const std::string& name, const std::string& value, Where where) const {
  const FieldNames rest = all_but(names(), fields);
  const auto visit = [kept = positions_in(names(), rest), turned = positions_in(names(), fields), own = names_](
                         Cells cells, Texts& out) {
    for (const std::size_t field : turned) {
      append_cells(out.open(), cells, kept);
      append_cell(out.open(), (*own)[field]);
      append_cell(out.open(), cells[field]);
      out.finish();
    }
  };
  return {followed_by(rest, {name, value}), each_row(rows_, "unpivot", where, visit), sources_};
}

NodePtr Table::parsed(const RecordType& type, Where where) const {
  return map_node(rows_.node(), "parse the fields", where, type.decode,
                  [type, own = names_, sources = sources_](const BlockPtr& block, BlockSink out) {
                    const Column<std::string>& rows = Rows::of(*block);
                    const std::shared_ptr<Records> records = type.fresh();
                    std::vector<std::array<std::string_view, FieldBatch::capacity>> columns(type.fields);
                    std::vector<const std::string_view*> fields;
                    for (const auto& column : columns) fields.push_back(column.data());
                    std::vector<std::string_view> cells;
                    for (std::size_t first = 0; first < rows.size(); first += FieldBatch::capacity) {
                      const std::size_t count = std::min(FieldBatch::capacity, rows.size() - first);
                      for (std::size_t i = 0; i < count; ++i) {
                        split_cells(rows[first + i], cells);
                        for (std::size_t field = 0; field < type.fields; ++field)
                          columns[field][i] = cells[field].empty() ? std::string_view() : cells[field];
                      }
                      try {
                        type.parse({fields, count, '.'}, *records);
                      } catch (const BadField& bad) {
                        refuse_cell(sources, {(*own)[bad.field], columns[bad.field][bad.record], bad.wanted});
                      }
                    }
                    out(records);
                  });
}

Execution<void> Table::write(std::string path, bool header, Where where) const {
  return write_text(flow_of<std::string>(rows_.node()), std::move(path), {header ? names() : FieldNames()},
                    &format_rows, true, where);
}

Table read_table(InputPath path, const Names& names, TextOptions options, Where where) {
  // Its own way to decode, so that a test's records of text do not pass for rows.
  const RecordType type = {names.all().size(),
                           0,
                           {},
                           [](Decoder& in) { return Rows::decode(in); },
                           []() -> std::shared_ptr<Records> { return std::make_shared<Rows>(); },
                           &append_rows};
  const auto source = std::make_shared<TableSource>(names.all());
  const auto opened = [source](RefuseField refuse) { source->open(std::move(refuse)); };
  return {names.all(),
          Pipe<std::string>(records_node(std::move(path), type, std::move(options), {}, where, opened)),
          {source}};
}

Execution<Table> open_table(InputPath path, TextOptions options, Where where) {
  if (options.header == false)
    throw UsageError("open_table takes the names from a header\n  give them to read_table instead");
  options.header = true;
  return Execution<Table>([=](Planner& planner) {
    const TextFiles text(planner, path, options.encoding);
    const FieldNames names = planner.once([&] {
      FieldNames first;
      for (const InputFile& file : text.files) {
        const std::size_t count = options.fields.size();
        const FieldNames own =
            read_head(file, options, {std::max<std::size_t>(count, 1), true, count == 0 ? most_fields : 0, {}, true})
                .names;
        if (first.empty()) first = own;
        if (!own.empty() && own != first)
          throw Error(fmt::format(
              "{}: its header differs from that of {}\n  pick the fields that all have with TextOptions::fields",
              file.name, text.files[0].name));
      }
      return first;
    });
    if (names.empty())
      throw Error(text.name + ": there is no header to take the names from\n  give them to read_table");
    return read_table(path, names, options, where);
  });
}

}  // namespace trivet
