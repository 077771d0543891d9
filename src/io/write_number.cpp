// Dragonbox finds the shortest digits. Laying them out is done here, eight at a time, since it otherwise takes most of
// the time of writing a matrix. Like Python, it uses an exponent below 1e-4 and from 1e16.

#include <dragonbox/dragonbox.h>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "trivet/base/cpu.hpp"
#include "trivet/io/line_writer.hpp"

namespace trivet::detail {
namespace {

constexpr std::uint64_t ascii_zeros = 0x3030303030303030;

constexpr auto powers_of_ten = [] {
  std::array<std::uint64_t, 18> powers = {1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

/// The eight digits of a number below 10^8, one in each byte, the first in the lowest.
std::uint64_t eight_digits(std::uint64_t number) {
  const std::uint64_t fours = number / 10000 | number % 10000 << 32;
  const std::uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
  const std::uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000f;
  return tens | (pairs - 10 * tens) << 8;
}

/// Without a branch, which would be a coin toss.
int trailing_zeros(std::uint64_t digits) { return std::countl_zero(digits | 1) / 8 + static_cast<int>(digits == 0); }

void store(char* out, std::uint64_t digits) {
  digits |= ascii_zeros;
  std::memcpy(out, &digits, sizeof digits);
}

constexpr auto four_digits = [] {
  std::array<std::uint32_t, 10000> all{};
  for (std::uint32_t n = 0; n < all.size(); ++n)
    all[n] = n / 1000 | n / 100 % 10 << 8 | n / 10 % 10 << 16 | n % 10 << 24;
  return all;
}();

/// The length comes from the bits and not from the digits, so that the next number need not wait for those.
[[gnu::always_inline]] inline char* write_whole(char* out, std::uint64_t value) {
  if (value >= powers_of_ten[16]) return std::to_chars(out, out + longest_number - 1, value).ptr;
  const auto eight = [](std::uint32_t number) {
    return four_digits[number / 10000] | std::uint64_t{four_digits[number % 10000]} << 32;
  };
  const auto least = static_cast<std::size_t>(std::bit_width(value | 1)) * 1233 >> 12;
  const std::size_t length = least + ((value | 1) >= powers_of_ten[least] ? 1 : 0);
  if (value < powers_of_ten[8]) {
    store(out, eight(static_cast<std::uint32_t>(value)) >> 8 * (8 - length));
  } else {
    store(out, eight(static_cast<std::uint32_t>(value / powers_of_ten[8])) >> 8 * (16 - length));
    store(out + length - 8, eight(static_cast<std::uint32_t>(value % powers_of_ten[8])));
  }
  return out + length;
}

/// `significand * 10^exponent`, with at most 17 digits.
struct Decimal {
  std::uint64_t significand;
  int exponent;
};

/// `first . upper lower * 10^exponent`
struct Digits {
  std::uint64_t upper, lower;
  int exponent;
  int rest;  ///< how many after the first count
  char first;
};

template <class T>
bool is_whole(T value) {
  return std::abs(value) < T{0x1p53} && static_cast<T>(static_cast<std::int64_t>(value)) == value;
}

/// Of the magnitude; anything, for a number that is not finite.
template <class T>
Decimal decimal_of(T value) {
  if (is_whole(value)) return {static_cast<std::uint64_t>(std::abs(static_cast<std::int64_t>(value))), 0};
  if (!std::isfinite(value)) return {0, 0};
  namespace policy = jkj::dragonbox::policy;
  const auto shortest = jkj::dragonbox::to_decimal(value, policy::sign::ignore, policy::trailing_zero::ignore);
  return {shortest.significand, shortest.exponent};
}

Digits digits_of(Decimal decimal) {
  int length = std::bit_width(decimal.significand | 1) * 1233 >> 12;  // its logarithm, or one more
  length += (decimal.significand | 1) >= powers_of_ten[length] ? 1 : 0;
  const std::uint64_t padded = decimal.significand * powers_of_ten[17 - length];
  const std::uint64_t first = padded / powers_of_ten[16];
  const std::uint64_t nine = padded / powers_of_ten[8];
  const std::uint64_t upper = eight_digits(nine - first * powers_of_ten[8]);
  const std::uint64_t lower = eight_digits(padded - nine * powers_of_ten[8]);
  const int rest = 16 - trailing_zeros(lower) - (trailing_zeros(upper) & -static_cast<int>(lower == 0));
  return {upper, lower, decimal.exponent + length - 1, rest, static_cast<char>('0' + first)};
}

char* lay_out(char* out, double value, const Digits& number) {
  *out = '-';
  out += value < 0 ? 1 : 0;
  if (!std::isfinite(value)) return std::copy_n(std::isnan(value) ? "nan" : "inf", 3, out);
  const auto [upper, lower, exponent, rest, first] = number;
  const auto write_rest = [&](char* at) {
    store(at, upper);
    store(at + 8, lower);
    return at + rest;
  };

  if (exponent >= 0 && exponent < 16) {
    *out = first;
    write_rest(out + 1);
    if (rest <= exponent) return out + exponent + 1;
    const __uint128_t fraction = (__uint128_t{lower} << 64 | upper) >> 8 * exponent;
    out[exponent + 1] = '.';
    store(out + exponent + 2, static_cast<std::uint64_t>(fraction));
    store(out + exponent + 10, static_cast<std::uint64_t>(fraction >> 64));
    return out + rest + 2;
  }
  if (exponent < 0 && exponent >= -4) {
    store(out, 0);
    out[1] = '.';
    out[1 - exponent] = first;
    return write_rest(out + 2 - exponent);
  }
  out[0] = first;
  out[1] = '.';
  out = rest == 0 ? out + 1 : write_rest(out + 2);
  *out++ = 'e';
  *out++ = exponent < 0 ? '-' : '+';
  const int digits = std::abs(exponent) < 100 ? 2 : 3;
  store(out, eight_digits(static_cast<std::uint64_t>(std::abs(exponent))) >> (64 - 8 * digits));
  return out + digits;
}

template <class T>
char* write_float(char* out, T value) {
  return is_whole(value) ? write_number(out, static_cast<std::int64_t>(value))
                         : lay_out(out, value, digits_of(decimal_of(value)));
}

/// Numbers as people type them, with at most eight digits and four places, are found by scaling: a decimal of up to 15
/// digits that reads back as the number is its shortest form. Returns whether all are such.
bool scale_short(std::span<const double> numbers, std::int32_t* scaled) {
  int others = 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const double size = std::abs(numbers[i]);
    scaled[i] = static_cast<std::int32_t>((size < 9999 ? size : 0) * 1e4 + 0x1p52 - 0x1p52);
    others += scaled[i] / 1e4 == size ? 0 : 1;
  }
  return others == 0;
}

char* lay_out_short(char* out, double value, std::int32_t scaled) {
  *out = '-';
  out += value < 0 ? 1 : 0;
  const std::uint64_t digits = eight_digits(static_cast<std::uint64_t>(scaled));
  const int leading_zeros = std::countr_zero(digits | 1 << 24) / 8;
  const int places = 4 - std::countl_zero(digits | std::uint64_t{1} << 31) / 8;
  store(out, digits >> 8 * leading_zeros);
  out += 4 - leading_zeros;
  *out = '.';
  store(out + 1, digits >> 32);
  return out + places + (places > 0 ? 1 : 0);
}

}  // namespace

char* write_number(char* out, double value) { return write_float(out, value); }
char* write_number(char* out, float value) { return write_float(out, value); }

char* write_number(char* out, std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  *out = '-';
  return write_whole(out + (value < 0 ? 1 : 0), value < 0 ? -bits : bits);
}

char* write_number(char* out, std::uint64_t value) { return write_whole(out, value); }

Texts number_fields(std::span<const std::uint32_t> numbers, char separator) {
  constexpr std::size_t longest_field = std::numeric_limits<std::uint32_t>::digits10 + 2;
  Buffer<char> text(numbers.size() * longest_field);
  Buffer<std::uint64_t> ends(numbers.size());
  text.end_at(vectorized([=, start = text.data(), field_ends = ends.data()] {
    char* out = start;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      out = write_whole(out, numbers[i]);
      *out++ = separator;
      field_ends[i] = static_cast<std::uint64_t>(out - start);
    }
    return out;
  }));
  return {std::move(text), std::move(ends)};
}

// Each step of a number is one long chain of dependent instructions. Taking many through each step overlaps the chains.
Texts number_lines(std::span<const double> numbers) {
  static constexpr std::size_t batch = 64;
  Buffer<char> text(numbers.size() * longest_number);
  Buffer<std::uint64_t> ends(numbers.size());
  text.resize(vectorized([numbers, start = text.data(), line_ends = ends.data()] {
    char* out = start;
    std::array<Decimal, batch> decimals;
    std::array<Digits, batch> digits;
    std::array<std::int32_t, batch> scaled;
    for (std::size_t first = 0; first < numbers.size(); first += batch) {
      const std::span some = numbers.subspan(first, std::min(batch, numbers.size() - first));
      if (first > 0 && std::memcmp(some.data() - 1, some.data(), some.size_bytes()) == 0) {  // ties in a ranking
        std::array<char, 32> line;
        const std::size_t length = line_ends[first - 1] - line_ends[first - 2];
        std::memcpy(line.data(), out - length, line.size());
        for (std::size_t i = 0; i < some.size(); ++i) {
          std::memcpy(out, line.data(), line.size());
          line_ends[first + i] = static_cast<std::uint64_t>((out += length) - start);
        }
        continue;
      }
      const bool whole = std::ranges::all_of(some, [](double value) { return is_whole(value); });
      const bool is_long = !whole && !scale_short(some, scaled.data());
      for (std::size_t i = 0; is_long && i < some.size(); ++i) decimals[i] = decimal_of(some[i]);
      for (std::size_t i = 0; is_long && i < some.size(); ++i) digits[i] = digits_of(decimals[i]);
      for (std::size_t i = 0; i < some.size(); ++i) {
        out = whole     ? write_number(out, static_cast<std::int64_t>(some[i]))
              : is_long ? lay_out(out, some[i], digits[i])
                        : lay_out_short(out, some[i], scaled[i]);
        *out++ = '\n';
        line_ends[first + i] = static_cast<std::uint64_t>(out - start);
      }
    }
    return static_cast<std::size_t>(out - start);
  }));
  return {std::move(text), std::move(ends)};
}

}  // namespace trivet::detail
