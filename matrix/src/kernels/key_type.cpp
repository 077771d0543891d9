#include "trivet/kernels/key_type.hpp"

#include <fmt/format.h>

#include <charconv>

namespace trivet::detail {

std::string to_hex(std::string_view bytes) {
  const std::span digits(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  return fmt::format("{:02x}", fmt::join(digits, ""));
}

std::optional<std::string> from_hex(std::string_view hex) {
  if (hex.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (const char* pair = hex.data(); pair != hex.data() + hex.size(); pair += 2) {
    unsigned char byte = 0;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string KeyType::integer_head() const {
  Texts zero;
  if ((kind != Kind::integer && kind != Kind::mixed) || !parse_number(0, zero) || zero[0].size() < sizeof(std::int64_t))
    return {};
  return std::string(zero[0].substr(0, zero[0].size() - sizeof(std::uint32_t)));
}

}  // namespace trivet::detail
