// A piece is parsed in two passes. The first finds separators, quotes and line ends with vector compares. The second
// walks those marks: a line with the usual width and nothing odd about it yields its fields without being read again.
// Any other line goes to `Dialect::classify`, which is the definition.

#include "io/delimited.hpp"

#include <fmt/core.h>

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
    const std::uint32_t* mark = marks.data();
    const bool usable = dialect_.width >= reach_;
    for (std::uint32_t line = 0, begin = 0; line < count.lines; ++line) {
      if (usable && take_usual_line(text.data(), begin, mark)) {
        mark += dialect_.width;
        accept(line);
      } else {
        while (text[*mark++] != '\n') {
        }
        for_each_line(text.subspan(begin, mark[-1] + 1 - begin),
                      [&](std::span<char> bare) { take_odd_line(bare, line); });
      }
      begin = mark[-1] + 1;
    }
    flush();
    account_.records = account_.lines - account_.blank - account_.comments;
    return account_;
  }

 private:
  static unsigned char byte(char c) { return static_cast<unsigned char>(c); }

  [[gnu::always_inline]] bool take_usual_line(const char* text, std::uint32_t begin, const std::uint32_t* marks) {
    const std::uint32_t last = dialect_.width - 1;
    for (std::uint32_t i = 0; i < last; ++i) {
      if (text[marks[i]] != dialect_.separator) return false;
      if (dialect_.separator == ' ' && marks[i] == (i == 0 ? begin : marks[i - 1] + 1)) return false;
    }
    if (text[marks[last]] != '\n' || marks[last] == begin || starts_comment_[byte(text[begin])]) return false;
    const std::uint32_t line_end = marks[last] - (text[marks[last] - 1] == '\r' ? 1 : 0);
    if (line_end == begin || byte(text[line_end - 1]) <= ' ') return false;
    for (std::size_t i = 0; i < dialect_.fields.size(); ++i) {
      const std::uint32_t field = dialect_.fields[i];
      const std::uint32_t from = field == 0 ? begin : marks[field - 1] + 1;
      const std::uint32_t to = field == last ? line_end : marks[field];
      if (from == to || text[from] == ' ' || text[to - 1] == ' ') return false;
      batch_.fields[i][batch_.size] = {text + from, to - from};
    }
    return true;
  }

  [[gnu::noinline]] void take_odd_line(std::span<char> text, std::uint32_t line) {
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
    accept(line);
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

  void accept(std::uint32_t line) {
    batch_.lines[batch_.size] = line;
    if (++batch_.size == RecordBatch::capacity) flush();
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
