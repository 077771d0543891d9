#pragma once

#include "formats/market.hpp"
#include "io/delimited.hpp"
#include "trivet/formats/options.hpp"

namespace trivet::detail {

/// A file of delimited text or Matrix Market, as the driver found it.
struct TextFile {
  InputFile file;
  Head head;
  std::optional<MarketHead> market;
  std::vector<Split> splits;
};

/// The bounds on reading.
struct ReadLimits {
  std::size_t budget;
  std::size_t tile_bytes;  ///< of text that one tile is made from
  std::size_t least_tasks;
};

/// Reads the heads of `files` on all threads. Throws `Error` unless they are parts of one table.
[[nodiscard]] std::vector<TextFile> inspect_texts(const std::vector<InputFile>& files, const TileTypes& types,
                                                  const ReadOptions& options, ReadLimits limits);

/// The entries of text files.
class TextMatrix {
 public:
  TextMatrix(std::vector<TextFile> files, const TileTypes& types, const ReadOptions& options, ReadLimits limits);

  [[nodiscard]] const std::vector<TextFile>& files() const { return files_; }
  /// At least one. Small files share a task.
  [[nodiscard]] std::size_t tasks() const { return tasks_.size(); }

  /// Parses a task's share on all threads. `emit` gets at least one tile; their repeats are not yet combined. `count`
  /// gets the counts of the lines of each file.
  void read(std::size_t task, FunctionRef<void(Tile)> emit,
            FunctionRef<void(std::size_t file, const TextAccount&)> count) const;

  /// Throws the error for the line that lists `cell` a second time, if it can be found.
  void refuse(const RepeatedCell& cell) const;

 private:
  struct Part {
    std::size_t file;
    Split split;
  };
  void read_parts(std::span<const Part> parts, bool in_order, FunctionRef<void(Tile)> emit,
                  FunctionRef<void(std::size_t, const TextAccount&)> count) const;

  std::vector<TextFile> files_;
  TileTypes types_;
  bool transpose_;
  bool reads_values_;
  bool wants_zeros_;
  std::size_t tile_bytes_;
  std::vector<std::vector<Part>> tasks_;
};

}  // namespace trivet::detail
