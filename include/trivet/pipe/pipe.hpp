#pragma once

#include <concepts>
#include <string>
#include <variant>
#include <vector>

#include "trivet/base/shape.hpp"
#include "trivet/pipe/aggregators.hpp"
#include "trivet/pipe/loops.hpp"

namespace trivet {

template <class K, class V>
class Grouped;
template <class T>
class Single;
template <class Passed, class Failed>
struct Trapped;

/// A lazy collection of records: a cheap, immutable handle on a plan. Nothing happens until an engine runs an
/// `Execution` made from it. Operations keep the order of the records, unless they group, join or shard.
///
/// Functions given to a pipe run late, concurrently and as const, so they capture by value. They see a `std::string`
/// (also in a pair) as a `std::string_view` that is valid for that call, or get a copy if they ask for the string.
/// For a member, pass `std::mem_fn(&T::member)`.
template <class T>
class Pipe {
  using Where = detail::Where;
  using Ref = detail::Ref<T>;
  using Keys = detail::Keys;

 public:
  using value_type = T;

  /// A pipe with no records.
  Pipe() : node_(detail::empty_node(&detail::Batch<T>::decode)) {}
  explicit Pipe(detail::NodePtr node) : node_(std::move(node)) {}

  // Record by record.

  /// `f(record)` for each record.
  template <class F>
  [[nodiscard]] auto map(F f, Where where = Where::current()) const {
    return each<detail::Owned<detail::Result<F, T>>>(
        "map", where, [f = std::move(f)](Ref record, auto& emit) { emit(f(detail::argument<F, T>(record))); });
  }

  template <class F>
  [[nodiscard]] Pipe filter(F keep, Where where = Where::current()) const {
    const auto choose = [keep](const detail::Records& records, detail::Buffer<std::uint32_t>& positions) {
      detail::choose_positions(detail::Batch<T>::of(records), keep, positions);
    };
    return Pipe(detail::filter_flow(flow(), "filter", where, choose).node);
  }
  template <class F>
  [[nodiscard]] Pipe filter_not(F drop, Where where = Where::current()) const {
    return filter([drop](Ref record) { return !drop(detail::argument<F, T>(record)); }, where);
  }
  /// The records that pass the test, and those that fail it.
  template <class F>
  [[nodiscard]] std::pair<Pipe, Pipe> partition(F test, Where where = Where::current()) const {
    return {filter(test, where), filter_not(test, where)};
  }

  /// The value of each optional that `f` returns with one.
  template <class F>
  [[nodiscard]] auto filter_map(F f, Where where = Where::current()) const {
    using U = typename detail::Owned<detail::Result<F, T>>::value_type;
    return each<U>("filter_map", where, [f](Ref record, Emit<U>& emit) {
      [&](const auto& result) { result ? emit(*result) : void(); }(f(detail::argument<F, T>(record)));
    });
  }

  /// Any number of records for each. `f` takes a record and an `Emit<U>&`, or takes a record and returns a range.
  template <class F>
  [[nodiscard]] auto flat_map(F f, Where where = Where::current()) const {
    if constexpr (requires { typename detail::Emitted<F>; }) {
      using U = detail::Emitted<F>;
      return each<U>("flat_map", where,
                     [f](Ref record, Emit<U>& emit) { f(detail::argument<F, T, Emit<U>&>(record), emit); });
    } else {
      static_assert(std::is_invocable_v<const F&, T> || std::is_invocable_v<const F&, const Ref&>,
                    "A function for flat_map takes a record and returns a range, or takes a record and an Emit<U>&. In "
                    "the second form, spell out both types: auto hides U");
      using U = detail::ElementOf<detail::Result<F, T>>;
      return each<U>("flat_map", where,
                     [f](Ref record, Emit<U>& emit) { detail::use_each(f(detail::argument<F, T>(record)), emit); });
    }
  }
  /// The elements of each container, or the value of each optional that has one.
  [[nodiscard]] auto flatten(Where where = Where::current()) const {
    if constexpr (detail::is_optional<T>) {
      return filter_map(std::identity{}, where);
    } else {
      return flat_map(std::identity{}, where);
    }
  }

