// A piece is parsed in two passes. The first finds separators, quotes and line ends with vector compares. The second
// walks those marks: a line with the usual width and nothing odd about it yields its fields without being read again.
// Any other line goes to `Dialect::classify`, which is the definition.

#include "io/delimited.hpp"

#include <fmt/core.h>

#include <functional>
#include <ranges>

#include "io/find_marks.hpp"
#include "trivet/base/parallel.hpp"

namespace trivet::detail {
namespace {

std::string count_of_fields(std::size_t count) { return fmt::format("{} field{}", count, count == 1 ? "" : "s"); }

class PieceParser {
 public:
  PieceParser(const Dialect& dialect, RecordSink& sink, std::size_t slot)
      : dialect_(dialect), sink_(sink), slot_(slot), reach_(std::ranges::max(dialect.fields) + 1) {
    for (const char mark : dialect.comment.value_or(std::string(comment_marks))) starts_comment_[byte(mark)] = true;
  }

  TextAccount parse(std::span<char> text, Buffer<std::uint32_t>& marks) {
    marks.clear();
    marks.resize(text.size() + 64);
    const MarkCount count = find_marks(text, dialect_.separator, marks.data());
    sink_.begin_piece(slot_, count.lines);
    account_.lines = count.lines;
    const LineTaker take_usual =
        taker_for(dialect_, count.plain && !dialect_.comment && count.marks == count.lines * dialect_.width);
    Position at{marks.data()};
    while (at.line < count.lines) {
      const std::size_t wanted = std::min(count.lines - at.line, RecordBatch::capacity - batch_.size);
      if (std::invoke(take_usual, this, text.data(), at, wanted) < wanted) {
        while (text[*at.mark++] != '\n') {
        }
        for_each_line(text.subspan(at.begin, at.mark[-1] + 1 - at.begin),
                      [&](std::span<char> bare) { take_odd_line(bare, at.line); });
        at = {at.mark, at.mark[-1] + 1, at.line + 1};
      }
      if (batch_.size == RecordBatch::capacity) flush();
    }
    flush();
    account_.records = account_.lines - account_.blank - account_.comments;
    return account_;
  }

 private:
  static unsigned char byte(char c) { return static_cast<unsigned char>(c); }

  /// The start of a line.
  struct Position {
    const std::uint32_t* mark;
    std::uint32_t begin = 0;
    std::uint32_t line = 0;
  };

  /// Takes up to `most` lines, until one is odd, and returns how many. With `All`, the chosen fields are all fields.
  template <std::size_t Count, bool All>
  std::size_t take_usual_lines(const char* text, Position& position, std::size_t most) {
    const std::uint32_t last = All ? Count - 1 : dialect_.width - 1;
    const char separator = dialect_.separator;
    std::array<std::uint32_t, Count> fields;
    for (std::uint32_t i = 0; i < Count; ++i) fields[i] = All ? i : dialect_.fields[i];
    if (last + 1 < reach_) return 0;

    Position at = position;
    const auto take = [&](std::size_t record) {
      for (std::uint32_t i = 0; i < last; ++i) {
        if (text[at.mark[i]] != separator) return false;
        if (!All && separator == ' ' && at.mark[i] == (i == 0 ? at.begin : at.mark[i - 1] + 1)) return false;
      }
      std::uint32_t end = at.mark[last];
      if (text[end] != '\n' || end - at.begin <= (All ? last : last + 1) || starts_comment_[byte(text[at.begin])])
        return false;
      end -= text[end - 1] == '\r' ? 1 : 0;
      if (!All && byte(text[end - 1]) <= ' ') return false;
      for (std::size_t i = 0; i < Count; ++i) {
        const std::uint32_t from = fields[i] == 0 ? at.begin : at.mark[fields[i] - 1] + 1;
        const std::uint32_t to = fields[i] == last ? end : at.mark[fields[i]];
        if (from == to || text[from] == ' ' || text[to - 1] == ' ') return false;
        batch_.fields[i][record] = {text + from, to - from};
      }
      return true;
    };
    const std::size_t first = batch_.size;
    std::size_t record = first;
    for (; record < first + most && take(record); ++record) {
      batch_.lines[record] = at.line;
      at = {at.mark + last + 1, at.mark[last] + 1, at.line + 1};
    }
    position = at;
    batch_.size = record;
    return record - first;
  }

  /// The same where all fields are chosen and the piece is plain: only the line ends and empty fields need a look.
  template <std::size_t Count>
  std::size_t take_plain_lines(const char* text, Position& position, std::size_t most) {
    Position at = position;
    const std::size_t first = batch_.size;
    std::size_t record = first;
    for (; record < first + most; ++record) {
      std::uint32_t from = at.begin;
      bool usual = true;
      for (std::size_t i = 0; i < Count; from = at.mark[i++] + 1) {
        batch_.fields[i][record] = {text + from, at.mark[i] - from};
        usual = usual && at.mark[i] != from && (text[at.mark[i]] == '\n') == (i + 1 == Count);
      }
      if (!usual) break;
      batch_.lines[record] = at.line;
      at = {at.mark + Count, from, at.line + 1};
    }
    position = at;
    batch_.size = record;
    return record - first;
  }

