#include "trivet/kernels/semiring_kernels.hpp"

namespace trivet::detail {

template const ValueType& value_type<double>();
template const Kernels& kernels_of<PlusTimes<double>>();
template const Kernels& kernels_of<PlusTimes<std::int64_t>>();

}  // namespace trivet::detail