  /// `map`, where a record for which `f` throws a `std::exception` is set aside with the message. An interruption, a
  /// lack of memory and a failed spill end the run instead.
  template <class F>
  [[nodiscard]] auto try_map(F f, Where where = Where::current()) const {
    using U = detail::Owned<detail::Result<F, T>>;
    const auto sift = [f](const detail::BlockPtr& block, detail::BlockSink out) {
      const auto& records = detail::Batch<T>::of(*block);
      const auto passed = std::make_shared<detail::Batch<U>>();
      const auto failed = std::make_shared<detail::Batch<Failure<T>>>();
      for (std::size_t i = 0; i < records.size(); ++i) {
        try {
          passed->column.push(f(detail::argument<F, T>(records[i])));
        } catch (const std::exception&) {
          failed->column.push(Failure<T>{T(records[i]), detail::trapped_message()});
        }
      }
      out(std::make_shared<detail::Sifted>(passed, failed));
    };
    return Trapped<U, T>(detail::map_node(node_, "try_map", where, &detail::Sifted::decode<U, Failure<T>>, sift),
                         where);
  }

  /// The same records, each of which is shown to `f` as it passes.
  template <class F>
  [[nodiscard]] Pipe inspect(F f, Where where = Where::current()) const {
    const auto look = [f](const detail::Records& block) {
      const auto& records = detail::Batch<T>::of(block);
      for (std::size_t i = 0; i < records.size(); ++i) f(detail::argument<F, T>(records[i]));
    };
    return Pipe(detail::inspect_node(flow(), "inspect", where, look));
  }
  /// The same records, which are printed to standard error as they pass.
  [[nodiscard]] Pipe debug(Where where = Where::current()) const {
    return Pipe(detail::debug_node(flow(), where, &detail::format_records<T>));
  }
  /// The same records, under this name in `explain`.
  [[nodiscard]] Pipe named(std::string name, Where where = Where::current()) const {
    return Pipe(detail::inspect_node(flow(), std::move(name), where, [](const detail::Records&) {}));
  }

  // On pairs. What leaves the keys alone also leaves the records where an earlier grouping put them.

  [[nodiscard]] auto keys(Where where = Where::current()) const
    requires detail::is_pair<T>
  {
    return each<typename T::first_type>("keys", where, [](Ref pair, auto& emit) { emit(pair.first); });
  }
  [[nodiscard]] auto values(Where where = Where::current()) const
    requires detail::is_pair<T>
  {
    return each<typename T::second_type>("values", where, [](Ref pair, auto& emit) { emit(pair.second); });
  }
  [[nodiscard]] auto swap(Where where = Where::current()) const
    requires detail::is_pair<T>
  {
    return each<std::pair<typename T::second_type, typename T::first_type>>(
        "swap", where, [](Ref pair, auto& emit) { emit(detail::both(pair.second, pair.first)); });
  }
  template <class F>
    requires detail::is_pair<T>
  [[nodiscard]] auto map_values(F f, Where where = Where::current()) const {
    using V = typename T::second_type;
    return each<std::pair<typename T::first_type, detail::Owned<detail::Result<F, V>>>>(
        "map_values", where,
        [f](Ref pair, auto& emit) { emit(detail::both(pair.first, f(detail::argument<F, V>(pair.second)))); },
        Keys::kept);
  }
  /// The key with each element of the range that `f(value)` returns.
  template <class F>
    requires detail::is_pair<T>
  [[nodiscard]] auto flat_map_values(F f, Where where = Where::current()) const {
    using V = typename T::second_type;
    const auto visit = [f](Ref pair, auto& emit) {
      detail::use_each(f(detail::argument<F, V>(pair.second)),
                       [&](const auto& value) { emit(detail::both(pair.first, value)); });
    };
    return each<std::pair<typename T::first_type, detail::ElementOf<detail::Result<F, V>>>>("flat_map_values", where,
                                                                                            visit, Keys::kept);
  }
  /// The pairs whose key passes the test. The planner moves it before any shuffle of those keys.
  template <class F>
    requires detail::is_pair<T>
  [[nodiscard]] Pipe filter_keys(F keep, Where where = Where::current()) const {
    using K = typename T::first_type;
    const auto test = [keep](std::string_view key) -> bool {
      return keep(detail::argument<F, K>(detail::decode_key<K>(key)));
    };
    const auto choose = [keep](const detail::Records& records, detail::Buffer<std::uint32_t>& positions) {
      detail::choose_positions(detail::Batch<T>::of(records).first, keep, positions);
    };
    return Pipe(detail::filter_keys(flow(), where, test, choose).node);
  }

  // By key.

