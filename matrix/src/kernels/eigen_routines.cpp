#include "kernels/eigen_routines.hpp"

#include <Eigen/Core>

namespace trivet::detail {
namespace {

template <class T>
using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::Index index(std::size_t size) { return static_cast<Eigen::Index>(size); }

template <class Matrix, class T>
auto view(Panel<T> panel) {
  return Eigen::Map<Matrix, Eigen::Unaligned, Eigen::OuterStride<>>(panel.data, index(panel.rows), index(panel.cols),
                                                                    Eigen::OuterStride<>(index(panel.stride)));
}

template <class T>
void multiply(Panel<const T> a, Panel<const T> b, Panel<T> out) {
  view<Rows<T>>(out).noalias() = view<const Rows<T>>(a) * view<const Rows<T>>(b);
}

/// The columns from `first` on, `Width` at a time while they last, and then in narrower runs. A run's sums stay in
/// registers for a whole row.
template <class T, int Width>
void multiply_columns(SparsePanel<T> a, Panel<const T> b, Panel<T> out, std::size_t first) {
  using Run = Eigen::Array<T, Width, 1>;
  constexpr std::size_t line = 64 / sizeof(T);
  constexpr std::size_t ahead = Width > 2 * line ? 12 : 24;  // entries whose rows of `b` are being prefetched
  const std::size_t entries = a.offsets[out.rows];
  for (; first + Width <= out.cols; first += Width) {
    for (std::size_t row = 0; row < out.rows; ++row) {
      Run sum = Run::Zero();
      for (std::size_t at = a.offsets[row], end = a.offsets[row + 1]; at < end; ++at) {
        const T* const soon = b.data + a.ids[at + ahead < entries ? at + ahead : at] * b.stride + first;
        for (std::size_t i = 0; i < Width; i += line) __builtin_prefetch(soon + i);
        sum += a.values[at * a.step] * Eigen::Map<const Run>(b.data + a.ids[at] * b.stride + first);
      }
      Eigen::Map<Run>(out.data + row * out.stride + first) = sum;
    }
  }
  if constexpr (Width > 1) multiply_columns<T, Width / 2>(a, b, out, first);
}

template <class T>
[[gnu::flatten]] void multiply_sparse(SparsePanel<T> a, Panel<const T> b, Panel<T> out) {
  constexpr int registers = 8;
  multiply_columns<T, registers * Eigen::internal::packet_traits<T>::size>(a, b, out, 0);
}

/// `Height` rows of `out`, from column `first` on, `Packets` registers at a time while they last, and then fewer.
template <class Packet, int Packets, int Height, class T>
void add_rows(Steps<T> a, Panel<const T> b, Panel<T> out, std::size_t first) {
  namespace vector = Eigen::internal;
  constexpr std::size_t lanes = vector::unpacket_traits<Packet>::size;
  for (; first + Packets * lanes <= out.cols; first += Packets * lanes) {
    Packet sums[Height][Packets];  // NOLINT(modernize-avoid-c-arrays): std::array would drop the packet's alignment
    const auto each = [](const auto& use) {
#pragma GCC unroll 16
      for (int i = 0; i < Height * Packets; ++i) use(i / Packets, i % Packets);
    };
    const auto cell = [&](int row, int i) { return out.data + row * out.stride + first + i * lanes; };
    each([&](int row, int i) { sums[row][i] = vector::ploadu<Packet>(cell(row, i)); });
    for (std::size_t k = 0; k < b.rows; ++k) {
      each([&](int row, int i) {
        sums[row][i] = vector::pmadd(vector::pset1<Packet>(a.data[row * a.down + k * a.across]),
                                     vector::ploadu<Packet>(b.data + k * b.stride + first + i * lanes), sums[row][i]);
      });
    }
    each([&](int row, int i) { vector::pstoreu(cell(row, i), sums[row][i]); });
  }
  using Half = typename vector::unpacket_traits<Packet>::half;
  if constexpr (Packets > 1) {
    add_rows<Packet, 1, Height>(a, b, out, first);
  } else if constexpr (sizeof(Half) < sizeof(Packet)) {
    add_rows<Half, 1, Height>(a, b, out, first);
  } else if constexpr (lanes > 1) {
    add_rows<T, 1, Height>(a, b, out, first);
  }
}

template <class T>
[[gnu::flatten]] void add_small_product(Steps<T> a, Panel<const T> b, Panel<T> out) {
  using Packet = typename Eigen::internal::packet_traits<T>::type;
  constexpr std::size_t height = 4;
  for (std::size_t rows = 0; out.rows > 0; out.rows -= rows, out.data += rows * out.stride, a.data += rows * a.down) {
    rows = out.rows >= height ? height : 1;
    rows == height ? add_rows<Packet, 2, height>(a, b, out, 0) : add_rows<Packet, 2, 1>(a, b, out, 0);
  }
}

template <class T>
void sample(SparsePanel<T> mask, Panel<const T> a, Panel<const T> b, T* out) {
  const auto left = view<const Rows<T>>(a);
  const auto right = view<const Rows<T>>(b);
  for (std::size_t row = 0; row < a.rows; ++row) {
    for (std::size_t at = mask.offsets[row]; at < mask.offsets[row + 1]; ++at)
      out[at] = left.row(index(row)).dot(right.row(mask.ids[at]));
  }
}

template <class T>
constexpr DenseRoutines<T> routines = {&multiply<T>, &multiply_sparse<T>, &sample<T>, &add_small_product<T>};

}  // namespace

const EigenRoutines TRIVET_ROUTINES = {routines<float>, routines<double>};

}  // namespace trivet::detail
