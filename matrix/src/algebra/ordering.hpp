#pragma once

#include "algebra/tile_pipe.hpp"
#include "formats/ordered_matrix.hpp"

namespace trivet::detail {

/// Gives a matrix to `use` in the driver. That holds all its keys, but on a grid only a few of its rows at a time.
/// `action` is for `explain`.
void deliver_in_order(Planner& planner, const Formula& a, const std::string& action,
                      FunctionRef<void(const OrderedMatrix&)> use);

}  // namespace trivet::detail
