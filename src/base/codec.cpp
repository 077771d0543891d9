#include "trivet/base/codec.hpp"

#include "trivet/base/cpu.hpp"
#include "trivet/base/error.hpp"

namespace trivet {

// A NUL inside the text is followed by 1, and the closing NUL by 0.
void Encoder::put_text(std::string_view text) {
  if (text.size() - 1 < detail::longest_short_text) {
    char* const out = out_->room(text.size() + 4);
    const auto nuls = std::bit_cast<std::array<std::uint64_t, 2>>(detail::copy_short(text, out) == 0);
    out[text.size()] = out[text.size() + 1] = 0;
    if ((nuls[0] | nuls[1]) == 0) return out_->end_at(out + text.size() + 2);
  }
  for (std::size_t nul = 0; (nul = text.find('\0')) != std::string_view::npos; text.remove_prefix(nul + 1)) {
    put_bytes(text.data(), nul + 1);
    put(true);
  }
  put_bytes(text.data(), text.size());
  put(std::uint16_t{0});
}

std::string Decoder::get_text() {
  std::string text;
  for (;; text += '\0') {
    text += get_bytes(rest_.find('\0'));
    if (get<std::uint16_t>() == 0) return text;
  }
}

void Decoder::fail() {
  throw Error("encoded data ends too early\n  a trivet::Codec must read back exactly what it wrote");
}

namespace detail {
namespace {

constexpr std::size_t on_shelf = std::size_t{1} << 63;  // a mark on the count of an array

/// Calls `use` with an unsigned integer of so many bytes.
template <class Use>
void with_width(std::size_t bytes, const Use& use) {
  vectorized([&] {
    bytes == 1   ? use(std::uint8_t{})
    : bytes == 2 ? use(std::uint16_t{})
    : bytes == 4 ? use(std::uint32_t{})
                 : use(std::uint64_t{});
  });
}

}  // namespace

void put_raw(Encoder& out, std::size_t count, std::string_view bytes) {
  if (const auto number = out.shelf() != nullptr ? out.shelf()->put_array(bytes) : std::nullopt)
    return out.put(std::pair(count | on_shelf, *number));
  out.put(count);
  out.put_bytes(bytes.data(), bytes.size());
}

void get_raw(Decoder& in, FunctionRef<std::span<char>(std::size_t)> room) {
  const auto count = in.get<std::size_t>();
  if (in.shelf() != nullptr && count >= on_shelf)
    return in.shelf()->array(in.get<std::size_t>()).read_into(room(count - on_shelf).data());
  const std::span<char> bytes = room(count);
  std::memcpy(bytes.data(), in.get_bytes(bytes.size()).data(), bytes.size());
}

void put_ascending(Encoder& out, std::span<const std::uint64_t> numbers) {
  out.put(numbers.size());
  if (numbers.empty()) return;
  const std::uint64_t bits = vectorized([numbers] {
    std::uint64_t any = 1;
    for (std::size_t i = 1; i < numbers.size(); ++i) any |= numbers[i] - numbers[i - 1];
    return any;
  });
  const auto width = std::bit_ceil(static_cast<std::uint8_t>((std::bit_width(bits) + 7) / 8));
  out.put(std::pair(width, numbers[0]));
  char* __restrict const steps = out.extend((numbers.size() - 1) * width);
  with_width(width, [=](auto step) {
    for (std::size_t i = 1; i < numbers.size(); ++i) {
      step = static_cast<decltype(step)>(numbers[i] - numbers[i - 1]);
      std::memcpy(steps + (i - 1) * sizeof step, &step, sizeof step);
    }
  });
}

Buffer<std::uint64_t> get_ascending(Decoder& in) {
  Buffer<std::uint64_t> numbers(in.get<std::size_t>());
  if (numbers.empty()) return numbers;
  const auto width = in.get<std::uint8_t>();
  numbers[0] = in.get<std::uint64_t>();
  const char* const steps = in.get_bytes((numbers.size() - 1) * width).data();
  with_width(width, [steps, out = numbers.data(), count = numbers.size()](auto step) {
    for (std::uint64_t i = 1, sum = out[0]; i < count; ++i) {
      std::memcpy(&step, steps + (i - 1) * sizeof step, sizeof step);
      out[i] = sum += step;
    }
  });
  return numbers;
}

void put_texts(Encoder& out, const Texts& texts) {
  put_array(out, texts.joined().data(), texts.joined().size());
  put_ascending(out, texts.ends());
}

Texts get_texts(Decoder& in) { return {get_array<char>(in), get_ascending(in)}; }

}  // namespace detail
}  // namespace trivet
