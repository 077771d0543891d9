#include "formats/value_parser.hpp"

#include <fmt/core.h>

#include "io/numbers.hpp"
#include "trivet/base/arithmetic.hpp"

namespace trivet::detail {

inline bool ValueParser::parse_real(std::string_view text, Word& out) const {
  const bool digit = text.size() == 1 && text[0] >= '0' && text[0] <= '9';
  const std::optional<double> value = digit ? text[0] - '0' : parse_double(text, dialect_.decimal);
  if (!value || (number_.is_narrow && !holds<float>(*value))) return false;
  out.bits = std::bit_cast<std::uint64_t>(*value);
  return true;
}

inline bool ValueParser::parse_whole(std::string_view text, Word& out) const {
  const std::optional<std::int64_t> value = parse_integer(text, dialect_.decimal);
  if (!value && !number_.is_narrow && !number_.is_signed) {  // above the signed range
    const std::optional<std::uint64_t> large = plain_integer<std::uint64_t>(text);
    out.bits = large.value_or(0);
    return large.has_value();
  }
  out.bits = static_cast<std::uint64_t>(value.value_or(0));
  return value && *value >= number_.lowest && *value <= number_.highest;
}

/// Matrix Market files from Fortran have `D` before the exponent.
bool ValueParser::parse_fortran(std::string_view text, Word& out) const {
  std::string usual(text);
  std::ranges::replace_if(usual, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  return dialect_.demands == Demands::fixed && (number_.floating ? parse_real(usual, out) : parse_whole(usual, out));
}

void ValueParser::parse(const RecordBatch& batch, std::size_t field, Word* out) const {
  for (std::size_t i = 0; i < batch.size; ++i) {
    const std::string_view text = batch.fields[field][i];
    if (!(number_.floating ? parse_real(text, out[i]) : parse_whole(text, out[i])) && !parse_fortran(text, out[i]))
      throw BadRecord{batch.lines[i], fault(batch, field, i)};
  }
}

void ValueParser::append(const RecordBatch& batch, Words& words) const {
  if (dialect_.fields.size() <= first_) return;
  parse(batch, first_, words.real.extend(batch.size));
  if (dialect_.fields.size() == first_ + 1) return;
  if (number_.is_complex) {
    parse(batch, first_ + 1, words.imaginary.extend(batch.size));
    return;
  }
  for (std::size_t i = 0; i < batch.size; ++i) {
    if (parse_double(batch.fields[first_ + 1][i], dialect_.decimal) == 0.0) continue;
    throw BadRecord{batch.lines[i],
                    "this value is complex, and the matrix is real\n  ignore the values with --binary, or read it in "
                    "C++ as std::complex"};
  }
}

std::string ValueParser::fault(const RecordBatch& batch, std::size_t field, std::size_t record) const {
  const std::string_view text = batch.fields[field][record];
  const std::string place = fmt::format("{} is {}",
                                        dialect_.wide_keys ? "column " + in_quotes(batch.fields[1][record])
                                                           : fmt::format("field {}", dialect_.fields[field] + 1),
                                        in_quotes(text));
  if (parse_double(text, dialect_.decimal))
    return place + ", which the matrix's value type cannot hold\n  read it as double";
  if (looks_missing(text))
    return place + ", a missing value\n  " + (dialect_.wide_keys ? "leave the cell empty" : "remove the line") +
           ", or ignore all values with --binary";
  if (dialect_.demands == Demands::fixed || text.find_first_not_of("+-0123456789.eE") == std::string_view::npos) {
    if (dialect_.demands == Demands::fixed || !parse_double(text, '.'))
      return place + ", not a number that a double can hold\n  mend the line";
  }
  if (const char other = dialect_.decimal == '.' ? ',' : '.'; parse_double(text, other))
    return fmt::format("{}, and the decimal mark is '{}'\n  if all values are written so, say --decimal {}", place,
                       dialect_.decimal, other);
  return place + ", not a number\n  " +
         (dialect_.wide_keys ? "mend the cell" : "pick the fields to read with --fields ROW,COL[,VALUE]") +
         ", or ignore values with --binary" + (first_fields_.empty() ? "" : "; the first line has:" + first_fields_);
}

}  // namespace trivet::detail
