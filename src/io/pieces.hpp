#pragma once

#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "io/gzip.hpp"
#include "io/input.hpp"

namespace trivet::detail {

inline constexpr std::size_t longest_line = std::size_t{1} << 30;

/// The lines of a text file that start in a range of bytes (after decompression). It is what one task reads.
struct Split {
  std::uint64_t first_line = 0;  ///< an offset at or before `begin` where a line is known to start
  std::uint64_t begin = 0;
  std::uint64_t end = std::numeric_limits<std::uint64_t>::max();
};

/// Cuts the text from `start` on into at least `least` splits of at most `bytes`. A gzip file is one split.
[[nodiscard]] std::vector<Split> cut_into_splits(const InputFile& file, std::uint64_t start, std::size_t bytes,
                                                 std::size_t least);

/// Some whole lines, few enough to stay in the cache while they are parsed.
struct Piece {
  std::span<char> text;  ///< empty, or ends with a line feed; has slack behind it
  Buffer<char> buffer;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// Reads a split piece by piece.
class PieceReader {
 public:
  static constexpr std::size_t usual_piece = std::size_t{1} << 18;

  PieceReader(const InputFile& file, const Split& split, std::size_t piece_bytes = usual_piece);

  /// Takes the next piece; false at the end. One thread at a time.
  bool claim(Piece& piece);
  /// Makes the text of a claimed piece ready. Any number of threads at once.
  void load(Piece& piece) const;
  /// Whether it is known that no piece is left.
  [[nodiscard]] bool at_end() const { return position_ >= split_.end; }
  bool next(Piece& piece) { return claim(piece) && (load(piece), true); }

 private:
  void inflate(Piece& piece);
  /// Appends what `read` gives until the buffer has a line end at or after `from`, and returns where that is.
  std::size_t read_to_line_end(Buffer<char>& buffer, std::size_t from,
                               FunctionRef<std::size_t(char*, std::size_t)> read) const;

  File file_;
  Split split_;
  char line_end_;
  std::size_t piece_bytes_;
  std::uint64_t position_;
  std::optional<GzipReader> gzip_;
  Buffer<char> carried_;  ///< decompressed bytes behind the last piece
};

/// Calls `use` with each line of a piece, without its line end.
template <class F>
void for_each_line(std::span<char> text, const F& use) {
  for (char* begin = text.data(); begin != text.data() + text.size();) {
    auto* const feed = static_cast<char*>(::rawmemchr(begin, '\n'));
    use(std::span(begin, feed != begin && feed[-1] == '\r' ? feed - 1 : feed));
    begin = feed + 1;
  }
}

}  // namespace trivet::detail
