#include "io/delimited.hpp"

#include "io/piece_parser.hpp"
#include "io/record_ends.hpp"
#include "trivet/base/parallel.hpp"
#include "trivet/base/progress.hpp"

namespace trivet::detail {

void add_counts(TextAccount& total, const TextAccount& more) {
  for (const auto& [name, count] : line_counts) total.*count += more.*count;
}

DelimitedReader::DelimitedReader(const InputFile& file, const Head& head, const Split& split, bool in_order,
                                 std::size_t piece_bytes)
    : file_(file),
      head_(head),
      split_(split),
      pieces_(file, split, piece_bytes,
              in_order || file.is_compressed()
                  ? [&head](std::string_view lines) { return end_of_records(lines, head.dialect); }
                  : PieceReader::RecordEnds()) {}

bool DelimitedReader::read(RecordSink& sink, std::uint64_t bytes) {
  struct Slot {
    Piece piece;
    TextAccount account;
  };
  std::vector<Slot> slots(pipeline_slots());
  std::vector<Buffer<std::uint32_t>> marks(worker_count());
  std::uint64_t claimed = 0;
  const Meter meter(Progress::bytes, 0);
  const auto claim = [&](std::size_t slot) {
    Piece& piece = slots[slot].piece;
    if (claimed >= bytes || !pieces_.claim(piece)) return false;
    claimed += piece.end - piece.begin;
    return true;
  };
  const auto parse = [&](std::size_t slot) {
    pieces_.load(slots[slot].piece);
    slots[slot].account = parse_piece(slots[slot].piece, head_.dialect, sink, slot, marks[worker_index()]);
  };
  const auto finish = [&](std::size_t slot) {
    sink.end_piece(slot);
    meter.advance(slots[slot].piece.text.size());
    add_counts(account_, slots[slot].account);
  };
  try {
    pipeline(claim, parse, finish);
  } catch (const BadRecord& bad) {  // every piece before its own has finished
    throw line_error(file_.name, number_of(bad.line), bad.message);
  }
  return claimed >= bytes && !pieces_.at_end();
}

std::uint64_t DelimitedReader::number_of(std::uint32_t line) {
  if (!lines_before_) lines_before_ = head_.account.lines + count_lines(file_, head_.data_start, split_.begin);
  return *lines_before_ + account_.lines + line + 1;
}

}  // namespace trivet::detail
