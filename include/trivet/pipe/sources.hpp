#pragma once

#include "trivet/pipe/pipe.hpp"

// Where pipes come from. A path is a file, a folder, a glob, a list of those, or `-` for standard input. Text may be
// gzip or zstd. Files are read when the pipe runs.

namespace trivet {

namespace detail {

/// Appends the records of a batch, whose fields start at `field`.
template <class T>
void parse_column(const FieldBatch& batch, std::size_t field, Column<T>& column) {
  if constexpr (is_pair<T>) {
    parse_column(batch, field, column.first);
    parse_column(batch, field + count_fields<typename T::first_type>(), column.second);
  } else if constexpr (std::same_as<T, std::string>) {
    column.texts.push_padded(batch[field]);
  } else {
    T* const records = column.values.extend(batch.size);
    if constexpr (!Number<T>) std::fill_n(records, batch.size, T{});
    parse_members<T>(batch, field, 0, batch.size, [records](std::size_t i) -> T& { return records[i]; });
  }
}

/// `Own` is the part of `T` that stands in the lines.
template <class T, class Own = T>
RecordType record_type() {
  return {count_fields<T>(),
          count_fields<T>() - count_fields<Own>(),
          first_number<Own>(),
          &Batch<T>::decode,
          []() -> std::shared_ptr<Records> { return std::make_shared<Batch<T>>(); },
          [](const FieldBatch& batch, Records& to) { parse_column(batch, 0, static_cast<Batch<T>&>(to).column); }};
}

}  // namespace detail

/// A pipe of records that are in memory.
template <class T>
[[nodiscard]] Pipe<T> from_values(std::vector<T> values, detail::Where where = detail::Where::current()) {
  if (values.empty()) return {};
  const auto shared = std::make_shared<const std::vector<T>>(std::move(values));
  const auto produce = [shared](std::size_t begin, std::size_t end, detail::BlockSink out) {
    Emit<T> emit(out, end - begin);
    for (std::size_t i = begin; i < end; ++i) emit((*shared)[i]);
    emit.flush();
  };
  const std::size_t bytes = sizeof(T) + detail::owned_bytes<T>(shared->front());
  return Pipe<T>(detail::range_node(shared->size(), bytes, where, &detail::Batch<T>::decode, produce));
}

/// Lines, without their line ends. `encoding` is any name that iconv knows; without one, the bytes stay as they are.
[[nodiscard]] inline Pipe<std::string> read_lines(InputPath path, std::string encoding = {},
                                                  detail::Where where = detail::Where::current()) {
  return Pipe<std::string>(detail::lines_node(std::move(path), std::move(encoding), false, where));
}

/// Each line behind its offset in its file, which counts bytes after any decompression and conversion.
[[nodiscard]] inline Pipe<std::pair<std::int64_t, std::string>> read_lines_with_offsets(
    InputPath path, std::string encoding = {}, detail::Where where = detail::Where::current()) {
  return Pipe<std::pair<std::int64_t, std::string>>(
      detail::lines_node(std::move(path), std::move(encoding), true, where));
}

/// A record for each line of delimited text, with a field for each number and text in `T`. An optional may be empty.
/// A line that does not fit is an error.
template <class T>
[[nodiscard]] Pipe<T> read_records(InputPath path, TextOptions options = {},
                                   detail::Where where = detail::Where::current()) {
  return Pipe<T>(detail::records_node(std::move(path), detail::record_type<T>(), std::move(options), {}, where));
}

/// The same, where such a line is set aside.
template <class T>
[[nodiscard]] Trapped<T, std::string> try_read_records(InputPath path, TextOptions options = {},
                                                       detail::Where where = detail::Where::current()) {
  return {detail::records_node(std::move(path), detail::record_type<T>(), std::move(options),
                               &detail::Sifted::decode<T, Failure<std::string>>, where),
          where};
}

/// What `write_partitioned` wrote. The key is read from the names of the last folders above each file.
template <class K, class V>
[[nodiscard]] Pipe<std::pair<K, V>> read_partitioned(InputPath path, TextOptions options = {},
                                                     detail::Where where = detail::Where::current()) {
  using Pair = std::pair<K, V>;
  return Pipe<Pair>(
      detail::records_node(std::move(path), detail::record_type<Pair, V>(), std::move(options), {}, where));
}

/// What `write_binary` wrote. Records with other members, and a damaged file, are errors.
template <class T>
[[nodiscard]] Pipe<T> read_binary(InputPath path, detail::Where where = detail::Where::current()) {
  const auto decode = [](Decoder& in, std::size_t count, detail::BlockSink out) {
    Emit<T> emit(out, count);
    for (std::size_t i = 0; i < count; ++i) emit(in.get<T>());
    emit.flush();
  };
  return Pipe<T>(detail::binary_node(std::move(path), detail::shape_of<T>(), &detail::Batch<T>::decode, decode, where));
}

/// A source of your own: `produce(task, emit)` gives the records of each of `tasks`, the same each time it is asked.
template <class T, class F>
[[nodiscard]] Pipe<T> from_source(std::string name, std::size_t tasks, F produce,
                                  detail::Where where = detail::Where::current()) {
  return Pipe<T>(detail::source_node(std::move(name), tasks, where, &detail::Batch<T>::decode,
                                     [produce](std::size_t task, detail::BlockSink out) {
                                       Emit<T> emit(out);
                                       produce(task, emit);
                                       emit.flush();
                                     }));
}

}  // namespace trivet
