#pragma once

#include <charconv>
#include <compare>
#include <concepts>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace trivet {

namespace detail {
/// The integer that `text` spells in the one plain way: no plus sign, no leading zero, no `-0`.
template <std::integral T>
std::optional<T> plain_integer(std::string_view text) {
  if (text.size() > 1 && (text[0] == '0' || text.starts_with("-0"))) return std::nullopt;
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}
}  // namespace detail

/// A key that holds any text, unaltered. Text that spells a signed 64-bit integer plainly (`0|-?[1-9][0-9]*`) is kept
/// as that number. Numbers sort numerically and before all other text, which sorts by bytes.
class Key {
 public:
  Key() = default;
  template <std::signed_integral T>
  Key(T number) : value_(std::int64_t{number}) {}
  Key(std::string_view text);
  Key(const char* text) : Key(std::string_view(text)) {}
  Key(const std::string& text) : Key(std::string_view(text)) {}

  [[nodiscard]] bool is_number() const { return value_.index() == 0; }
  /// Requires `is_number()`.
  [[nodiscard]] std::int64_t number() const { return std::get<0>(value_); }
  [[nodiscard]] std::string text() const;

  friend bool operator==(const Key&, const Key&) = default;
  friend std::strong_ordering operator<=>(const Key&, const Key&) = default;
  friend std::ostream& operator<<(std::ostream& out, const Key& key);

 private:
  friend struct std::hash<Key>;
  std::variant<std::int64_t, std::string> value_;
};

/// The only key on the short side of a vector. It takes no field in a file.
struct Unit {
  friend constexpr std::strong_ordering operator<=>(const Unit&, const Unit&) = default;
};

}  // namespace trivet

template <>
struct std::hash<trivet::Key> {
  std::size_t operator()(const trivet::Key& key) const { return std::hash<decltype(key.value_)>{}(key.value_); }
};
