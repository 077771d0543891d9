#pragma once

#include "trivet/kernels/semiring.hpp"
#include "trivet/kernels/tile.hpp"

// Norms of `float` and `double` tiles. A *partial norm* is what adds up across tiles: a count, a sum of magnitudes or
// of squares, or a maximum. It is held in a dense column of `long double`, in which the square of any double fits, so a
// norm neither overflows nor underflows.

namespace trivet::detail {

using Partial = long double;

/// For each key on `axis` of a whole tile that is not dense.
[[nodiscard]] Tile partial_norms(const Tile& tile, Axis axis, Norm norm);
/// Of all entries of any tile together, under the unit key.
[[nodiscard]] Tile partial_norm(const Tile& tile, Norm norm);
/// The same for `count` doubles, of which `write(begin, end, out)` gives a few at a time.
[[nodiscard]] Tile partial_norm(std::size_t count, FunctionRef<void(std::size_t, std::size_t, double*)> write,
                                Norm norm);
[[nodiscard]] Tile add_partial_norms(const Tile& a, const Tile& b, Norm norm);

/// The norms that partial ones stand for, with values of `type`.
[[nodiscard]] Tile finish_norms(const Tile& partials, Norm norm, const ValueType& type);

/// Thrown for the key whose norm is not finite.
struct InfiniteNorm {
  std::string key;
};

/// Each entry of a whole tile that is not dense, divided by the norm of its key on `axis`. Zeros may result.
[[nodiscard]] Tile divide_by_norms(const Tile& tile, Axis axis, const Tile& partials, Norm norm);

}  // namespace trivet::detail
