#pragma once

#include <array>

#include "io/dialect.hpp"
#include "io/pieces.hpp"
#include "trivet/io/fields.hpp"

namespace trivet::detail {

/// The chosen fields of some consecutive records. Each view has slack behind it, and lasts for one call.
struct RecordBatch {
  static constexpr std::size_t capacity = FieldBatch::capacity;
  std::size_t size = 0;
  std::vector<std::array<std::string_view, capacity>> fields;
  std::array<std::uint32_t, capacity> lines;  ///< within the piece, from 0

  [[nodiscard]] std::span<const std::string_view> field(std::size_t i) const { return {fields[i].data(), size}; }
};

/// What a sink throws to refuse a record. The reader adds the file and the line number.
struct BadRecord {
  std::uint32_t line;
  std::string message;
};

/// Thrown where a quoted field may go on in the next piece. What was read is void: read the split again, in order.
struct SpansPieces {};

/// Takes the records of each piece. Pieces run in parallel, each in its own slot (see `pipeline`).
class RecordSink {
 public:
  virtual void begin_piece(std::size_t /*slot*/, std::size_t /*most_records*/) {}
  virtual void add(std::size_t slot, const RecordBatch& batch) = 0;
  /// Gets a record that cannot be split into its fields, and its text. If this returns, reading goes on.
  virtual void refuse(std::size_t /*slot*/, const BadRecord& bad, std::string_view /*text*/) { throw BadRecord(bad); }
  /// In a wide table each cell is a record. This gets the key of each row, which may have none.
  virtual void add_row_key(std::string_view /*key*/) {}
  /// Whether a wide table's cells that say 0 make any difference.
  [[nodiscard]] virtual bool wants_zeros() const { return true; }
  /// Called for one piece at a time, in the order of the file.
  virtual void end_piece(std::size_t /*slot*/) {}

 protected:
  ~RecordSink() = default;
};

/// Parses a split of a delimited file on all threads.
class DelimitedReader {
 public:
  /// Unless it reads `in_order`, each thread fetches its own pieces, and `read` may throw `SpansPieces`.
  DelimitedReader(const InputFile& file, const Head& head, const Split& split, bool in_order = true,
                  std::size_t piece_bytes = PieceReader::usual_piece);

  /// Reads about `bytes` more of the text; false if it reached the end. Throws `Error` for the first bad line.
  bool read(RecordSink& sink, std::uint64_t bytes = std::numeric_limits<std::uint64_t>::max());

  /// Of the lines read so far. Only the counts are set.
  [[nodiscard]] const TextAccount& account() const { return account_; }

  /// For `end_piece`: the number in the file of a line of that piece.
  [[nodiscard]] std::uint64_t number_of(std::uint32_t line);

 private:
  const InputFile& file_;
  const Head& head_;
  Split split_;
  PieceReader pieces_;
  TextAccount account_;
  std::optional<std::uint64_t> lines_before_;
};

inline constexpr std::array line_counts = {
    std::pair{"lines", &TextAccount::lines},     std::pair{"records", &TextAccount::records},
    std::pair{"blank", &TextAccount::blank},     std::pair{"comments", &TextAccount::comments},
    std::pair{"marked", &TextAccount::marked},   std::pair{"continued", &TextAccount::continued},
    std::pair{"guarded", &TextAccount::guarded}, std::pair{"totals", &TextAccount::totals}};

/// Adds the line counts of `more` to `total`.
void add_counts(TextAccount& total, const TextAccount& more);

}  // namespace trivet::detail
