#pragma once

#include "formats/entries.hpp"
#include "io/delimited.hpp"

namespace trivet::detail {

/// Turns the value fields of records into words.
class ValueParser {
 public:
  /// The value is in the fields that are read, from `first` on: one, or two for a complex number.
  ValueParser(const NumberType& number, const Head& head, std::size_t first)
      : number_(number), dialect_(head.dialect), first_fields_(head.account.first_fields), first_(first) {}

  /// Throws `BadRecord`.
  void append(const RecordBatch& batch, Words& words) const;

 private:
  void parse(const RecordBatch& batch, std::size_t field, Word* out) const;
  bool parse_real(std::string_view text, Word& out) const;
  bool parse_whole(std::string_view text, Word& out) const;
  bool parse_fortran(std::string_view text, Word& out) const;
  [[nodiscard]] std::string fault(const RecordBatch& batch, std::size_t field, std::size_t record) const;

  const NumberType& number_;
  const Dialect& dialect_;
  const std::string& first_fields_;
  std::size_t first_;
};

}  // namespace trivet::detail
