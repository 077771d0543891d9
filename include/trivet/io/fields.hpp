#pragma once

#include <array>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "trivet/io/line_writer.hpp"

// From fields of text to the members of a record: the way back from `LineWriter`.

namespace trivet::detail {

/// The fields of some records. A field with nothing in it is a null view; any other has slack behind it.
struct FieldBatch {
  static constexpr std::size_t capacity = 256;
  std::span<const std::string_view* const> fields;  ///< each has that field of every record
  std::size_t size;
  char decimal;

  [[nodiscard]] std::span<const std::string_view> operator[](std::size_t field) const { return {fields[field], size}; }
};

/// Thrown for a field that is not what its member needs.
struct BadField {
  std::size_t record, field;
  const char* wanted;
};

/// For a message. `field` counts from 0.
[[nodiscard]] std::string describe_field(std::size_t field, std::string_view text, const char* wanted);

/// Each converts the texts up to the first that is no such number, and returns how many those are.
std::size_t parse_numbers(std::span<const std::string_view> texts, char decimal, std::int64_t* out);
std::size_t parse_numbers(std::span<const std::string_view> texts, char decimal, std::uint64_t* out);
std::size_t parse_numbers(std::span<const std::string_view> texts, char decimal, double* out);
[[nodiscard]] std::optional<bool> parse_bool(std::string_view text);
/// Whether `text` is how some tool writes a missing value: empty, `NA`, `nan`, `null` or `\N`.
[[nodiscard]] bool looks_missing(std::string_view text);

template <class T>
concept TextField = std::same_as<T, std::string> || std::same_as<T, std::string_view> || std::same_as<T, Key>;

template <class T>
using MemberTypes = decltype(members(std::declval<T&>()));

/// How many fields a `T` has.
template <class T>
consteval std::size_t count_fields() {
  static_assert(is_writable<T>() && !is_complex<T>,
                "Only numbers, text, optionals, tuples and plain structs are read from text");
  if constexpr (is_optional<T>) {
    return count_fields<typename T::value_type>();
  } else if constexpr (Composite<T>) {
    return []<class... M>(std::type_identity<std::tuple<M&...>>) {
      return (count_fields<M>() + ... + 0);
    }(std::type_identity<MemberTypes<T>>{});
  } else {
    return 1;
  }
}

/// The first field that is a number.
template <class T>
constexpr std::optional<std::uint32_t> first_number() {
  if constexpr (is_optional<T>) {
    return first_number<typename T::value_type>();
  } else if constexpr (Composite<T>) {
    return []<class... M>(std::type_identity<std::tuple<M&...>>) {
      std::optional<std::uint32_t> found;
      [[maybe_unused]] std::uint32_t before = 0;
      ((found = found || !first_number<M>() ? found : before + *first_number<M>(), before += count_fields<M>()), ...);
      return found;
    }(std::type_identity<MemberTypes<T>>{});
  } else {
    const bool is_number =
        (std::is_arithmetic_v<T> && !std::same_as<T, bool> && !std::same_as<T, char>) || std::is_enum_v<T>;
    return is_number ? std::optional(0U) : std::nullopt;
  }
}

/// Converts one field of some records, from `first` on, and gives each number to `use(i, value)`.
template <class T, class Use>
void parse_numbers(const FieldBatch& batch, std::size_t field, std::size_t first, std::size_t count, const Use& use) {
  using Wide =
      std::conditional_t<std::floating_point<T>, double,
                         std::conditional_t<std::is_unsigned_v<T> && sizeof(T) == 8, std::uint64_t, std::int64_t>>;
  std::array<Wide, FieldBatch::capacity> wide;
  const std::size_t good = parse_numbers(batch[field].subspan(first, count), batch.decimal, wide.data());
  for (std::size_t i = 0; i < good; ++i) {
    const auto value = static_cast<T>(wide[i]);
    const bool overflows = std::floating_point<T>
                               ? value - value != 0 && wide[i] - wide[i] == 0  // NOLINT(misc-redundant-expression)
                               : static_cast<Wide>(value) != wide[i];
    if (overflows) throw BadField{first + i, field, "within the range of its type"};
    use(first + i, value);
  }
  if (good < count) throw BadField{first + good, field, std::floating_point<T> ? "a number" : "a whole number"};
}

/// Fills in `member_at(i)` for `count` records from `first`, from the fields that start at `field`.
template <class T, class MemberAt>
void parse_members(const FieldBatch& batch, std::size_t field, std::size_t first, std::size_t count,
                   const MemberAt& member_at) {
  const auto for_each_text = [&](const auto& use) {
    for (std::size_t i = first; i < first + count; ++i) use(i, batch.fields[field][i]);
  };
  if constexpr (TextField<T>) {
    for_each_text([&](std::size_t i, std::string_view text) { member_at(i) = T(text); });
  } else if constexpr (is_optional<T>) {
    using Inner = typename T::value_type;
    for_each_text([&](std::size_t i, std::string_view text) {
      bool is_absent = count_fields<Inner>() == 1 && !TextField<Inner> && looks_missing(text);
      if (!is_absent) {
        is_absent = true;
        for (std::size_t k = 0; k < count_fields<Inner>(); ++k)
          is_absent &= batch.fields[field + k][i].data() == nullptr;
      }
      member_at(i).reset();
      if (!is_absent)
        parse_members<Inner>(batch, field, i, 1,
                             [&held = member_at(i).emplace()](std::size_t) -> Inner& { return held; });
    });
  } else if constexpr (Composite<T>) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      [[maybe_unused]] const auto parse_one = [&]<std::size_t J>(std::integral_constant<std::size_t, J>) {
        using M = std::remove_reference_t<std::tuple_element_t<J, MemberTypes<T>>>;
        parse_members<M>(batch, field, first, count,
                         [&](std::size_t i) -> M& { return std::get<J>(members(member_at(i))); });
        field += count_fields<M>();
      };
      (parse_one(std::integral_constant<std::size_t, I>{}), ...);
    }(std::make_index_sequence<std::tuple_size_v<MemberTypes<T>>>{});
  } else if constexpr (std::same_as<T, bool>) {
    for_each_text([&](std::size_t i, std::string_view text) {
      const std::optional<bool> truth = parse_bool(text);
      if (!truth) throw BadField{i, field, "true, false, 1 or 0"};
      member_at(i) = *truth;
    });
  } else if constexpr (std::same_as<T, char>) {
    for_each_text([&](std::size_t i, std::string_view text) {
      if (text.size() != 1) throw BadField{i, field, "one character"};
      member_at(i) = text[0];
    });
  } else if constexpr (std::is_enum_v<T>) {
    parse_numbers<std::underlying_type_t<T>>(batch, field, first, count,
                                             [&](std::size_t i, auto value) { member_at(i) = static_cast<T>(value); });
  } else {
    parse_numbers<T>(batch, field, first, count, [&](std::size_t i, T value) { member_at(i) = value; });
  }
}

}  // namespace trivet::detail
