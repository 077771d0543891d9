#pragma once

#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "io/input.hpp"

namespace trivet::detail {

inline constexpr std::size_t longest_line = std::size_t{64} << 20;

/// The lines of a text file that start in a range of bytes (after decompression). It is what one task reads.
struct Split {
  std::uint64_t first_line = 0;  ///< an offset at or before `begin` where a line is known to start
  std::uint64_t begin = 0;
  std::uint64_t end = std::numeric_limits<std::uint64_t>::max();
};

/// Cuts the text from `start` on into at least `least` splits of at most `bytes`. A compressed file is one split.
[[nodiscard]] std::vector<Split> cut_into_splits(const InputFile& file, std::uint64_t start, std::size_t bytes,
                                                 std::size_t least);

/// Some whole lines, few enough to stay in the cache while they are parsed.
struct Piece {
  std::span<char> text;  ///< empty, or ends with a line feed; has slack behind it
  Buffer<char> buffer;
  std::uint64_t offset = 0;  ///< of `text`
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  bool ends_record = false;  ///< whether it is known that no record goes on behind it
};

/// Reads a split piece by piece. The pieces of a plain file are read side by side, and those of a stream in order.
class PieceReader {
 public:
  static constexpr std::size_t usual_piece = std::size_t{1} << 18;
  /// How much of some whole lines is whole records, where more lines follow.
  using RecordEnds = std::function<std::size_t(std::string_view lines)>;

  /// With `record_ends`, any file is read as a stream, and the split must start and end between records.
  PieceReader(const InputFile& file, const Split& split, std::size_t piece_bytes = usual_piece,
              RecordEnds record_ends = {});

  /// Takes the next piece; false at the end. One thread at a time.
  bool claim(Piece& piece);
  /// Makes the text of a claimed piece ready. Any number of threads at once.
  void load(Piece& piece) const;
  /// Whether it is known that no piece is left.
  [[nodiscard]] bool at_end() const { return position_ >= split_.end; }
  bool next(Piece& piece) { return claim(piece) && (load(piece), true); }

 private:
  void read_on(Piece& piece);
  /// Appends up to `wanted` bytes, with line feeds for line ends, and returns how many.
  std::size_t append(Buffer<char>& buffer, std::size_t wanted, ByteStream& stream) const;
  void check_length(std::size_t line_bytes) const;

  File file_;
  Split split_;
  std::uint64_t file_end_;
  char line_end_;
  std::size_t piece_bytes_;
  RecordEnds record_ends_;
  std::uint64_t position_;
  std::unique_ptr<ByteStream> stream_;
  Buffer<char> carried_;  ///< what the stream gave behind the last piece
};

/// How many lines start from `first_line` up to `end`.
[[nodiscard]] std::uint64_t count_lines(const InputFile& file, std::uint64_t first_line, std::uint64_t end);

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
