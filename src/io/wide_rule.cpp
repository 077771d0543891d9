#include <fmt/core.h>

#include <set>

#include "io/sample.hpp"

namespace trivet::detail {
namespace {

/// Names, above lines of a key of their own and then three or more numbers.
bool is_grid(SampleLines records) {
  const auto& names = records[0]->fields.texts;
  if (names.size() < 4 || records.size() < 3 || is_usual_name(names[1]) || std::ranges::any_of(names, is_numeric))
    return false;
  std::set<std::string_view> keys;
  return std::ranges::all_of(records.subspan(1), [&](const SampleLine* line) {
    return !is_numeric(line->field(0)) && keys.insert(line->field(0)).second &&
           std::ranges::all_of(std::span(line->fields.texts).subspan(1),
                               [](std::string_view cell) { return cell.empty() || is_numeric(cell); });
  });
}

}  // namespace

// A first line without its first field is the header of a wide table, or of one with an index in front.
void refuse_wide_table(std::string_view file, SampleLines records, const Dialect& dialect) {
  const Fields& first = records[0]->fields;
  const bool has_corner = first.size() == dialect.width && first.texts[0].empty() && first.filled() + 1 >= first.size();
  const bool is_short = records.size() > 1 && first.size() + 1 == records[1]->fields.size() &&
                        !is_numeric(first.texts.back()) && is_numeric(records[1]->field(1));
  if (!has_corner && !is_short && is_grid(records)) {
    throw line_error(file, records[0]->number,
                     "this line may have the column keys of a wide table\n  say --wide if it has, or pick the fields "
                     "to read with --fields; it has:" +
                         first.numbered());
  }
  if (records.size() == 1 || records[1]->fields.size() < 3 || (!has_corner && !is_short)) return;
  if (has_corner && first.texts[0].data() != nullptr && is_numeric(first.texts.back()) && first.size() == 3)
    return;  // the key is ""
  throw line_error(
      file, records[0]->number,
      fmt::format(
          "this line has no name for the first field\n  say --wide if it has column keys, or pick the fields to read "
          "with --fields; the next has:{}",
          records[1]->fields.numbered()));
}

// As in R's tables, the header may lack the field above the row keys.
void read_wide_header(std::string_view file, SampleLines records, Dialect& dialect) {
  const auto used = [](const SampleLine* line) {
    std::size_t count = line->fields.size();
    while (count > 1 && line->fields.texts[count - 1].data() == nullptr) --count;
    return count;
  };
  const std::size_t named = used(records[0]);
  const bool is_short =
      std::ranges::count_if(records.subspan(1), [&](const SampleLine* line) { return used(line) == named + 1; }) * 2 >=
      std::ssize(records);
  dialect.width = static_cast<std::uint32_t>(named + (is_short ? 1 : 0));
  for (const std::string_view key : std::span(records[0]->fields.texts).first(named).subspan(is_short ? 0 : 1)) {
    if (key.data() == nullptr || !is_text(key)) {
      throw line_error(file, records[0]->number,
                       fmt::format("a column key is {}; the line has:{}",
                                   key.empty() ? "empty\n  fill it in"
                                               : "not UTF-8 text\n  name the file's encoding with --encoding",
                                   records[0]->fields.numbered()));
    }
    dialect.wide_keys->emplace_back(key);
  }
  if (dialect.wide_keys->size() < 2 || !is_total(dialect.wide_keys->back()) || dialect.totals == Totals::keep) return;
  if (dialect.totals == Totals::refuse) throw line_error(file, records[0]->number, may_be_total("the last column"));
  dialect.wide_keys->pop_back();
}

TextOptions with_wide_corner(TextOptions options, std::string_view text, RecordShape shape) {
  if (!text.starts_with(wide_corner) || !options.fields.empty() || options.header == false || shape.keys != 2)
    return options;
  const char next = text.size() > wide_corner.size() ? text[wide_corner.size()] : '\n';
  if (!std::string_view("\t,;\r\n").contains(next)) return options;
  options.wide = true;
  if (options.totals == Totals::refuse) options.totals = Totals::keep;
  options.separator = options.separator.value_or(next == '\r' || next == '\n' ? '\t' : next);
  return options;
}

}  // namespace trivet::detail
