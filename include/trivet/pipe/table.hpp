#pragma once

#include "trivet/pipe/sources.hpp"

namespace trivet {

namespace detail {
class TableSource;
using TableSources = std::vector<std::shared_ptr<const TableSource>>;
}  // namespace detail

/// The names of some fields.
class Names {
 public:
  Names() = default;
  Names(const char* name) : all_{name} {}
  Names(std::string name) : all_{std::move(name)} {}
  Names(std::initializer_list<std::string> names) : all_(names) {}
  Names(std::vector<std::string> names) : all_(std::move(names)) {}

  [[nodiscard]] const std::vector<std::string>& all() const { return all_; }

 private:
  std::vector<std::string> all_;
};

/// One result of `Table::group_by`: `{Reduction::sum, "price", "total"}`. Empty fields are passed over, as in SQL, and
/// a result of no values is empty.
struct Reduction {
  enum Kind : std::uint8_t {
    size,  ///< of the group, if no field is named
    sum,   ///< exact while all values are integers
    mean,
    deviation,  ///< of the population
    min,        ///< of numbers, like `max`; for text, use `sort_by` and `first`
    max,
    first,
    last,
    concatenation,
  };
  Kind kind;
  std::string field;
  std::string as = {};  ///< the result's name; by default the field's, or `size`
  std::string separator = ",";
};

enum class JoinKind : std::uint8_t { inner, left, right, outer };

/// A pipe of rows whose fields are text and have names, for files whose columns are known only at run time. A name that
/// is not there, or would be there twice, throws `UsageError`. The `Error` for a bad field names the first line of the
/// table's files that has its text.
class Table {
  using Where = detail::Where;

 public:
  /// What a function sees of one row. It and its views are valid for that call.
  class Row {
   public:
    Row(const std::vector<std::string>& names, std::span<const std::string_view> cells)
        : names_(&names), cells_(cells) {}

    [[nodiscard]] std::string_view operator[](std::string_view name) const;
    // Both throw `Error` if the field is something else.
    [[nodiscard]] double number(std::string_view name) const;
    [[nodiscard]] std::int64_t integer(std::string_view name) const;

   private:
    const std::vector<std::string>* names_;
    std::span<const std::string_view> cells_;
  };

  /// Names the fields that `write` would give these records.
  template <class T>
  Table(const Pipe<T>& records, const Names& names, Where where = Where::current())
      : Table(counted(names, detail::count_fields<T>()).all(),
              Pipe<std::string>(detail::map_node(records.node(), "name the fields", where,
                                                 &detail::Batch<std::string>::decode, &to_cells<T>)),
              {}) {}

  [[nodiscard]] const std::vector<std::string>& names() const { return *names_; }

  [[nodiscard]] Table project(const Names& kept, Where where = Where::current()) const;
  [[nodiscard]] Table discard(const Names& dropped, Where where = Where::current()) const;
  [[nodiscard]] Table rename(const Names& from, const Names& to) const;
  /// A new field with the same text in every row.
  [[nodiscard]] Table insert(const std::string& name, std::string value, Where where = Where::current()) const;

  /// Sets fields to `f(row)`: a number or text for one, a tuple for several. New fields go to the end.
  template <class F>
  [[nodiscard]] Table map(const Names& results, F f, Where where = Where::current()) const {
    return extended(counted(results, detail::count_fields<detail::Owned<std::invoke_result_t<const F&, Row>>>()), "map",
                    where, [f](const Row& row, detail::Texts& out) { detail::push_cells(out, f(row)); });
  }
  /// The same, with a row for each element of the range that `f` returns.
  template <class F>
  [[nodiscard]] Table flat_map(const Names& results, F f, Where where = Where::current()) const {
    return extended(counted(results, detail::count_fields<detail::ElementOf<std::invoke_result_t<const F&, Row>>>()),
                    "flat_map", where, [f](const Row& row, detail::Texts& out) {
                      detail::use_each(f(row), [&](const auto& result) { detail::push_cells(out, result); });
                    });
  }
  [[nodiscard]] Table filter(std::function<bool(const Row&)> keep, Where where = Where::current()) const;

