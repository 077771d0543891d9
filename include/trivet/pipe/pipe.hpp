#pragma once

#include <concepts>
#include <iterator>
#include <ranges>
#include <string>
#include <vector>

#include "trivet/io/line_writer.hpp"
#include "trivet/pipe/emit.hpp"
#include "trivet/pipe/operators.hpp"

namespace trivet {

template <class K, class V>
class Grouped;

/// A lazy collection of records: a cheap, immutable handle on a plan. Nothing happens until an engine runs an
/// `Execution` made from it.
///
/// Functions given to a pipe run late, concurrently and as const, so they capture by value. They see a `std::string`
/// (also in a pair) as a `std::string_view` that is valid for that call, or get a copy if they ask for the string.
template <class T>
class Pipe {
  using Where = detail::Where;

 public:
  using value_type = T;

  explicit Pipe(detail::NodePtr node) : node_(std::move(node)) {}

  /// `f(record)` for each record. For a member, pass `std::mem_fn(&T::member)`, here and wherever a function is taken.
  template <class F>
  [[nodiscard]] auto map(F f, Where where = Where::current()) const {
    return each<detail::Owned<detail::Result<F, T>>>(
        "map", where,
        [f = std::move(f)](detail::Ref<T> record, auto& emit) { emit(f(detail::argument<F, T>(record))); });
  }

  template <class F>
  [[nodiscard]] Pipe filter(F keep, Where where = Where::current()) const {
    return each<T>("filter", where, [keep](detail::Ref<T> record, Emit<T>& emit) {
      if (keep(detail::argument<F, T>(record))) emit(record);
    });
  }

  /// Any number of records for each. `f` takes a record and an `Emit<U>&`, or takes a record and returns a range.
  template <class F>
  [[nodiscard]] auto flat_map(F f, Where where = Where::current()) const {
    if constexpr (requires { typename detail::Emitted<F>; }) {
      using U = detail::Emitted<F>;
      return each<U>("flat_map", where,
                     [f](detail::Ref<T> record, Emit<U>& emit) { f(detail::argument<F, T, Emit<U>&>(record), emit); });
    } else {
      static_assert(std::is_invocable_v<const F&, T> || std::is_invocable_v<const F&, const detail::Ref<T>&>,
                    "A function for flat_map takes a record and returns a range, or takes a record and an Emit<U>&. In "
                    "the second form, spell out both types: auto hides U");
      using U = detail::Owned<std::ranges::range_value_t<detail::Result<F, T>>>;
      return each<U>("flat_map", where, [f](detail::Ref<T> record, Emit<U>& emit) {
        [&](auto&& results) {
          for (auto&& result : results) emit(result);
        }(f(detail::argument<F, T>(record)));
      });
    }
  }

  /// Groups the records by `key(record)`.
  template <class F>
  [[nodiscard]] auto group_by(F key, Where where = Where::current()) const {
    return Grouped<detail::Owned<detail::Result<F, T>>, T>(keyed(std::move(key), where));
  }

  /// Groups the second halves of pairs by their first.
  [[nodiscard]] auto group(Where where = Where::current()) const
    requires requires { typename T::second_type; }
  {
    return Grouped<typename T::first_type, typename T::second_type>::from_pairs(node_, where);
  }

  /// The records in ascending order of `key(record)`; ties keep their order. It spills past the memory budget.
  template <class F>
  [[nodiscard]] Pipe sort_by(F key, Where where = Where::current()) const {
    return Pipe(detail::sort_node(keyed(std::move(key), where), where, &detail::Batch<T>::decode));
  }
  [[nodiscard]] Pipe sorted(Where where = Where::current()) const { return sort_by(std::identity{}, where); }

  /// The first `count` records.
  [[nodiscard]] Pipe take(std::size_t count, Where where = Where::current()) const {
    return Pipe(detail::take_node(node_, where, count));
  }

  /// The same pipe, computed when a run first needs it and then kept, in memory or on disk, while a handle lives.
  [[nodiscard]] Pipe persist(Where where = Where::current()) const {
    return Pipe(detail::persisted_node(node_, where));
  }

  /// Computes the pipe now, and gives a pipe on the stored result.
  Execution<Pipe> materialize() const {
    return Execution<Pipe>(
        [node = node_](detail::Planner& planner) { return Pipe(detail::materialize_node(planner, node)); });
  }