  /// Groups the records by `key(record)`.
  template <class F>
  [[nodiscard]] auto group_by(F key, Where where = Where::current()) const {
    return Grouped<detail::Owned<detail::Result<F, T>>, T>(detail::keyed_by<T>(node_, std::move(key), where));
  }
  /// Groups the second halves of pairs by their first.
  [[nodiscard]] auto group(Where where = Where::current()) const
    requires detail::is_pair<T>
  {
    return Grouped<typename T::first_type, typename T::second_type>::of_pairs(flow(), where);
  }
  /// All records as one group.
  [[nodiscard]] auto group_all(Where where = Where::current()) const {
    return Grouped<Unit, T>(detail::under_one_key(flow(), where, &detail::Keyed::decode<T>));
  }
  /// Each record as a key, with no value.
  [[nodiscard]] auto as_keys(Where where = Where::current()) const { return Grouped<T, Unit>::of_keys(flow(), where); }

  [[nodiscard]] auto sum_by_key(Where where = Where::current()) const { return group(where).sum(where); }
  /// Each record once, in a fixed order that is not the pipe's.
  [[nodiscard]] Pipe distinct(Where where = Where::current()) const { return as_keys(where).keys(where); }
  /// The first record for each `key(record)`.
  template <class F>
  [[nodiscard]] Pipe distinct_by(F key, Where where = Where::current()) const {
    return group_by(std::move(key), where).first(where).values(where);
  }
  /// Each record with each value that it has as a key of `table`, or with none. Every task holds all of `table`.
  template <class V>
  [[nodiscard]] Pipe<std::pair<T, std::optional<V>>> lookup(const Grouped<T, V>& table,
                                                            Where where = Where::current()) const {
    return as_keys(where)
        .broadcast_left_join(table, where)
        .map_values([](const auto& found) { return found.second; }, where);
  }

  // The whole pipe as one value.

  /// None for an empty pipe.
  template <class A>
  [[nodiscard]] auto aggregate(A aggregator, Where where = Where::current()) const {
    const auto one = group_all(where).aggregate(std::move(aggregator), where).values(where);
    return Single<typename decltype(one)::value_type>(one);
  }
  [[nodiscard]] auto size(Where where = Where::current()) const {
    return aggregate(agg::size(), where).or_else(0, where);
  }
  /// As `agg::sum`; `T{}` for an empty pipe.
  [[nodiscard]] auto sum(Where where = Where::current()) const {
    return aggregate(agg::sum(), where).or_else(T{}, where);
  }

  // With another pipe.

  /// These records, and then those of `other`.
  [[nodiscard]] Pipe concat(const Pipe& other, Where where = Where::current()) const {
    return Pipe(detail::concat_node(flow(), other.flow(), where));
  }
  /// The same for records of two types. The variant's index says which pipe a record is from.
  template <class U>
  [[nodiscard]] Pipe<std::variant<T, U>> either(const Pipe<U>& other, Where where = Where::current()) const {
    using Either = std::variant<T, U>;
    return map([](Ref record) { return Either(std::in_place_index<0>, record); }, where)
        .concat(other.map([](detail::Ref<U> record) { return Either(std::in_place_index<1>, record); }, where), where);
  }
  /// Every pair of a record from here and one from `small`, which every task holds.
  template <class U>
  [[nodiscard]] Pipe<std::pair<T, U>> cross(const Pipe<U>& small, Where where = Where::current()) const {
    return beside<std::pair<T, U>>(small, "cross", where, [](Ref record, const detail::Column<U>& all, auto& emit) {
      for (std::size_t i = 0; i < all.size(); ++i) emit(detail::both(record, all[i]));
    });
  }
  /// Each record with the value, if there is one.
  template <class U>
  [[nodiscard]] auto left_cross(const Single<U>& value, Where where = Where::current()) const {
    return cross(value.map([](detail::Ref<U> held) { return std::optional<U>(held); }, where).or_else({}, where).pipe(),
                 where);
  }
  /// `f(record, value)` for each record. It is an error if there is a record and no value.
  template <class U, class F>
  [[nodiscard]] auto map_with(const Single<U>& value, F f, Where where = Where::current()) const {
    using R = detail::Owned<std::invoke_result_t<const F&, const T&, const U&>>;
    return with<R>(value, "map_with", where, f, [](Ref, auto&& result, Emit<R>& emit) { emit(result); });
  }
  template <class U, class F>
  [[nodiscard]] auto flat_map_with(const Single<U>& value, F f, Where where = Where::current()) const {
    using R = detail::ElementOf<std::invoke_result_t<const F&, const T&, const U&>>;
    return with<R>(value, "flat_map_with", where, f,
                   [](Ref, auto&& range, Emit<R>& emit) { detail::use_each(range, emit); });
  }
  template <class U, class F>
  [[nodiscard]] Pipe filter_with(const Single<U>& value, F keep, Where where = Where::current()) const {
    return with<T>(value, "filter_with", where, keep,
                   [](Ref record, bool kept, Emit<T>& emit) { kept ? emit(record) : void(); });
  }

