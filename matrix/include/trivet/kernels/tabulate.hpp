#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trivet/base/buffer.hpp"
#include "trivet/base/cpu.hpp"
#include "trivet/base/parallel.hpp"

// Arrays that are filled on all threads.

namespace trivet::detail {

/// `out[i] = make(i)` for `count` elements.
template <class V, class F>
Buffer<V> tabulate(std::size_t count, const F& make) {
  Buffer<V> out(count);
  parallel_ranges(count, [&](std::size_t begin, std::size_t end) {
    V* const values = out.data();
    for (std::size_t i = begin; i < end; ++i) values[i] = make(i);
  });
  return out;
}

/// As `tabulate`, at the processor's vector width.
template <class V, class F>
Buffer<V> tabulate_wide(std::size_t count, const F& make) {
  Buffer<V> out(count);
  parallel_ranges(count, [&](std::size_t begin, std::size_t end) {
    vectorized<V>([=, values = out.data()] {
      for (std::size_t i = begin; i < end; ++i) values[i] = make(i);
    });
  });
  return out;
}

/// The elements of `count` parts, end to end. `part(i)` is a span.
template <class V, class Part>
Buffer<V> joined(std::size_t count, const Part& part) {
  Buffer<std::size_t> starts(1, 0);
  for (std::size_t i = 0; i < count; ++i) starts.push_back(starts.back() + part(i).size());
  Buffer<V> all(starts.back());
  parallel_for(count, [&](std::size_t i) { std::ranges::copy(part(i), all.data() + starts[i]); });
  return all;
}
template <class V>
Buffer<V> joined(std::span<Buffer<V>> parts) {
  if (parts.size() == 1) return std::move(parts[0]);
  return joined<V>(parts.size(), [parts](std::size_t i) { return std::span<const V>(parts[i]); });
}

/// The numbers below `count` that pass `test`, in order.
template <class Test>
Buffer<std::uint32_t> ids_where(std::size_t count, const Test& test) {
  std::vector<Buffer<std::uint32_t>> parts(divide_up(count, light_grain));
  parallel_ranges(count, [&](std::size_t begin, std::size_t end) {
    Buffer<std::uint32_t>& ids = parts[begin / light_grain];
    std::uint32_t* out = ids.room(end - begin);
    for (std::size_t id = begin; id < end; out += test(id++) ? 1 : 0) *out = static_cast<std::uint32_t>(id);
    ids.end_at(out);
  });
  return joined<std::uint32_t>(parts);
}

}  // namespace trivet::detail
