#pragma once

#include <bit>
#include <complex>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "trivet/base/buffer.hpp"
#include "trivet/base/key.hpp"
#include "trivet/base/members.hpp"
#include "trivet/base/shelf.hpp"
#include "trivet/base/texts.hpp"

// One encoding serves keys, spill files and shuffles. It preserves order: comparing two encodings as bytes compares the
// values, member by member. So all code that hashes, sorts or merges keys works on bytes, and is compiled once.

namespace trivet {

/// How a `T` becomes bytes and comes back. Numbers, enums, strings, optionals, standard containers, tuples and plain
/// structs of those need nothing. For any other class, specialize it with
///
///     static void encode(trivet::Encoder& out, const T& value);  // out.put(...) for each part
///     static T decode(trivet::Decoder& in);                      // in.get<Part>() in the same order
template <class T>
struct Codec;

class Encoder {
 public:
  /// In a key, -0 is written as 0 and every NaN alike, so that equal keys have equal bytes.
  explicit Encoder(detail::Buffer<char>& out, bool is_key = false, detail::Shelf* shelf = nullptr)
      : out_(&out), is_key_(is_key), shelf_(shelf) {}

  [[nodiscard]] bool is_key() const { return is_key_; }
  /// Null unless a block is being spilled.
  [[nodiscard]] detail::Shelf* shelf() const { return shelf_; }
  /// So many bytes, which are yet to be written.
  char* extend(std::size_t size) { return out_->extend(size); }

  template <class T>
  void put(const T& value) {
    Codec<T>::encode(*this, value);
  }
  void put_bytes(const void* data, std::size_t size) { out_->append(static_cast<const char*>(data), size); }
  /// No encoding starts with another, so inverting the bytes reverses the order.
  template <class T>
  void put_inverted(const T& value) {
    const std::size_t start = out_->size();
    put(value);
    for (std::size_t i = start; i < out_->size(); ++i) (*out_)[i] = static_cast<char>(~(*out_)[i]);
  }
  /// Text with a terminator, so that a prefix sorts first whatever follows it.
  void put_text(std::string_view text);

 private:
  detail::Buffer<char>* out_;
  bool is_key_;
  detail::Shelf* shelf_;
};

class Decoder {
 public:
  explicit Decoder(std::string_view bytes, const detail::Shelf* shelf = nullptr) : rest_(bytes), shelf_(shelf) {}

  [[nodiscard]] const detail::Shelf* shelf() const { return shelf_; }

  template <class T>
  T get() {
    return Codec<T>::decode(*this);
  }
  /// Throws `Error` if fewer bytes are left.
  std::string_view get_bytes(std::size_t size) {
    if (size > rest_.size()) fail();
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }
  std::string get_text();
  [[nodiscard]] bool done() const { return rest_.empty(); }

 private:
  [[noreturn]] static void fail();
  std::string_view rest_;
  const detail::Shelf* shelf_;
};

namespace detail {

template <std::unsigned_integral T>
constexpr T big_endian(T value) {
  static_assert(std::endian::native == std::endian::little);
  return std::byteswap(value);
}

template <class T>
concept Number = std::integral<T> || std::same_as<T, float> || std::same_as<T, double>;

template <std::size_t Size>
using Unsigned = std::tuple_element_t<std::bit_width(Size) - 1,
                                      std::tuple<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>>;

template <Number T>
inline constexpr auto sign_bit =
    static_cast<Unsigned<sizeof(T)>>(std::uint64_t{std::is_signed_v<T>} << (8 * sizeof(T) - 1));

/// An unsigned integer that sorts as `value` does.
template <Number T>
constexpr auto ordered_bits(T value) {
  using Bits = Unsigned<sizeof(T)>;
  const auto bits = std::bit_cast<Bits>(value);
  return static_cast<Bits>(std::floating_point<T> && (bits & sign_bit<T>) != 0 ? ~bits : bits ^ sign_bit<T>);
}

/// The same for a key, where -0 is 0, and every NaN is the one that sorts last.
template <Number T>
constexpr auto key_bits(T value) {
  if constexpr (std::floating_point<T>)
    value = __builtin_isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value + T{};
  return ordered_bits(value);
}

template <class T>
concept View = std::is_pointer_v<T> || std::ranges::borrowed_range<T>;

template <class T>
concept Container = !View<T> && !TupleLike<T> && std::ranges::sized_range<T> &&
                    requires(T& all, typename T::value_type one) { all.insert(all.end(), one); };

template <class T>
std::string encoded(const T& value, bool is_key = false) {
  Buffer<char> bytes;
  Encoder(bytes, is_key).put(value);
  return {bytes.begin(), bytes.end()};
}

/// What a container holds, without the `const` on the keys of a map.
template <class T>
struct Element {
  using type = T;
};
template <class K, class V>
struct Element<std::pair<const K, V>> {
  using type = std::pair<K, V>;
};

}  // namespace detail

template <class T>
struct Codec {
  static_assert(!detail::View<T>,
                "A record or key cannot hold a pointer or a view, which would dangle: use std::string or std::vector");
  static_assert(detail::View<T> || detail::Composite<T>, "Trivet cannot encode this type: specialize trivet::Codec");

