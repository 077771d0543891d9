#pragma once

#include <optional>
#include <string>

#include "trivet/algebra/matrix.hpp"

namespace trivet {

/// The matrix in a native file, or in delimited text with a line for each entry: row, column and perhaps a value,
/// which is otherwise 1. The text may be gzip, and `-` is standard input. A bad line throws `Error` when it is run.
template <class Row = Key, class Col = Key, detail::Number Value = double, Semiring S = PlusTimes<Value>>
[[nodiscard]] Matrix<Row, Col, Value, S> read_matrix(InputPath path, ReadOptions options = {},
                                                     detail::Where where = detail::Where::current()) {
  using Result = Matrix<Row, Col, Value, S>;
  return Result(detail::from_file(std::move(path), Result::type(), std::move(options), where));
}

/// The same for a vector, whose lines have a key and perhaps a value.
template <class K = Key, detail::Number Value = double, Semiring S = PlusTimes<Value>>
[[nodiscard]] RowVector<K, Value, S> read_vector(InputPath path, ReadOptions options = {},
                                                 detail::Where where = detail::Where::current()) {
  return read_matrix<Unit, K, Value, S>(std::move(path), std::move(options), where);
}

/// The name of the semiring that a native file was written under; empty for any other input.
Execution<std::optional<std::string>> stored_semiring(InputPath path);

/// Throws now what writing a matrix to `path` would throw later, so that a long job fails before its work.
Execution<void> check_writable(std::string path);

namespace detail {

template <std::size_t I, class T>
using Member = std::remove_cvref_t<std::tuple_element_t<I, decltype(members(std::declval<T&>()))>>;

template <class T>
inline constexpr std::size_t member_count = std::tuple_size_v<decltype(members(std::declval<T&>()))>;

/// `keys(members, rows, cols)` encodes a record's keys. Its last member is its value.
template <class Row, class Col, class Given, class T, class Keys>
auto matrix_of_records(const Pipe<T>& records, Repeats repeats, Where where, Keys keys) {
  constexpr std::size_t last = member_count<T> - 1;
  using S = std::conditional_t<std::is_void_v<Given>, PlusTimes<Member<last, T>>, Given>;
  using V = typename S::Value;
  const auto read = [keys](const Block& block, Texts& rows, Texts& cols) {
    const Column<T>& column = Batch<T>::of(block);
    Buffer<V> values;
    values.reserve(column.size());
    for (std::size_t i = 0; i < column.size(); ++i) {
      const auto& record = column[i];
      keys(members(record), rows, cols);
      values.push_back(checked_cast<V>(std::get<last>(members(record))));
    }
    return erase(std::move(values));
  };
  return Matrix<Row, Col, V, S>(from_triples(records.node(), Matrix<Row, Col, V, S>::type(), repeats, read, where));
}

}  // namespace detail

/// The matrix of a pipe of `Entry`, or of any tuple or struct of row, column and value. The semiring is `PlusTimes`
/// unless one is given. Repeated cells are combined in the pipe's order, and zeros are dropped after that.
template <class S = void, class T>
[[nodiscard]] auto to_matrix(const Pipe<T>& triples, Repeats repeats = Repeats::plus,
                             detail::Where where = detail::Where::current()) {
  static_assert(detail::member_count<T> == 3, "A matrix is made from records of row, column and value");
  using Row = detail::Member<0, T>;
  using Col = detail::Member<1, T>;
  return detail::matrix_of_records<Row, Col, S>(triples, repeats, where,
                                                [](const auto& record, detail::Texts& rows, detail::Texts& cols) {
                                                  detail::encode_key<Row>(std::get<0>(record), rows);
                                                  detail::encode_key<Col>(std::get<1>(record), cols);
                                                });
}

/// The row vector of a pipe of keys with values. Its transpose is the column vector.
template <class S = void, class T>
[[nodiscard]] auto to_vector(const Pipe<T>& pairs, Repeats repeats = Repeats::plus,
                             detail::Where where = detail::Where::current()) {
  static_assert(detail::member_count<T> == 2, "A vector is made from records of key and value");
  using K = detail::Member<0, T>;
  return detail::matrix_of_records<Unit, K, S>(pairs, repeats, where,
                                               [](const auto& record, detail::Texts& rows, detail::Texts& cols) {
                                                 rows.push_back({});
                                                 detail::encode_key<K>(std::get<0>(record), cols);
                                               });
}

}  // namespace trivet
