#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trivet/io/text_options.hpp"
#include "trivet/kernels/semiring.hpp"

namespace trivet {

/// What reading a file came to.
struct ReadAccount {
  std::string file;
  std::optional<TextAccount> text = {};  ///< empty for a native file
  std::uint64_t repeats = 0;             ///< listings of a cell after its first
  std::uint64_t zeros = 0;               ///< cells that came to the semiring's zero, and so are absent
  std::uint64_t entries = 0;
  std::uint64_t rows = 0;
  std::uint64_t cols = 0;
};

/// Reading records the keys, then combines repeated cells, and drops zeros last. So `a b 0` names two keys.
struct ReadOptions {
  TextOptions text = {};
  Repeats repeats = Repeats::plus;
  /// Every listed cell is 1, whatever its value and however often it is listed.
  bool binary = false;
  /// The file's rows become the columns.
  bool transpose = false;
  /// Each edge runs both ways. One that is listed both ways counts once, with the larger value (under min-plus, the
  /// smaller). The row and column keys must be of one type.
  bool undirected = false;
  /// Called each time a run has read the file, in the driver.
  std::function<void(const ReadAccount&)> on_read = {};
};

/// What a native file says of its matrix.
struct StoredType {
  std::string semiring;
  bool has_rows = true;  ///< false for a row vector and a scalar
  bool has_cols = true;
};

struct WriteOptions {
  /// Names for the columns of a text file, written as its first line.
  std::vector<std::string> header = {};
};

}  // namespace trivet