  static void encode(Encoder& out, const T& value) {
    detail::for_each_member(value, [&](const auto& member) { out.put(member); });
  }
  static T decode(Decoder& in) {
    T value{};
    detail::for_each_member(value, [&]<class M>(M& member) { member = in.get<M>(); });
    return value;
  }
};

template <detail::Number T>
struct Codec<T> {
  using Bits = detail::Unsigned<sizeof(T)>;
  static void encode(Encoder& out, T value) {
    const Bits bits = detail::big_endian(out.is_key() ? detail::key_bits(value) : detail::ordered_bits(value));
    out.put_bytes(&bits, sizeof bits);
  }
  static T decode(Decoder& in) {
    Bits bits{};
    std::memcpy(&bits, in.get_bytes(sizeof bits).data(), sizeof bits);
    bits = detail::big_endian(bits);
    constexpr Bits sign = detail::sign_bit<T>;
    return std::bit_cast<T>(static_cast<Bits>(std::floating_point<T> && (bits & sign) == 0 ? ~bits : bits ^ sign));
  }
};

template <class T>
  requires std::is_enum_v<T>
struct Codec<T> {
  static void encode(Encoder& out, T value) { out.put(std::to_underlying(value)); }
  static T decode(Decoder& in) { return static_cast<T>(in.get<std::underlying_type_t<T>>()); }
};

template <class T>
struct Codec<std::optional<T>> {
  static void encode(Encoder& out, const std::optional<T>& value) {
    out.put(value.has_value());
    if (value) out.put(*value);
  }
  static std::optional<T> decode(Decoder& in) {
    if (!in.get<bool>()) return std::nullopt;
    return std::optional<T>(std::in_place, in.get<T>());
  }
};

template <class... T>
struct Codec<std::variant<T...>> {
  static void encode(Encoder& out, const std::variant<T...>& value) {
    out.put(static_cast<std::uint8_t>(value.index()));
    std::visit([&](const auto& held) { out.put(held); }, value);
  }
  template <std::size_t I = 0>
  static std::variant<T...> decode_as(std::size_t index, Decoder& in) {
    if constexpr (I + 1 < sizeof...(T)) {
      if (index != I) return decode_as<I + 1>(index, in);
    }
    return std::variant<T...>(std::in_place_index<I>, in.get<std::tuple_element_t<I, std::tuple<T...>>>());
  }
  static std::variant<T...> decode(Decoder& in) { return decode_as(in.get<std::uint8_t>(), in); }
};

/// A sort key, or a member of one, that sorts the other way.
template <class T>
struct Descending {
  T value;
};

template <class T>
struct Codec<Descending<T>> {
  static void encode(Encoder& out, const Descending<T>& key) { out.put_inverted(key.value); }
};

template <detail::Container T>
struct Codec<T> {
  using Element = typename detail::Element<typename T::value_type>::type;
  static void encode(Encoder& out, const T& all) {
    if constexpr (requires { typename T::hasher; }) {  // equal sets must have equal bytes
      std::vector<std::string> parts;
      parts.reserve(all.size());
      for (const auto& one : all) parts.push_back(detail::encoded<Element>(one, out.is_key()));
      std::ranges::sort(parts);
      for (const std::string& part : parts) {
        out.put(true);
        out.put_bytes(part.data(), part.size());
      }
    } else {
      for (const auto& one : all) {
        out.put(true);
        out.put<Element>(one);
      }
    }
    out.put(false);
  }
  static T decode(Decoder& in) {
    T all;
    while (in.get<bool>()) all.insert(all.end(), in.get<Element>());
    return all;
  }
};

template <>
struct Codec<std::string> {
  static void encode(Encoder& out, std::string_view text) { out.put_text(text); }
  static std::string decode(Decoder& in) { return in.get_text(); }
};

template <>
struct Codec<Key> {
  static void encode(Encoder& out, const Key& key) {
    out.put(!key.is_number());
    key.is_number() ? out.put(key.number()) : out.put(key.text());
  }
  static Key decode(Decoder& in) { return in.get<bool>() ? Key(in.get_text()) : Key(in.get<std::int64_t>()); }

