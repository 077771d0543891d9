#pragma once

#include "algebra/tile_pipe.hpp"

namespace trivet::detail {

inline constexpr const char* key_counter = "keys";

/// A vector of ones over the keys on `axis`. Its stage counts them in `key_counter`.
[[nodiscard]] TilePipe lower_keys(const TilePipe& matrix, Axis axis);

}  // namespace trivet::detail
