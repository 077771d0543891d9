#pragma once

#include <array>
#include <bit>
#include <complex>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>

#include "trivet/base/buffer.hpp"
#include "trivet/base/key.hpp"
#include "trivet/base/members.hpp"
#include "trivet/base/texts.hpp"

namespace trivet::detail {

inline constexpr std::size_t longest_number = 40;  ///< the room that writing one needs

/// Each returns the end of what it wrote. Whole numbers below 2^53 are written as integers, and others with the fewest
/// digits that read back exactly.
char* write_number(char* out, double value);
char* write_number(char* out, float value);
char* write_number(char* out, std::int64_t value);
char* write_number(char* out, std::uint64_t value);

/// The same for many numbers, each with a line end.
[[nodiscard]] Texts number_lines(std::span<const double> numbers);
/// And each with a separator.
[[nodiscard]] Texts number_fields(std::span<const std::uint32_t> numbers, char separator);

template <class T>
concept TextLike = std::convertible_to<const T&, std::string_view>;

template <class T>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<std::complex<T>> = true;

/// Whether `LineWriter` has a form for `T`.
template <class T>
consteval bool is_writable() {
  if constexpr (is_optional<T> || is_complex<T>) {
    return is_writable<typename T::value_type>();
  } else if constexpr (Composite<T>) {
    return []<class... M>(std::type_identity<std::tuple<M...>>) {
      return (is_writable<std::remove_cvref_t<M>>() && ...);
    }(std::type_identity<decltype(members(std::declval<const T&>()))>{});
  } else {
    return TextLike<T> || std::same_as<T, Key> || std::is_arithmetic_v<T> || std::is_enum_v<T>;
  }
}

/// A comma for a name that ends in `.csv`, also before `.gz` or `.zst`, and otherwise a tab.
[[nodiscard]] char separator_for(std::string_view path);

/// Appends fields to a buffer, each with the separator behind it.
class LineWriter {
 public:
  explicit LineWriter(Buffer<char>& out, char separator = '\t', bool starts_line = true)
      : out_(out), separator_(separator), starts_line_(starts_line) {}

  /// Quoted as in RFC 4180, but only where it would not read back otherwise. With commas, text that a spreadsheet
  /// would run as a formula gets an apostrophe in front.
  void put_text(std::string_view text) {
    char* out = out_.room(text.size() + 1);
    const auto first = text.empty() ? never : starts[static_cast<unsigned char>(text[0])];
    if (first == never || (first == not_first && starts_line_)) {
      if (!is_bare_ || text.empty()) return put_special_text(text);
    }
    SixteenBytes odd = {};
    if (text.size() <= longest_short_text) {
      odd = odd_among(copy_short(text, out));
    } else {
      for (std::size_t at = 0; at < text.size(); at += sizeof odd) {
        const std::size_t start = std::min(at, text.size() - sizeof odd);
        SixteenBytes bytes;
        std::memcpy(&bytes, text.data() + start, sizeof bytes);
        std::memcpy(out + start, &bytes, sizeof bytes);
        odd |= odd_among(bytes);
      }
    }
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(odd);
    if ((halves[0] | halves[1]) != 0) return put_special_text(text);
    out += text.size();
    *out = separator_;
    out_.end_at(out + 1);
    starts_line_ = false;
  }

  /// For text that is known to need no quotes, such as the number `-3`.
  void put_unquoted(std::string_view text) {
    out_.append(text.data(), text.size());
    end_field();
  }

  /// For a line among others that start with integers, where even `#tag` would be taken for a comment.
  void quote_comment_marks() { quote_marks_ = true; }

  /// For formats that have no quotes. Text with the separator in it, or a line end among tabs, is then an `Error`.
  void never_quote() { is_bare_ = true; }

  /// A field for each number and text in `value`. An empty optional leaves its fields empty.
  template <class T>
  void put(const T& value) {
    static_assert(is_writable<T>(), "Only numbers, text, optionals, tuples and plain structs have a text form");
    if constexpr (TextLike<T>) {
      put_text(value);
    } else if constexpr (std::same_as<T, Key>) {
      value.is_number() ? put(value.number()) : put_text(value.text());
    } else if constexpr (std::same_as<T, char>) {
      put_text({&value, 1});
    } else if constexpr (std::floating_point<T>) {
      put_number(value);
    } else if constexpr (std::integral<T>) {
      put_number(std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{value});
    } else if constexpr (std::is_enum_v<T>) {
      put(static_cast<std::int64_t>(value));
    } else if constexpr (is_complex<T>) {
      put(value.real());
      put(value.imag());
    } else if constexpr (is_optional<T>) {
      value ? put(*value) : put_absent<typename T::value_type>();
    } else {
      for_each_member(value, [&](const auto& member) { put(member); });
    }
  }

  void end_line() {
    starts_line_ ? out_.push_back('\n') : void(out_.end()[-1] = '\n');
    starts_line_ = true;
  }
  /// The same for a line that is to be read back. Throws `Error` if all fields are absent, since it would be blank.
  void end_record() {
    if (has_absent_) refuse_blank_line();
    end_line();
  }

 private:
  // No rule is about most text: it starts with a letter or a digit, as no file's signature does, and has no odd byte.
  enum Start : std::uint8_t { never, not_first, always };
  static const std::array<Start, 256> starts;
  [[nodiscard]] SixteenBytes odd_among(SixteenBytes bytes) const {
    if (is_bare_) return reinterpret_cast<SixteenBytes>(bytes < ' ');
    const auto separators =
        (bytes == ',') | (bytes == ';') | (bytes == '|') | (bytes == static_cast<unsigned char>(separator_));
    return reinterpret_cast<SixteenBytes>(separators | (bytes <= '"') | (bytes == '=') | (bytes == '\\'));
  }
  void put_special_text(std::string_view text);
  void refuse_blank_line();

  template <class T>
  void put_absent() {
    if constexpr (is_optional<T>) {
      put_absent<typename T::value_type>();
    } else if constexpr (Composite<T>) {
      [this]<class... M>(std::type_identity<std::tuple<M&...>>) {
        (put_absent<M>(), ...);
      }(std::type_identity<decltype(members(std::declval<T&>()))>{});
    } else {
      for (int part = 0; part < (is_complex<T> ? 2 : 1); ++part) end_field();
      has_absent_ = true;
    }
  }
  template <class T>
  static bool is_digit(T value) {
    if constexpr (std::integral<T>) return static_cast<std::uint64_t>(value) < 10;
    return false;
  }
  template <class T>
  void put_number(T value) {
    char* end = out_.room(longest_number + 1);
    if (is_digit(value)) {
      *end++ = static_cast<char>('0' + value);
    } else {
      end = write_number(end, value);
    }
    *end = separator_;
    out_.end_at(end + 1);
    starts_line_ = false;
  }
  void end_field() {
    out_.push_back(separator_);
    starts_line_ = false;
  }

  Buffer<char>& out_;
  char separator_;
  bool starts_line_;
  bool quote_marks_ = false;
  bool is_bare_ = false;
  bool has_absent_ = false;
};

/// Inside Trivet, fields that are known only as text are *cells*: one text in which each has this byte behind it.
inline constexpr char cell_end = '\0';

template <class T>
void put_cells(Buffer<char>& out, const T& value) {
  LineWriter cells(out, cell_end);
  cells.never_quote();
  cells.put(value);
}
template <class T>
void push_cells(Texts& texts, const T& value) {
  put_cells(texts.open(), value);
  texts.finish();
}

}  // namespace trivet::detail
