#pragma once

#include <ranges>

#include "trivet/io/line_writer.hpp"
#include "trivet/pipe/emit.hpp"
#include "trivet/pipe/endpoints.hpp"

// The typed loops over one block that `Pipe` and `Grouped` hand to the untyped operations.

namespace trivet::detail {

/// A pair of references to `a` and `b`, for one call of `Emit`.
template <class A, class B>
std::pair<const A&, const B&> both(const A& a, const B& b) {
  return {a, b};
}

template <class T>
Flow flow_of(NodePtr node) {
  return {std::move(node), &Batch<T>::decode};
}

inline RecordsPtr as_records(const BlockPtr& block) { return std::static_pointer_cast<const Records>(block); }

/// Calls `visit(record, emit)` for each record of a block.
template <class T, class U, class Visit>
void visit_each(const Block& block, BlockSink out, const Visit& visit) {
  const Column<T>& records = Batch<T>::of(block);
  Emit<U> emit(out, records.size());
  for (std::size_t i = 0, count = records.size(); i < count; ++i) visit(records[i], emit);
  emit.flush();
}

template <class T, class U, class Visit>
NodePtr each(NodePtr input, const char* name, Where where, Keys keys, Visit visit) {
  return map_flow(
             flow_of<T>(std::move(input)), name, where, &Batch<U>::decode, false, keys,
             [visit = std::move(visit)](const BlockPtr& block, BlockSink out) { visit_each<T, U>(*block, out, visit); })
      .node;
}

/// Appends the positions of the records for which `keep` holds.
template <class T, class F>
void choose_positions(const Column<T>& records, const F& keep, Buffer<std::uint32_t>& positions) {
  positions.resize(records.size());
  std::size_t kept = 0;
  for (std::uint32_t i = 0; i < records.size(); ++i) {
    positions[kept] = i;
    kept += keep(argument<F, T>(records[i])) ? 1 : 0;
  }
  positions.resize(kept);
}

/// Calls `use` with each element of a range, which lives until that is done.
template <class Range, class Use>
void use_each(Range&& range, Use&& use) {
  for (auto&& element : range) use(element);
}

template <class Range>
using ElementOf = Owned<typename Element<std::ranges::range_value_t<Range>>::type>;

/// The encoded `key(record)` of each. A *rank* can have more bytes behind it, and can be reversed.
template <bool IsRank, class T, class F>
Texts keys_of(const Column<T>& records, const F& key) {
  using K = Owned<Result<F, T>>;
  Texts keys;
  if constexpr (Number<K>) {
    encode_keys<K>(records.size(), [&](std::size_t i) -> K { return key(argument<F, T>(records[i])); }, keys);
  } else if constexpr (std::same_as<F, std::identity> && !IsRank) {
    keys = encoded_keys(records);
  } else {
    keys.reserve(records.size(), 16 * records.size());
    for (std::size_t i = 0; i < records.size(); ++i) {
      if constexpr (IsRank && std::same_as<K, std::string>) {
        Encoder(keys.open()).put_text(key(argument<F, T>(records[i])));
        keys.finish();
      } else {
        encode_key<K>(key(argument<F, T>(records[i])), keys);
      }
    }
  }
  return keys;
}

/// The records, each under `key(record)`.
template <class T, class F>
Flow keyed_by(NodePtr input, F key, Where where) {
  return map_flow(flow_of<T>(std::move(input)), "key", where, &Keyed::decode<T>, true, Keys::other,
                  [key = std::move(key)](const BlockPtr& block, BlockSink out) {
                    out(std::make_shared<Keyed>(keys_of<false>(Batch<T>::of(*block), key), as_records(block)));
                  });
}

template <class T>
RecordsPtr batch_of(const Column<T>& column) {
  auto batch = std::make_shared<Batch<T>>();
  batch->column.append(column);
  return batch;
}

template <class T>
void format_records(const Records& block, std::size_t begin, std::size_t end, char separator, Buffer<char>& out) {
  const Column<T>& records = Batch<T>::of(block);
  LineWriter line(out, separator);
  if constexpr (!Composite<T>) line.quote_comment_marks();
  for (std::size_t i = begin; i < end; ++i) {
    line.put(records[i]);
    line.end_record();
  }
}

template <class T>
void encode_records(const Records& block, std::size_t begin, std::size_t end, char /*separator*/, Buffer<char>& out) {
  const Column<T>& records = Batch<T>::of(block);
  for (std::size_t i = begin; i < end; ++i) Encoder(out).put<T>(static_cast<Argument<T>>(records[i]));
}

}  // namespace trivet::detail