  // These two spare a key's text the way through a `Key`.
  static void encode_spelling(Encoder& out, std::string_view text) {
    const std::optional<std::int64_t> number = detail::plain_integer<std::int64_t>(text);
    out.put(!number);
    number ? out.put(*number) : out.put_text(text);
  }
  /// Empty for a number, and for text with a NUL in it.
  static std::string_view plain_text(std::string_view bytes) {
    return bytes[0] != 0 && bytes.find('\0') == bytes.size() - 2 ? bytes.substr(1, bytes.size() - 3)
                                                                 : std::string_view();
  }
};

template <class T>
struct Codec<std::complex<T>> {
  static void encode(Encoder& out, const std::complex<T>& value) { out.put(std::pair(value.real(), value.imag())); }
  static std::complex<T> decode(Decoder& in) { return {in.get<T>(), in.get<T>()}; }
};

namespace detail {

/// Appends the bytes by which `key` is hashed and sorted. A string that stands alone is its own encoding.
template <class K, class Given>
void encode_key(const Given& key, Texts& keys) {
  if constexpr (std::same_as<K, std::string>) {
    keys.push_back(key);
  } else {
    Encoder(keys.open(), true).put<K>(static_cast<std::conditional_t<std::same_as<K, Given>, const K&, K>>(key));
    keys.finish();
  }
}

template <class K>
auto decode_key(std::string_view bytes) {
  if constexpr (std::same_as<K, std::string>) {
    return bytes;
  } else {
    return Decoder(bytes).get<K>();
  }
}

/// The bytes of `count` numbers, for which the reader makes room. While a block spills, they may go to its shelf.
void put_raw(Encoder& out, std::size_t count, std::string_view bytes);
void get_raw(Decoder& in, FunctionRef<std::span<char>(std::size_t count)> room);

/// Many values at once, in no useful order: numbers are copied as they are.
template <class T>
void put_array(Encoder& out, const T* values, std::size_t count) {
  if constexpr (std::is_arithmetic_v<T>) {
    put_raw(out, count, {reinterpret_cast<const char*>(values), count * sizeof(T)});
  } else {
    out.put(count);
    for (std::size_t i = 0; i < count; ++i) out.put(values[i]);
  }
}

template <class T>
Buffer<T> get_array(Decoder& in) {
  Buffer<T> values;
  if constexpr (std::is_arithmetic_v<T>) {
    get_raw(in, [&](std::size_t count) {
      values.reserve(count + 1);
      return std::span(reinterpret_cast<char*>(values.extend(count)), count * sizeof(T));
    });
  } else {
    const auto count = in.get<std::size_t>();
    values.reserve(count + 1);
    for (std::size_t i = 0; i < count; ++i) values.push_back(in.get<T>());
  }
  return values;
}

/// Numbers that ascend, as their steps, in as few bytes as the longest takes.
void put_ascending(Encoder& out, std::span<const std::uint64_t> numbers);
Buffer<std::uint64_t> get_ascending(Decoder& in);

void put_texts(Encoder& out, const Texts& texts);
Texts get_texts(Decoder& in);

/// Roughly the memory that `value` owns beyond its own size.
template <class T>
std::size_t owned_bytes(const T& value) {
  std::size_t total = 0;
  if constexpr (std::is_trivially_copyable_v<T>) {
    return 0;
  } else if constexpr (is_optional<T>) {
    total = value ? owned_bytes(*value) : 0;
  } else if constexpr (std::same_as<T, Key>) {
    total = value.is_number() ? 0 : value.text().size();
  } else if constexpr (requires { std::variant_size<T>::value; }) {
    total = std::visit([](const auto& held) { return owned_bytes(held); }, value);
  } else if constexpr (Container<T>) {
    constexpr std::size_t node_bytes = std::ranges::random_access_range<T> ? 0 : 5 * sizeof(void*);
    total = std::ranges::size(value) * (sizeof(typename T::value_type) + node_bytes);
    if constexpr (!std::is_trivially_copyable_v<typename T::value_type>) {
      for (const auto& one : value) total += owned_bytes(one);
    }
  } else if constexpr (Composite<T>) {
    for_each_member(value, [&](const auto& member) { total += owned_bytes(member); });
  } else {
    total = encoded(value).size();
  }
  return total;
}

}  // namespace detail
}  // namespace trivet
