#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "trivet/base/shape.hpp"
#include "trivet/io/line_writer.hpp"

namespace trivet::detail {

/// All that compiled code needs of a key type: the ways between its encoding and text.
struct KeyType {
  enum class Kind : std::uint8_t { integer, text, mixed, unit, encoded };
  Kind kind;
  /// As native files give it: `int64`, `uint64`, `text`, `mixed`, `unit`, or `encoded:` and the shape of the type.
  std::string (*name)();
  /// Appends the key that `text` spells; false if it spells none. An `encoded` key is spelled in hex.
  bool (*parse)(std::string_view text, Texts& keys);
  /// The same for the plain spelling of `number`.
  bool (*parse_number)(std::uint32_t number, Texts& keys);
  /// The spelling that `parse` takes.
  std::string (*spell)(std::string_view key);
  /// The key's fields in a text file; null if it has no text form.
  void (*write)(std::string_view key, LineWriter& line);

  /// The head of a compact dictionary whose tails are its keys, as integers; empty if this type has none.
  [[nodiscard]] std::string integer_head() const;
};

template <class K>
concept IntegerKey = std::integral<K> && !std::same_as<K, bool> && !std::same_as<K, char>;

[[nodiscard]] std::string to_hex(std::string_view bytes);
[[nodiscard]] std::optional<std::string> from_hex(std::string_view hex);

template <class K>
struct KeyTypeOf {
  using enum KeyType::Kind;
  static constexpr KeyType::Kind kind = IntegerKey<K>                  ? integer
                                        : std::same_as<K, std::string> ? text
                                        : std::same_as<K, Key>         ? mixed
                                        : std::same_as<K, Unit>        ? unit
                                                                       : encoded;
  static std::string name() {
    if constexpr (kind == integer) return std::is_signed_v<K> ? "int64" : "uint64";
    return kind == encoded ? "encoded:" + shape_of<K>() : kind == mixed ? "mixed" : kind == unit ? "unit" : "text";
  }

  static bool parse(std::string_view spelling, Texts& keys) {
    if constexpr (kind == integer) {
      const std::optional<K> number = plain_integer<K>(spelling);
      if (!number) return false;
      encode_key<K>(*number, keys);
    } else if constexpr (kind == encoded) {
      const std::optional<std::string> bytes = from_hex(spelling);
      if (!bytes) return false;
      encode_key<K>(decode_key<K>(*bytes), keys);
    } else if constexpr (kind == unit) {
      keys.push_back({});
    } else if constexpr (kind == mixed) {
      Encoder out(keys.open(), true);
      Codec<Key>::encode_spelling(out, spelling);
      keys.finish();
    } else {
      encode_key<K>(spelling, keys);
    }
    return true;
  }

  static bool parse_number(std::uint32_t number, Texts& keys) {
    if constexpr (kind == integer || kind == mixed) {
      if (!std::in_range<std::conditional_t<kind == integer, K, std::int64_t>>(number)) return false;
      encode_key<K>(std::int64_t{number}, keys);
      return true;
    } else {
      return parse(std::to_string(number), keys);
    }
  }

  static std::string spell(std::string_view key) {
    if constexpr (kind == integer) {
      return std::to_string(decode_key<K>(key));
    } else if constexpr (kind == mixed) {
      return decode_key<K>(key).text();
    } else {
      return kind == text ? std::string(key) : kind == unit ? "value" : to_hex(key);
    }
  }

  static constexpr auto writer() -> void (*)(std::string_view, LineWriter&) {
    if constexpr (is_writable<K>()) {
      return [](std::string_view key, LineWriter& line) {
        const std::string_view plain = kind == mixed ? Codec<Key>::plain_text(key) : std::string_view();
        plain.empty() ? line.put(decode_key<K>(key)) : line.put_text(plain);
      };
    }
    return nullptr;
  }
};

template <class K>
inline constexpr KeyType key_type = {KeyTypeOf<K>::kind,          &KeyTypeOf<K>::name,  &KeyTypeOf<K>::parse,
                                     &KeyTypeOf<K>::parse_number, &KeyTypeOf<K>::spell, KeyTypeOf<K>::writer()};

}  // namespace trivet::detail
