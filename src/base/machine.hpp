#pragma once

#include <cstddef>
#include <string>

namespace trivet::detail {

/// The value of an environment variable; empty if it is not set.
[[nodiscard]] std::string environment(const char* name);

/// What this process may really use: the machine's share, less what its cgroups and resource limits take away.
[[nodiscard]] std::size_t usable_memory();
[[nodiscard]] std::size_t usable_threads();

[[nodiscard]] std::size_t peak_resident_bytes();

}  // namespace trivet::detail
