#pragma once

#include "formats/key_numbering.hpp"
#include "formats/read_text.hpp"
#include "formats/value_parser.hpp"

// Records of text become entries. The sinks of several files may share the numberings of one tile.

namespace trivet::detail {

using Numberings = std::array<KeyNumbering, 2>;

/// The entries of one piece, under the ids of the thread that parsed it.
struct ParsedPiece {
  std::size_t worker = 0;
  Entries entries = {};
};

/// Which field of a record has the key of `axis`.
[[nodiscard]] inline std::size_t field_of(Axis axis, const TileTypes& types, bool transpose) {
  return !types.has_unit() && (axis == col_axis) != transpose ? 1 : 0;
}

class EntrySink : public RecordSink {
 public:
  EntrySink(const TextFile& file, const TileTypes& types, std::size_t key_fields);
  virtual ~EntrySink() = default;

  /// Starts a tile. In a file's first, it states the keys that need no entry.
  virtual void start(Numberings& numberings, bool is_first) = 0;
  /// Whether numbers stand for keys that the file lists. If so, `key_of` appends one; false if it is not of the type.
  [[nodiscard]] virtual bool lists_keys() const { return false; }
  virtual bool key_of(Axis /*axis*/, std::uint32_t /*number*/, Texts& /*keys*/) const { return false; }
  [[nodiscard]] std::vector<ParsedPiece> take() { return std::exchange(done_, {}); }

  void begin_piece(std::size_t slot, std::size_t most_records) override;
  void end_piece(std::size_t slot) override;

 protected:
  const TextFile& file_;
  const TileTypes& types_;
  ValueParser values_;
  Numberings* numberings_ = nullptr;
  std::vector<ParsedPiece> open_;
  std::vector<ParsedPiece> done_;
};

[[nodiscard]] std::unique_ptr<EntrySink> sink_for(const TextFile& file, const TileTypes& types, bool transpose,
                                                  bool reads_values, bool wants_zeros);

}  // namespace trivet::detail
