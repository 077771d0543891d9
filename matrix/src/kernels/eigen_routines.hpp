#pragma once

#include <cstddef>
#include <cstdint>

// Eigen fixes its instruction set when it is compiled. So eigen_routines.cpp is compiled once for each, under a
// namespace of its own, and only plain pointers cross this boundary: the linker would mix any inline function that two
// of them share.

namespace trivet::detail {

/// A part of a row-major array.
template <class T>
struct Panel {
  T* data;
  std::size_t rows, cols, stride;
};

/// Compressed rows. Entry `at` has the value `values[at * step]`.
template <class T>
struct SparsePanel {
  const std::uint64_t* offsets;
  const std::uint32_t* ids;
  const T* values;
  std::size_t step;
};

/// A matrix with any steps between its values, so that it may be a transpose.
template <class T>
struct Steps {
  const T* data;
  std::size_t down, across;
};

/// Each runs on the calling thread, and overwrites `out` unless it says otherwise.
template <class T>
struct DenseRoutines {
  void (*multiply)(Panel<const T> a, Panel<const T> b, Panel<T> out);
  void (*multiply_sparse)(SparsePanel<T> a, Panel<const T> b, Panel<T> out);
  /// For each entry of `mask`, the dot product of its row of `a` and the row of `b` that its column names.
  void (*sample)(SparsePanel<T> mask, Panel<const T> a, Panel<const T> b, T* out);
  /// `out += a * b`, for operands that are in the cache, and too narrow to repay Eigen's packing.
  void (*add_small_product)(Steps<T> a, Panel<const T> b, Panel<T> out);
};

struct EigenRoutines {
  DenseRoutines<float> floats;
  DenseRoutines<double> doubles;
};

extern const EigenRoutines eigen_portable, eigen_avx2, eigen_avx512;

/// Those for this processor.
[[nodiscard]] const EigenRoutines& best_routines();

}  // namespace trivet::detail
