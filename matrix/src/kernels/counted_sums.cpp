#include "trivet/kernels/semiring_kernels.hpp"

namespace trivet::detail {

template const Kernels& kernels_of<PlusTimes<std::pair<double, double>>>();

}  // namespace trivet::detail
