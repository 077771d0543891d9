// Eigen as a peer, on row-major arrays. bench/eigen_peer.py compiles it for this very processor, with OpenMP.

#include <Eigen/Core>
#include <Eigen/SparseCore>

using Dense = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;

extern "C" void square_on_one_thread(int side, const double* a, double* out) {
  Eigen::setNbThreads(1);
  const Eigen::Map<const Dense> factor(a, side, side);
  Eigen::Map<Dense>(out, side, side).noalias() = factor * factor;
}

extern "C" void sparse_times_dense(int rows, int inner, int cols, const int* offsets, const int* ids,
                                   const double* values, const double* x, double* out) {
  const Eigen::Map<const Sparse> a(rows, inner, offsets[rows], offsets, ids, values);
  Eigen::Map<Dense>(out, rows, cols).noalias() = a * Eigen::Map<const Dense>(x, inner, cols);
}