  /// The distinct combinations of these fields.
  [[nodiscard]] Table unique(const Names& fields, Where where = Where::current()) const;
  /// A row for each combination of the keys, with them and the reductions, in one pass.
  [[nodiscard]] Table group_by(const Names& keys, const std::vector<Reduction>& reductions,
                               Where where = Where::current()) const;
  /// Rows whose keys are the same text; an empty one matches an empty one. The result has the keys, then the other
  /// fields from here, then those of `other`. A missing side is empty.
  [[nodiscard]] Table join(const Table& other, const Names& keys, JoinKind kind = JoinKind::inner,
                           Where where = Where::current()) const;
  /// Every row with every row of `small`, which every task holds.
  [[nodiscard]] Table cross(const Table& small, Where where = Where::current()) const;
  /// The rows of `other` behind these. It has the same fields, in any order.
  [[nodiscard]] Table concat(const Table& other, Where where = Where::current()) const;

  /// A row for each of `fields` of each row: the other fields, then its name as `name` and its text as `value`.
  [[nodiscard]] Table unpivot(const Names& fields, const std::string& name, const std::string& value,
                              Where where = Where::current()) const;
  /// The way back, with `gap` where a row is missing. A name outside `fields`, or one that comes twice, is an error.
  [[nodiscard]] Table pivot(const std::string& name, const std::string& value, const Names& fields,
                            std::string gap = {}, Where where = Where::current()) const;

  /// As `Pipe::sort_by`, with a function of a `Row`.
  template <class F>
  [[nodiscard]] Table sort_by(F key, Where where = Where::current()) const {
    const auto key_of = [key, names = names_, sources = sources_](std::string_view cells) {
      try {
        return detail::Owned<std::invoke_result_t<const F&, Row>>(key(Row(*names, split(cells))));
      } catch (...) {
        rethrow_with_line(sources);
      }
    };
    return {*names_, rows_.sort_by(key_of, where), sources_};
  }
  [[nodiscard]] Table take(std::size_t count, Where where = Where::current()) const {
    return {*names_, rows_.take(count, where), sources_};
  }

  /// These fields as typed records. With three, `to_matrix` takes the result.
  template <class T>
  [[nodiscard]] Pipe<T> records(const Names& fields, Where where = Where::current()) const {
    return Pipe<T>(project(counted(fields, detail::count_fields<T>()), where).parsed(detail::record_type<T>(), where));
  }

  /// As `Pipe::write`, with the names as the header.
  Execution<void> write(std::string path, bool header = true, Where where = Where::current()) const;

 private:
  friend Table read_table(InputPath path, const Names& names, TextOptions options, Where where);
  using Compute = std::function<void(const Row&, detail::Texts& results)>;

  Table(std::vector<std::string> names, Pipe<std::string> rows, detail::TableSources sources);

  /// For a handler around a user's function, which may itself catch what a `Row` throws.
  [[noreturn]] static void rethrow_with_line(const detail::TableSources& sources);
  [[nodiscard]] detail::TableSources sources_with(const Table& other) const;

  template <class T>
  static void to_cells(const detail::BlockPtr& block, detail::BlockSink out) {
    const auto& records = detail::Batch<T>::of(*block);
    detail::Column<std::string> rows;
    for (std::size_t i = 0; i < records.size(); ++i) detail::push_cells(rows.texts, records[i]);
    out(detail::Batch<std::string>::with(std::move(rows)));
  }
  static const Names& counted(const Names& names, std::size_t count);
  static std::vector<std::string_view> split(std::string_view cells);
  [[nodiscard]] Table extended(const Names& results, const char* name, Where where, Compute compute) const;
  [[nodiscard]] detail::NodePtr parsed(const detail::RecordType& type, Where where) const;

  std::shared_ptr<const std::vector<std::string>> names_;
  Pipe<std::string> rows_;  ///< as cells
  detail::TableSources sources_;
};

/// Delimited text without a header, whose fields get these names. `options` can pick fields, or say that it has one.
[[nodiscard]] Table read_table(InputPath path, const Names& names, TextOptions options = {},
                               detail::Where where = detail::Where::current());

/// Reads the header of the first file, and gives a table with those names. Other files must have the same fields.
Execution<Table> open_table(InputPath path, TextOptions options = {}, detail::Where where = detail::Where::current());

}  // namespace trivet