  // Order and choice.

  /// The records in ascending order of `key(record)`; ties keep their order. See also `descending`.
  template <class F>
  [[nodiscard]] Pipe sort_by(F key, Where where = Where::current()) const {
    return Pipe(detail::sort_node(detail::keyed_by<T>(node_, std::move(key), where), where, &detail::Batch<T>::decode,
                                  &detail::Keyed::decode_ranked<T>));
  }
  [[nodiscard]] Pipe sorted(Where where = Where::current()) const { return sort_by(std::identity{}, where); }
  /// The first `count` records. After a sort, only those are sorted.
  [[nodiscard]] Pipe take(std::size_t count, Where where = Where::current()) const {
    return Pipe(detail::take_node(flow(), where, count));
  }
  /// Each record with the probability `share`. The same seed and input give the same sample.
  [[nodiscard]] Pipe sample(double share, std::uint64_t seed = 0, Where where = Where::current()) const {
    return Pipe(detail::sample_node(node_, where, share, seed));
  }
  /// The records dealt out to so many tasks. It is for a few records that each take long.
  [[nodiscard]] Pipe shard(std::size_t tasks, Where where = Where::current()) const {
    return Pipe(detail::shard_node(node_, where, tasks));
  }

  // Results.

  /// The same pipe, computed when a run first needs it and then kept, in memory or on disk, while a handle lives.
  [[nodiscard]] Pipe persist(Where where = Where::current()) const {
    return Pipe(detail::persisted_node(node_, where));
  }

  /// Computes the pipe now, and gives a pipe on the stored result.
  Execution<Pipe> materialize() const {
    return Execution<Pipe>(
        [node = node_](detail::Planner& planner) { return Pipe(detail::materialize_node(planner, node)); }, {node_});
  }

  /// Brings the records to the caller.
  Execution<std::vector<T>> collect() const {
    const auto gather = [node = node_](detail::Planner& planner) {
      std::vector<T> records;
      for (const detail::BlockPtr& block : detail::collect_blocks(planner, node)) {
        const auto& column = detail::Batch<T>::of(*block);
        for (std::size_t i = 0; i < column.size(); ++i) records.emplace_back(column[i]);
      }
      return records;
    };
    return Execution<std::vector<T>>(gather, {node_});
  }

  /// Writes a tab-separated line for each record, in the pipe's order, to a file or to `-`. A name that ends in `.csv`
  /// gives commas, and `.gz` or `.zst` compresses. The file appears whole or not at all.
  Execution<void> write(std::string path, TextFormat format = {}, Where where = Where::current()) const {
    return detail::write_text(flow(), std::move(path), std::move(format), &detail::format_records<T>, true, where);
  }
  /// Like `write`, but each text is a line as it stands, and is never quoted.
  Execution<void> write_lines(std::string path, Where where = Where::current()) const
    requires std::same_as<T, std::string>
  {
    return detail::write_text(flow(), std::move(path), {}, &detail::format_lines, false, where);
  }
  /// Like `write`, to a folder of part files with a `_SUCCESS` mark. It replaces only what such a write has made.
  Execution<void> write_parts(std::string folder, TextFormat format = {}, Where where = Where::current()) const {
    return detail::write_folder(flow(), std::move(folder), std::move(format), &detail::format_records<T>, where);
  }
  /// Like `write_parts`, with each value in a subfolder for each field of its key: `fr/2024/`, or with `names`,
  /// `country=fr/year=2024/`.
  Execution<void> write_partitioned(std::string folder, std::vector<std::string> names = {}, TextFormat format = {},
                                    Where where = Where::current()) const
    requires detail::is_pair<T>
  {
    using V = typename T::second_type;
    const auto place = [](const detail::BlockPtr& block, detail::BlockSink out) {
      const auto& pairs = detail::Batch<T>::of(*block);
      detail::Texts cells;
      for (std::size_t i = 0; i < pairs.size(); ++i) detail::push_cells(cells, pairs.first[i]);
      out(std::make_shared<detail::Keyed>(std::move(cells), detail::batch_of(pairs.second)));
    };
    return detail::write_folder(
        flow(), std::move(folder), std::move(format), &detail::format_records<V>, where,
        {{place, &detail::Keyed::decode<V>, detail::count_fields<typename T::first_type>(), std::move(names)}});
  }
  /// Writes records of any type, for `read_binary`.
  Execution<void> write_binary(std::string path, Where where = Where::current()) const {
    return detail::write_binary(flow(), std::move(path), detail::shape_of<T>(), &detail::encode_records<T>, where);
  }

