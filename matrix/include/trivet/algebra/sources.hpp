#pragma once

#include <optional>
#include <string>

#include "trivet/algebra/diagonal.hpp"
#include "trivet/formats/labels.hpp"

namespace trivet {

/// The matrix in HDF5, in Matrix Market, or in delimited text with a line for each entry: row, column and perhaps a
/// value, which is otherwise 1. docs/files.md has the rules. Bad input throws `Error` when it is run.
template <class Row = Key, class Col = Key, detail::FileNumber Value = double, Monoid S = PlusTimes<Value>>
[[nodiscard]] Matrix<Row, Col, Value, S> read_matrix(InputPath path, ReadOptions options = {},
                                                     detail::Where where = detail::Where::current()) {
  using Result = Matrix<Row, Col, Value, S>;
  return Result(detail::from_file(std::move(path), Result::type(), std::move(options), where));
}

/// The same for a vector, whose lines have a key and perhaps a value.
template <class K = Key, detail::FileNumber Value = double, Monoid S = PlusTimes<Value>>
[[nodiscard]] RowVector<K, Value, S> read_vector(InputPath path, ReadOptions options = {},
                                                 detail::Where where = detail::Where::current()) {
  return read_matrix<Unit, K, Value, S>(std::move(path), std::move(options), where);
}

/// How often each term occurs in each text file: see `for_each_term`. A document's key is its name as given, or its
/// path inside the folder given. One without terms is a row without entries. `encoding` is any name that iconv knows.
template <class K = Key>
  requires std::same_as<K, Key> || std::same_as<K, std::string>
[[nodiscard]] Matrix<K, K> read_term_counts(std::vector<InputPath> paths, std::string encoding = {},
                                            detail::Where where = detail::Where::current()) {
  return Matrix<K, K>(detail::from_documents(std::move(paths), Matrix<K, K>::type(), std::move(encoding), where));
}

/// Empty unless the input is a native file.
Execution<std::optional<StoredType>> stored_type(InputPath path);

/// Throws now what writing a matrix to `path` would throw later, so that a long job fails before its work.
Execution<void> check_writable(std::string path);

/// The matrix of a pipe of `Entry`, or of any tuple or struct of row, column and value. The semiring is `PlusTimes`
/// unless one is given. Repeated cells are combined in the pipe's order, and zeros are dropped after that.
template <class S = void, class T>
[[nodiscard]] auto to_matrix(const Pipe<T>& triples, Repeats repeats = Repeats::plus,
                             detail::Where where = detail::Where::current()) {
  static_assert(detail::member_count<T> == 3, "A matrix is made from records of row, column and value");
  using Row = detail::Member<0, T>;
  using Col = detail::Member<1, T>;
  using Chosen = std::conditional_t<std::is_void_v<S>, PlusTimes<detail::Member<2, T>>, S>;
  return detail::MatrixOver<Row, Col, Chosen>(
      detail::formula_of_records<Row, Col, Chosen, T>(triples.node(), repeats, where));
}

/// The row vector of a pipe of keys with values. Its transpose is the column vector.
template <class S = void, class T>
[[nodiscard]] auto to_vector(const Pipe<T>& pairs, Repeats repeats = Repeats::plus,
                             detail::Where where = detail::Where::current()) {
  static_assert(detail::member_count<T> == 2, "A vector is made from records of key and value");
  using K = detail::Member<0, T>;
  using Chosen = std::conditional_t<std::is_void_v<S>, PlusTimes<detail::Member<1, T>>, S>;
  return detail::MatrixOver<Unit, K, Chosen>(
      detail::formula_of_records<Unit, K, Chosen, T>(pairs.node(), repeats, where));
}

}  // namespace trivet