  using LineTaker = std::size_t (PieceParser::*)(const char*, Position&, std::size_t);

  template <std::size_t Count>
  static LineTaker taker_for(bool all, bool plain) {
    return !all    ? &PieceParser::take_usual_lines<Count, false>
           : plain ? &PieceParser::take_plain_lines<Count>
                   : &PieceParser::take_usual_lines<Count, true>;
  }

  static LineTaker taker_for(const Dialect& dialect, bool plain) {
    const bool all = std::ranges::equal(dialect.fields, std::views::iota(0U, dialect.width));
    const std::size_t count = dialect.fields.size();
    return count == 1 ? taker_for<1>(all, plain) : count == 2 ? taker_for<2>(all, plain) : taker_for<3>(all, plain);
  }

  void take_odd_line(std::span<char> text, std::uint32_t line) {
    const bool marked = !text.empty() && starts_comment_[byte(text[0])];
    const LineKind kind = dialect_.classify(text, fields_);
    if (kind != LineKind::record) {
      ++(kind == LineKind::blank ? account_.blank : account_.comments);
      return;
    }
    if (const std::string fault = fault_of_record(marked); !fault.empty()) {
      flush();  // an earlier line may be bad too
      throw BadRecord{line, fault};
    }
    account_.marked += marked ? 1 : 0;
    for (std::size_t i = 0; i < dialect_.fields.size(); ++i)
      batch_.fields[i][batch_.size] = fields_.texts[dialect_.fields[i]];
    batch_.lines[batch_.size++] = line;
  }

  [[nodiscard]] std::string fault_of_record(bool marked) const {
    if (fields_.stray_quote && dialect_.separator != '\t' && dialect_.separator != ' ') {
      return "a quote opens a field and does not close at its end\n"
             "  close it on this line, or read quotes as ordinary characters with --quote none";
    }
    if (dialect_.exact_width && fields_.size() != dialect_.width) {
      return fmt::format(
          "this line has {}, and the others have {}\n  mend it, or pick the fields to read with --fields; it has:{}",
          count_of_fields(fields_.size()), dialect_.width, fields_.numbered());
    }
    if (fields_.size() < reach_) {
      return fmt::format("this line has {}, and {} are needed\n  check --fields and --separator; it has:{}",
                         count_of_fields(fields_.size()), reach_, fields_.numbered());
    }
    if (marked && dialect_.integer_rows) {
      return "this line may be a comment, or have a key that starts like one\n  say which with --comment '#%' or "
             "--comment none";
    }
    for (const std::uint32_t field : dialect_.fields) {
      if (fields_.texts[field].data() != nullptr) continue;
      return fmt::format(
          "field {} is empty\n  fill it in, remove the line, or pick other fields with --fields; it has:{}", field + 1,
          fields_.numbered());
    }
    return {};
  }

  void flush() {
    if (batch_.size > 0) sink_.add(slot_, batch_);
    batch_.size = 0;
  }

  const Dialect& dialect_;
  RecordSink& sink_;
  std::size_t slot_;
  std::uint32_t reach_;  ///< how many fields a record needs

  std::array<bool, 256> starts_comment_{};
  RecordBatch batch_;
  Fields fields_;
  TextAccount account_;
};

}  // namespace

void add_counts(TextAccount& total, const TextAccount& more) {
  total.lines += more.lines;
  total.records += more.records;
  total.blank += more.blank;
  total.comments += more.comments;
  total.marked += more.marked;
}

bool DelimitedReader::read(RecordSink& sink, std::uint64_t bytes) {
  struct Slot {
    Piece piece;
    TextAccount account;
  };
  std::vector<Slot> slots(pipeline_slots());
  std::vector<Buffer<std::uint32_t>> marks(worker_count());
  std::uint64_t claimed = 0;
  const auto claim = [&](std::size_t slot) {
    Piece& piece = slots[slot].piece;
    if (claimed >= bytes || !pieces_.claim(piece)) return false;
    claimed += piece.end - piece.begin;
    return true;
  };
  const auto parse = [&](std::size_t slot) {
    pieces_.load(slots[slot].piece);
    slots[slot].account = PieceParser(head_.dialect, sink, slot).parse(slots[slot].piece.text, marks[worker_index()]);
  };
  const auto finish = [&](std::size_t slot) {
    sink.end_piece(slot);
    add_counts(account_, slots[slot].account);
  };
  try {
    pipeline(claim, parse, finish);
  } catch (const BadRecord& bad) {  // every piece before its own has finished
    throw line_error(file_.name, lines_before_split() + account_.lines + bad.line + 1, bad.message);
  }
  return claimed >= bytes && !pieces_.at_end();
}

std::uint64_t DelimitedReader::lines_before_split() const {
  std::uint64_t lines = head_.account.lines;
  if (split_.begin == split_.first_line) return lines;
  PieceReader earlier(file_, {split_.first_line, split_.first_line, split_.begin});
  for (Piece piece; earlier.next(piece);) lines += static_cast<std::uint64_t>(std::ranges::count(piece.text, '\n'));
  return lines;
}

}  // namespace trivet::detail
