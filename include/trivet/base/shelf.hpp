#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "trivet/base/buffer.hpp"
#include "trivet/base/function_ref.hpp"

namespace trivet::detail {

/// Equal for equal content, and otherwise not.
using Fingerprint = std::array<std::uint64_t, 2>;

/// Bytes that were put aside, and stay there while this lives.
class Shelved {
 public:
  virtual ~Shelved() = default;
  [[nodiscard]] virtual std::size_t size() const = 0;
  virtual void read_into(char* out) const = 0;

  [[nodiscard]] Buffer<char> read() const {
    Buffer<char> bytes(size());
    read_into(bytes.data());
    return bytes;
  }
};

/// Where a block that spills leaves its large parts. One of few bytes is refused, and is better kept with its block.
class Shelf {
 public:
  /// A part that other blocks have too. It is written once, and is read back only by those who look into it.
  virtual bool put(const Fingerprint& name, std::size_t bytes, FunctionRef<Buffer<char>()> encode) = 0;
  [[nodiscard]] virtual std::shared_ptr<const Shelved> get(const Fingerprint& name) const = 0;

  /// An array, which goes to the disk and comes back with no copy between. Returns its number.
  virtual std::optional<std::size_t> put_array(std::string_view bytes) = 0;
  [[nodiscard]] virtual const Shelved& array(std::size_t number) const = 0;

 protected:
  ~Shelf() = default;
};

}  // namespace trivet::detail
