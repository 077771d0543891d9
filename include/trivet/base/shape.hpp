#pragma once

#include "trivet/base/codec.hpp"

namespace trivet::detail {

/// How a type is encoded, in a few characters. Files hold it, so that they are not read as another type.
template <class T>
std::string shape_of() {
  if constexpr (Number<T>) {
    return (std::floating_point<T> ? "f" : std::is_signed_v<T> ? "i" : "u") + std::to_string(8 * sizeof(T));
  } else if constexpr (std::is_enum_v<T>) {
    return shape_of<std::underlying_type_t<T>>();
  } else if constexpr (std::same_as<T, std::string> || std::same_as<T, Key>) {
    return std::same_as<T, Key> ? "mixed" : "text";
  } else if constexpr (is_optional<T>) {
    return shape_of<typename T::value_type>() + "?";
  } else if constexpr (Container<T>) {
    return "[" + shape_of<typename Element<typename T::value_type>::type>() + "]";
  } else if constexpr (Composite<T>) {
    std::string shape;
    const T any{};
    for_each_member(any, [&]<class M>(const M&) { shape += (shape.empty() ? "" : ",") + shape_of<M>(); });
    return "(" + shape + ")";
  } else {
    return "other";
  }
}

}  // namespace trivet::detail
