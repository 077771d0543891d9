#include "trivet/kernels/semiring_kernels.hpp"

namespace trivet::detail {

template const Kernels& kernels_of<MinPlus<double>>();
template const Kernels& kernels_of<MaxPlus<double>>();
template const Kernels& kernels_of<MaxTimes<double>>();
template const Kernels& kernels_of<MaxMin<double>>();
template const Kernels& kernels_of<OrAnd<double>>();

}  // namespace trivet::detail
