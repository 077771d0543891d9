#include <fmt/core.h>

#include <numeric>

#include "io/sample.hpp"
#include "io/text.hpp"

namespace trivet::detail {
namespace {

/// Such as 1.234, which is a whole number where semicolons separate fields because commas mark decimals.
bool may_have_thousands(std::string_view value) {
  if (value.starts_with('-')) value.remove_prefix(1);
  const std::size_t point = value.find('.');
  return point >= 1 && point <= 3 && value.size() == point + 4 && value[0] != '0' &&
         value.find_first_not_of("0123456789.") == npos;
}

}  // namespace

char choose_decimal(std::string_view file, SampleLines records, const Dialect& dialect, RecordShape shape) {
  if (dialect.separator != ';') return '.';
  std::vector<std::uint32_t> fields;
  if (shape.number) {
    fields.assign(dialect.fields.begin() + static_cast<std::ptrdiff_t>(*shape.number), dialect.fields.end());
  } else if (dialect.fields.size() > shape.keys) {
    fields.resize(dialect.wide_keys ? std::max(dialect.width, 1U) - 1 : 1);
    std::ranges::iota(fields, dialect.fields.back());
  }
  std::optional<std::pair<std::uint64_t, std::string_view>> unsure;
  for (const SampleLine* line : records) {
    for (const std::uint32_t field : fields) {
      const std::string_view value = line->field(field);
      const std::size_t mark = value.find_first_of(".,");
      if (mark == npos || !is_numeric(value)) continue;
      if (!may_have_thousands(value)) return value[mark];
      if (!unsure) unsure.emplace(line->number, value);
    }
  }
  if (!unsure) return '.';
  throw line_error(file, unsure->first,
                   fmt::format("the point in {} may mark decimals or thousands\n  say --decimal . if it marks "
                               "decimals, or save the file without marks for thousands",
                               in_quotes(unsure->second)));
}

}  // namespace trivet::detail
