#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "trivet/base/buffer.hpp"
#include "trivet/base/function_ref.hpp"

namespace trivet::detail {

/// Equal for equal content, and otherwise not.
using Fingerprint = std::array<std::uint64_t, 2>;

/// Bytes that were put aside, and stay there while this lives.
class Shelved {
 public:
  virtual ~Shelved() = default;
  [[nodiscard]] virtual Buffer<char> read() const = 0;
};

/// Where a block that spills leaves a large part that other blocks have too. Each part is written once, and is read
/// back only by those who look into it.
class Shelf {
 public:
  /// False for a part of so few bytes that it is better kept with its block.
  virtual bool put(const Fingerprint& name, std::size_t bytes, FunctionRef<Buffer<char>()> encode) = 0;
  [[nodiscard]] virtual std::shared_ptr<const Shelved> get(const Fingerprint& name) const = 0;

 protected:
  ~Shelf() = default;
};

}  // namespace trivet::detail