  /// Brings the records to the caller.
  Execution<std::vector<T>> collect() const {
    return Execution<std::vector<T>>([node = node_](detail::Planner& planner) {
      std::vector<T> records;
      for (const detail::BlockPtr& block : detail::collect_blocks(planner, node)) {
        const auto& column = detail::Batch<T>::of(*block);
        for (std::size_t i = 0; i < column.size(); ++i) records.emplace_back(column[i]);
      }
      return records;
    });
  }

  /// Writes a tab-separated line for each record, in the pipe's order, to a file or to `-`. A name that ends in `.csv`
  /// gives commas, and `.gz` or `.zst` compresses. The file appears whole or not at all.
  Execution<void> write(std::string path, Where where = Where::current()) const {
    const char separator = detail::separator_for(path);
    return write_each(std::move(path), true, where, [separator](detail::Ref<T> record, detail::Buffer<char>& out) {
      detail::LineWriter line(out, separator);
      line.put(record);
      line.end_line();
    });
  }

  /// Like `write`, but each text is a line as it stands, and is never quoted.
  Execution<void> write_lines(std::string path, Where where = Where::current()) const
    requires std::same_as<T, std::string>
  {
    return write_each(std::move(path), false, where, [](std::string_view line, detail::Buffer<char>& out) {
      out.append(line.data(), line.size());
      out.push_back('\n');
    });
  }

  [[nodiscard]] const detail::NodePtr& node() const { return node_; }

 private:
  template <class U, class Visit>
  Pipe<U> each(const char* name, Where where, Visit visit) const {
    const auto loop = [visit = std::move(visit)](const detail::BlockPtr& block, detail::BlockSink out) {
      const auto& records = detail::Batch<T>::of(*block);
      Emit<U> emit(out);
      for (std::size_t i = 0; i < records.size(); ++i) visit(records[i], emit);
      emit.flush();
    };
    return Pipe<U>(detail::map_node(node_, name, where, &detail::Batch<U>::decode, loop));
  }

  template <class F>
  detail::NodePtr keyed(F key, Where where) const {
    const auto loop = [key](const detail::BlockPtr& block, detail::BlockSink out) {
      const auto& records = detail::Batch<T>::of(*block);
      detail::Texts keys;
      for (std::size_t i = 0; i < records.size(); ++i) {
        using K = detail::Owned<detail::Result<F, T>>;
        detail::encode_key<K>(key(detail::argument<F, T>(records[i])), keys);
      }
      out(std::make_shared<detail::Keyed>(std::move(keys), std::static_pointer_cast<const detail::Records>(block)));
    };
    return detail::map_node(node_, "key", where, &detail::Keyed::decode<T>, loop);
  }

  template <class Format>
  Execution<void> write_each(std::string path, bool tabular, Where where, Format format) const {
    using Lines = detail::Batch<std::string>;
    const auto loop = [format](const detail::BlockPtr& block, detail::BlockSink out) {
      const auto& records = detail::Batch<T>::of(*block);
      auto lines = std::make_shared<Lines>();
      for (std::size_t i = 0; i < records.size(); ++i) format(records[i], lines->column.texts.open());
      lines->column.texts.finish();
      out(lines);
    };
    return detail::write_texts(detail::map_node(node_, "format", where, &Lines::decode, loop), std::move(path),
                               tabular);
  }

  detail::NodePtr node_;
};

/// The lines of a file, a folder, a glob or `-` (standard input), without their line ends. Each may be gzip or zstd.
[[nodiscard]] inline Pipe<std::string> read_lines(InputPath path, detail::Where where = detail::Where::current()) {
  return Pipe<std::string>(detail::lines_node(std::move(path), where));
}

/// A pipe of records that are in memory.
template <class T>
[[nodiscard]] Pipe<T> from_values(std::vector<T> values, detail::Where where = detail::Where::current()) {
  const auto shared = std::make_shared<const std::vector<T>>(std::move(values));
  const auto produce = [shared](std::size_t begin, std::size_t end, detail::BlockSink out) {
    Emit<T> emit(out);
    for (std::size_t i = begin; i < end; ++i) emit((*shared)[i]);
    emit.flush();
  };
  return Pipe<T>(detail::range_node(shared->size(), where, &detail::Batch<T>::decode, produce));
}

}  // namespace trivet
