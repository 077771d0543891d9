#pragma once

#include <string>
#include <string_view>

#include "trivet/io/line_writer.hpp"

namespace trivet {

namespace detail {
/// `text` in quotes, cut short and with control and invalid bytes escaped, so that it is safe on a terminal.
[[nodiscard]] std::string in_quotes(std::string_view text);
}  // namespace detail

/// A key or a value as a message should show it: a number as it is, anything else quoted and safe on a terminal.
template <class T>
[[nodiscard]] std::string shown(const T& value) {
  if constexpr (detail::TextLike<T>) {
    return detail::in_quotes(value);
  } else if constexpr (std::same_as<T, Key>) {
    return detail::in_quotes(value.text());
  } else if constexpr (detail::is_writable<T>()) {
    detail::Buffer<char> fields;
    detail::LineWriter(fields).put(value);
    const std::string text(fields.begin(), fields.end() - (fields.empty() ? 0 : 1));
    return std::is_arithmetic_v<T> ? text : detail::in_quotes(text);
  } else {
    return "(a key with no text form)";
  }
}

}  // namespace trivet
