#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>

#include "trivet/base/codec.hpp"
#include "trivet/io/line_writer.hpp"
#include "trivet/kernels/tabulate.hpp"

namespace trivet::detail {

struct ValueType;

/// A shared, immutable array of one value type. Code that only moves values around is compiled once, on this.
struct Values {
  const ValueType* type = nullptr;
  std::shared_ptr<const void> data = {};
  std::size_t count = 0;
  bool lack_nought = false;  ///< whether they are known to be doubles, none of which is 0

  template <class V>
  [[nodiscard]] const V* as() const {
    return static_cast<const V*>(data.get());
  }
};

/// Eight bytes of any plain value, or a number as a file gives it: a `double` or an `int64_t`.
struct [[gnu::may_alias]] Word {
  std::uint64_t bits;
};

/// Numbers as a file gives them. Real ones have no imaginary words.
struct Words {
  Buffer<Word> real, imaginary;
};

/// What only numbers can do.
struct NumberType {
  bool floating;
  bool is_signed;
  bool is_narrow;  ///< whether it, or each of its parts, has fewer bits than a `Word`
  bool is_complex;
  std::int64_t lowest, highest;  ///< of an integer type, as far as a `Word` goes
  /// From doubles if `floating`, and otherwise from integers within range.
  Values (*from_words)(Words words);
  Words (*to_words)(const Values& values);
  /// Unsigned integers that ascend as the values descend. Complex numbers go by their real parts.
  Buffer<std::uint64_t> (*best_first)(const Values& values);

  [[nodiscard]] Word one() const { return {floating ? std::bit_cast<std::uint64_t>(1.0) : 1}; }
};

struct ValueType {
  std::size_t size;
  bool is_word;  ///< plain, and of exactly eight bytes
  Values (*gather)(const Values& values, std::span<const std::uint64_t> positions);
  Values (*concatenate)(std::span<const Values> parts);
  /// Of a row-major array with rows of `width` values.
  Values (*transpose)(const Values& values, std::size_t width);
  void (*encode)(Encoder& out, const Values& values);
  Values (*decode)(Decoder& in);
  std::size_t (*heap_bytes)(const Values& values);
  /// The fields of each value in a range, with a line end; null if the type has no text form.
  Texts (*format)(const Values& values, std::size_t begin, std::size_t end, char separator);
  const NumberType* number;  ///< null unless the values are numbers
};

template <class V>
const ValueType& value_type();

template <class V>
Values erase(const Array<V>& values) {
  return {&value_type<V>(), values.shared(), values.size()};
}
template <class V>
Values erase(Buffer<V> values) {
  return erase(Array<V>(std::move(values)));
}

[[nodiscard]] bool has_nought(std::span<const double> values);

/// New values, of which each run is inspected while it is in the cache. Dropping zeros then seldom needs another pass.
template <class V>
struct Inspected : Buffer<V> {
  explicit Inspected(std::size_t size) : Buffer<V>(size) {}

  /// Several threads may call it at once.
  void inspect(std::size_t begin, std::size_t end) {
    if constexpr (std::same_as<V, double>) {
      if (has_nought({this->data() + begin, end - begin})) std::atomic_ref<bool>{lack_nought}.store(false);
    }
  }
  bool lack_nought = std::same_as<V, double>;
};

template <class V>
Values erase(Inspected<V> values) {
  const Array<V> all(std::move(static_cast<Buffer<V>&>(values)));
  return {&value_type<V>(), all.shared(), all.size(), values.lack_nought};
}

template <class V>
Values single(const V& value) {
  return erase(Buffer<V>(1, value));
}

/// Code that moves entries carries each value along if it is a word, and otherwise its position in `source`.
[[nodiscard]] inline Values from_cargo(const Values& source, Buffer<std::uint64_t> cargo) {
  if (!source.type->is_word) return source.type->gather(source, cargo);
  const Array<std::uint64_t> words(std::move(cargo));
  return {source.type, words.shared(), words.size()};
}

template <class V>
struct ValueTypeOf {
  static Values gather(const Values& values, std::span<const std::uint64_t> positions) {
    return erase(tabulate<V>(positions.size(),
                             [from = values.as<V>(), positions](std::size_t i) { return from[positions[i]]; }));
  }

  static Values concatenate(std::span<const Values> parts) {
    return erase(
        joined<V>(parts.size(), [parts](std::size_t i) { return std::span(parts[i].as<V>(), parts[i].count); }));
  }

