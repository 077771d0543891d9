#pragma once

#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

namespace trivet::detail {

template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

/// A pair, a tuple, a `std::array` or a plain struct: something that is nothing but its members.
template <class T>
concept Composite = TupleLike<T> || (std::is_aggregate_v<T> && std::is_class_v<T>);

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

struct AnyMember {
  template <class T>
  operator T() const&&;
};

template <class T, class... Found>
consteval std::size_t count_members() {
  if constexpr (requires { T{Found{}..., AnyMember{}}; }) {
    return count_members<T, Found..., AnyMember>();
  } else {
    return sizeof...(Found);
  }
}

/// A tuple of references to the members of `value`, in order.
template <class T>
  requires Composite<std::remove_const_t<T>>
auto members(T& value) {
  using Plain = std::remove_const_t<T>;
  if constexpr (TupleLike<Plain>) {
    return std::apply([](auto&... member) { return std::tie(member...); }, value);
  } else {
    constexpr std::size_t count = count_members<Plain>();
    static_assert(count <= 16, "A struct with more than 16 members needs a trivet::Codec, or nested structs");
    // clang-format off
    if constexpr (count == 0) { return std::tuple<>(); }
#define TRIVET_BIND(n, ...) else if constexpr (count == (n)) { auto& [__VA_ARGS__] = value; return std::tie(__VA_ARGS__); }
    TRIVET_BIND(1, a)
    TRIVET_BIND(2, a, b)
    TRIVET_BIND(3, a, b, c)
    TRIVET_BIND(4, a, b, c, d)
    TRIVET_BIND(5, a, b, c, d, e)
    TRIVET_BIND(6, a, b, c, d, e, f)
    TRIVET_BIND(7, a, b, c, d, e, f, g)
    TRIVET_BIND(8, a, b, c, d, e, f, g, h)
    TRIVET_BIND(9, a, b, c, d, e, f, g, h, i)
    TRIVET_BIND(10, a, b, c, d, e, f, g, h, i, j)
    TRIVET_BIND(11, a, b, c, d, e, f, g, h, i, j, k)
    TRIVET_BIND(12, a, b, c, d, e, f, g, h, i, j, k, l)
    TRIVET_BIND(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
    TRIVET_BIND(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
    TRIVET_BIND(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
    TRIVET_BIND(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
#undef TRIVET_BIND
    // clang-format on
  }
}

template <class T, class F>
void for_each_member(T& value, const F& visit) {
  std::apply([&](auto&... member) { (visit(member), ...); }, members(value));
}

}  // namespace trivet::detail