  /// A sink of your own. Each task calls `open(task)` with its number, gives the result each of its records, and then
  /// calls its `finish()` if it has one. On a cluster, a task that fails is run again.
  template <class Open>
  Execution<void> write_to(std::string name, Open open, Where where = Where::current()) const {
    return detail::drain(flow(), std::move(name), where,
                         [open](std::size_t task, detail::FunctionRef<void(detail::BlockSink)> read) {
                           auto sink = open(task);
                           read([&](const detail::BlockPtr& block) {
                             const auto& records = detail::Batch<T>::of(*block);
                             for (std::size_t i = 0; i < records.size(); ++i) {
                               if constexpr (requires { sink(records[i]); }) {
                                 sink(records[i]);
                               } else {
                                 sink(T(records[i]));
                               }
                             }
                           });
                           if constexpr (requires { sink.finish(); }) sink.finish();
                         });
  }
  /// Calls `f` with each record, concurrently.
  template <class F>
  Execution<void> for_each(F f, Where where = Where::current()) const {
    return write_to(
        "for_each", [f](std::size_t) { return [&f](Ref record) { f(detail::argument<F, T>(record)); }; }, where);
  }

  [[nodiscard]] const detail::NodePtr& node() const { return node_; }

 private:
  [[nodiscard]] detail::Flow flow() const { return detail::flow_of<T>(node_); }

  template <class U, class Visit>
  Pipe<U> each(const char* name, Where where, Visit visit, Keys keys = Keys::other) const {
    return Pipe<U>(detail::each<T, U>(node_, name, where, keys, std::move(visit)));
  }

  template <class R, class U, class Visit>
  Pipe<R> beside(const Pipe<U>& small, const char* name, Where where, Visit visit) const {
    const auto loop = [visit](const detail::BlockPtr& block, const detail::Records* side, detail::BlockSink out) {
      const detail::Column<U> none;
      const detail::Column<U>& all = side == nullptr ? none : detail::Batch<U>::of(*side);
      detail::visit_each<T, R>(*block, out, [&](Ref record, Emit<R>& emit) { visit(record, all, emit); });
    };
    return Pipe<R>(detail::beside_node(node_, small.node(), name, where, &detail::Batch<R>::decode, loop));
  }

  /// Calls `use(record, f(record, value), emit)`. In a tuple, the value lies whole, and need not be copied for a call.
  template <class R, class U, class F, class Use>
  Pipe<R> with(const Single<U>& value, const char* name, Where where, F f, Use use) const {
    const auto whole = value.pipe().map([](detail::Ref<U> held) { return std::tuple<U>(U(held)); }, where);
    return beside<R>(whole, name, where, [=](Ref record, const detail::Column<std::tuple<U>>& all, Emit<R>& emit) {
      if (all.size() == 0) detail::throw_no_value(where);
      use(record, f(detail::argument<F, T, const U&>(record), std::get<0>(all[0])), emit);
    });
  }

  detail::NodePtr node_;
};

/// A key for `sort_by`, or a member of one, that sorts the other way.
template <class T>
Descending<detail::Owned<T>> descending(T key) {
  return {detail::Owned<T>(std::move(key))};
}

/// What passed a step that may fail, and what did not. If both are read in one run, the step is computed once.
template <class Passed, class Failed>
struct Trapped {
  Pipe<Passed> passed;
  Pipe<Failure<Failed>> failed;

  Trapped(const detail::NodePtr& sifted, detail::Where where)
      : passed(detail::part_node(sifted, 0, where, &detail::Batch<Passed>::decode)),
        failed(detail::part_node(sifted, 1, where, &detail::Batch<Failure<Failed>>::decode)) {}

  /// `passed`, but an error if more than `most` failed.
  [[nodiscard]] Pipe<Passed> tolerate(std::size_t most, detail::Where where = detail::Where::current()) const {
    const auto errors = failed.map([](const Failure<Failed>& failure) { return failure.error; }, where);
    return Pipe<Passed>(detail::unless_too_many(passed.node(), errors.node(), most, where));
  }
};

}  // namespace trivet
