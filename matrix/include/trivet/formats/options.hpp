#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trivet/io/text_options.hpp"
#include "trivet/kernels/semiring.hpp"

namespace trivet {

/// What reading a file came to.
struct ReadAccount {
  std::string file;
  std::uint64_t files = 1;
  std::string format = {};               ///< such as `AnnData, X`; empty for delimited text
  std::optional<TextAccount> text = {};  ///< of delimited text: the lines of all files, and the head of the first
  std::uint64_t headers = 0;
  std::vector<std::string> missing_keys = {};  ///< keys such as `NA`, which may have been meant as missing
  std::uint64_t merged_keys = 0;               ///< rows and columns of HDF5 that have the key of an earlier one
  std::uint64_t repeats = 0;                   ///< listings of a cell after its first
  std::uint64_t zeros = 0;                     ///< cells that came to the semiring's zero, and so are absent
  std::uint64_t entries = 0;
  std::uint64_t rows = 0;
  std::uint64_t cols = 0;
};

/// Reading records the keys, then combines repeated cells, and drops zeros last. So `a b 0` names two keys.
struct ReadOptions {
  TextOptions text = {};
  Repeats repeats = Repeats::plus;
  /// Every listed cell is 1, whatever its value and however often it is listed. A full table lists the cells that are
  /// not 0.
  bool binary = false;
  /// The file's rows become the columns.
  bool transpose = false;
  /// Each edge runs both ways. One that is listed both ways counts once, with the larger value (under min-plus, the
  /// smaller). The row and column keys must be of one type.
  bool undirected = false;
  /// Which matrix of an HDF5 file: its path there, or the end of that. Default: `X`, or the only one.
  std::string dataset = {};
  /// Called each time a run has read the file, in the driver.
  std::function<void(const ReadAccount&)> on_read = {};
};

/// What a native file says of its matrix.
struct StoredType {
  std::string semiring;
  bool has_rows = true;  ///< false for a row vector and a scalar
  bool has_cols = true;
};

struct Labels;

struct WriteOptions {
  /// Names for the columns of a text file, written as its first line.
  std::vector<std::string> header = {};
  /// Text as a table, with a header of column keys and a value in every cell.
  bool wide = false;
  /// Words for the first line of Matrix Market, such as `array symmetric`. Default: coordinate, general, and the
  /// values' field.
  std::string market = {};
  /// Whether a native file is compressed.
  bool compress = true;
  /// In text, the entries of each row come by their values, the largest first, and then by key.
  bool best_first = false;
  /// False leaves the values out of text, as for a matrix that only assigns a column to each row.
  bool values = true;
  /// Adds a last field to text: the name of the column key or, for a vector and without values, of the row key.
  std::shared_ptr<const Labels> labels = {};
};

}  // namespace trivet