  static Values transpose(const Values& values, std::size_t width) {
    constexpr std::size_t side = 64;  // a square of this size stays in the cache
    const std::size_t height = values.count / width;
    const std::size_t squares_across = divide_up(width, side);
    Buffer<V> turned(values.count);
    const auto turn = [&, from = values.as<V>(), to = turned.data()](std::size_t begin, std::size_t end) {
      for (std::size_t square = begin; square < end; ++square) {
        const std::size_t top = square / squares_across * side;
        const std::size_t left = square % squares_across * side;
        for (std::size_t col = left; col < std::min(width, left + side); ++col) {
          for (std::size_t row = top; row < std::min(height, top + side); ++row)
            to[col * height + row] = from[row * width + col];
        }
      }
    };
    parallel_ranges(divide_up(height, side) * squares_across, turn, light_grain / side / side);
    return erase(std::move(turned));
  }

  static void encode(Encoder& out, const Values& values) { put_array(out, values.as<V>(), values.count); }
  static Values decode(Decoder& in) { return erase(get_array<V>(in)); }

  static std::size_t heap_bytes(const Values& values) {
    std::size_t total = 0;
    for (const V& value : std::span(values.as<V>(), values.count)) total += owned_bytes(value);
    return total;
  }

  static Texts format(const Values& values, std::size_t begin, std::size_t end, char separator) {
    if constexpr (std::same_as<V, double>) return number_lines({values.as<V>() + begin, end - begin});
    Texts out;
    for (std::size_t i = begin; i < end; ++i) {
      LineWriter line(out.open(), separator, false);
      line.put(values.as<V>()[i]);
      line.end_line();
      out.finish();
    }
    return out;
  }
};

/// The values that files hold.
template <class V>
concept FileNumber = Number<V> || std::same_as<V, std::complex<float>> || std::same_as<V, std::complex<double>>;

template <FileNumber V>
struct NumberTypeOf {
  static auto real(const V& value) {
    if constexpr (is_complex<V>) {
      return value.real();
    } else {
      return value;
    }
  }
  using Part = decltype(real(V{}));
  using Wide = std::conditional_t<std::floating_point<Part>, double, std::int64_t>;

  static Values from_words(Words words) {
    if constexpr (std::same_as<V, Wide>) {
      const Array<Word> shared(std::move(words.real));
      return {&value_type<V>(), shared.shared(), shared.size()};
    }
    return erase(tabulate<V>(words.real.size(), [&](std::size_t i) {
      const auto part = [i](const Buffer<Word>& some) {
        return some.empty() ? Part{} : static_cast<Part>(std::bit_cast<Wide>(some[i].bits));
      };
      if constexpr (is_complex<V>) {
        return V(part(words.real), part(words.imaginary));
      } else {
        return part(words.real);
      }
    }));
  }

  static Words to_words(const Values& values) {
    const auto words = [&](const auto& part) {
      return tabulate<Word>(values.count, [&](std::size_t i) {
        return Word{std::bit_cast<std::uint64_t>(static_cast<Wide>(part(values.as<V>()[i])))};
      });
    };
    if constexpr (is_complex<V>) return {words(real), words([](const V& value) { return value.imag(); })};
    return {words(real), {}};
  }

  static Buffer<std::uint64_t> best_first(const Values& values) {
    return tabulate<std::uint64_t>(values.count, [from = values.as<V>()](std::size_t i) {
      return ~std::uint64_t{ordered_bits(real(from[i]) == Part{} ? Part{} : real(from[i]))};  // -0 ties with 0
    });
  }

  using Limits = std::numeric_limits<std::conditional_t<std::integral<V>, V, std::int64_t>>;
  static constexpr NumberType type = {
      std::floating_point<Part>,
      std::is_signed_v<Part>,
      sizeof(Part) < sizeof(Word),
      is_complex<V>,
      Limits::lowest(),
      static_cast<std::int64_t>(std::min<std::uint64_t>(Limits::max(), std::numeric_limits<std::int64_t>::max())),
      &from_words,
      &to_words,
      &best_first};
};

template <class V>
const ValueType& value_type() {
  using Of = ValueTypeOf<V>;
  static constexpr ValueType type = [] {
    constexpr bool is_word = std::is_trivially_copyable_v<V> && sizeof(V) == sizeof(Word);
    ValueType result{sizeof(V),   is_word,     &Of::gather,     &Of::concatenate, &Of::transpose,
                     &Of::encode, &Of::decode, &Of::heap_bytes, nullptr,          nullptr};
    if constexpr (is_writable<V>() && !std::same_as<V, long double>) result.format = &Of::format;
    if constexpr (FileNumber<V>) result.number = &NumberTypeOf<V>::type;
    return result;
  }();
  return type;
}

extern template const ValueType& value_type<double>();

}  // namespace trivet::detail
