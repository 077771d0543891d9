// A piece is parsed in two passes. The first finds separators, quotes and line ends with vector compares. The second
// walks those marks: a line with the usual width and nothing odd about it yields its fields without being read again.
// Any other line goes to `Dialect::classify`, which is the definition.

#include "io/piece_parser.hpp"
#include "io/numbers.hpp"

#include <fmt/core.h>

#include <functional>
#include <ranges>

#include "io/find_marks.hpp"
#include "io/sample.hpp"

namespace trivet::detail {
namespace {

std::string count_of_fields(std::size_t count) { return fmt::format("{} field{}", count, count == 1 ? "" : "s"); }

class PieceParser {
 public:
  PieceParser(const Dialect& dialect, RecordSink& sink, std::size_t slot)
      : dialect_(dialect),
        sink_(sink),
        slot_(slot),
        reach_(dialect.wide_keys ? 1 : std::ranges::max(dialect.fields) + 1) {
    batch_.fields.resize(std::max<std::size_t>(dialect.fields.size(), 2));
    for (const char mark : dialect.comment.value_or(std::string(comment_marks))) starts_comment_[byte(mark)] = true;
    if (dialect.wide_keys) {
      for (const std::string& key : *dialect.wide_keys) wide_keys_.push_back(key);
    }
  }

  TextAccount parse(const Piece& piece, Buffer<std::uint32_t>& marks) {
    const std::span<char> text = piece.text;
    marks.clear();
    marks.resize(text.size() + 64);
    const MarkCount count = find_marks(text, dialect_.separator, marks.data());
    sink_.begin_piece(slot_, count.lines);
    account_.lines = count.lines;
    const LineTaker take_usual = taker_for(text, count);
    Position at{marks.data()};
    while (at.line < count.lines) {
      const std::size_t wanted = std::min(count.lines - at.line, RecordBatch::capacity - batch_.size);
      const std::size_t taken = std::invoke(take_usual, this, text.data(), at, wanted);
      if (give_back_total(text.data(), marks.data(), at, taken) || taken < wanted) {
        take_odd_record({text.data() + at.begin, text.size() - at.begin}, piece.ends_record, at.line);
        at.begin += static_cast<std::uint32_t>(fields_.end);
        at.line += static_cast<std::uint32_t>(1 + fields_.line_breaks);
        while (*at.mark++ != at.begin - 1) {
        }
      }
      if (batch_.size == RecordBatch::capacity) flush();
    }
    flush();
    account_.records = account_.lines - account_.blank - account_.comments - account_.totals - account_.continued;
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

  /// Takes up to `most` lines, until one is odd, and returns how many. `take(at, record)` fills in a record, and
  /// returns the mark of its line end, or null.
  template <class Take>
  [[gnu::always_inline]] std::size_t take_lines(Position& position, std::size_t most, const Take& take) {
    Position at = position;
    const std::size_t first = batch_.size;
    std::size_t record = first;
    for (; record < first + most; ++record) {
      const std::uint32_t* const end = take(at, record);
      if (end == nullptr) break;
      batch_.lines[record] = at.line;
      at = {end + 1, *end + 1, at.line + 1};
    }
    position = at;
    batch_.size = record;
    return record - first;
  }

  /// Lines without quotes. With `All`, the chosen fields are all fields.
  template <std::size_t Count, bool All>
  std::size_t take_usual_lines(const char* text, Position& position, std::size_t most) {
    const std::uint32_t last = All ? Count - 1 : dialect_.width - 1;
    const char separator = dialect_.separator;
    std::array<std::uint32_t, Count> fields;
    for (std::uint32_t i = 0; i < Count; ++i) fields[i] = All ? i : dialect_.fields[i];
    if (last + 1 < reach_) return 0;

    const auto take = [&](Position at, std::size_t record) {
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
    return take_lines(position, most,
                      [&](Position at, std::size_t record) { return take(at, record) ? at.mark + last : nullptr; });
  }

  /// The same where all fields are chosen and the piece is plain: only the line ends and empty fields need a look.
  template <std::size_t Count>
  std::size_t take_plain_lines(const char* text, Position& position, std::size_t most) {
    return take_lines(position, most, [&](Position at, std::size_t record) {
      std::uint32_t from = at.begin;
      bool usual = true;
      for (std::size_t i = 0; i < Count; from = at.mark[i++] + 1) {
        batch_.fields[i][record] = {text + from, at.mark[i] - from};
        usual = usual && at.mark[i] != from && (text[at.mark[i]] == '\n') == (i + 1 == Count);
      }
      return usual ? at.mark + Count - 1 : nullptr;
    });
  }

  /// Lines whose fields may be in quotes, with nothing in them to undo.
  std::size_t take_quoted_lines(const char* text, Position& position, std::size_t most) {
    const std::uint32_t width = dialect_.width;
    const char separator = dialect_.separator;
    if (width < reach_) return 0;
    spans_.resize(width);
    return take_lines(
        position, most, [&, spans = spans_.data()](Position at, std::size_t record) -> const std::uint32_t* {
          if (starts_comment_[byte(text[at.begin])]) return nullptr;
          std::uint32_t from = at.begin;
          for (std::uint32_t field = 0; field < width; from = *at.mark++ + 1, ++field) {
            const bool is_last = field + 1 == width;
            const bool in_quotes = text[from] == '"';
            if (in_quotes) {
              while (text[*++at.mark] != '"') {
                if (text[*at.mark] == '\n') return nullptr;
              }
              ++at.mark;
            }
            if (text[*at.mark] != (is_last ? '\n' : separator)) return nullptr;
            const std::uint32_t to = *at.mark - (is_last && *at.mark > from && text[*at.mark - 1] == '\r' ? 1 : 0);
            if (in_quotes    ? to != at.mark[-1] + 1 || text[from + 1] == '\''
                : from == to ? separator == ' '
                             : text[from] == ' ' || text[to - 1] == ' ')
              return nullptr;
            spans[field] =
                in_quotes ? std::string_view(text + from + 1, to - from - 2) : std::string_view(text + from, to - from);
          }
          for (std::size_t i = 0; i < dialect_.fields.size(); ++i) {
            batch_.fields[i][record] = spans[dialect_.fields[i]];
            if (batch_.fields[i][record].empty()) return nullptr;
          }
          return at.mark - 1;
        });
  }

  [[nodiscard]] bool is_csv() const { return dialect_.separator != '\t' && dialect_.separator != ' '; }

  /// Goes back to the first of the last `count` records that may be a total, since that is an odd line.
  bool give_back_total(const char* text, const std::uint32_t* marks, Position& at, std::size_t count) {
    if (!is_csv() || dialect_.totals == Totals::keep || dialect_.fields[0] != 0) return false;
    for (std::size_t record = batch_.size - count; record < batch_.size; ++record) {
      if (!is_total_label(batch_.fields[0][record])) continue;
      const auto begin = static_cast<std::uint32_t>(batch_.fields[0][record].data() - text);
      if (begin > 0 && text[begin - 1] == '"') continue;
      at = {std::lower_bound(marks, at.mark, begin), begin, batch_.lines[record]};
      batch_.size = record;
      return true;
    }
    return false;
  }

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): it stands in for the others
  std::size_t take_no_lines(const char*, Position&, std::size_t) { return 0; }

  using LineTaker = std::size_t (PieceParser::*)(const char*, Position&, std::size_t);

  template <std::size_t Count>
  static LineTaker taker_of(bool all, bool plain) {
    return !all    ? &PieceParser::take_usual_lines<Count, false>
           : plain ? &PieceParser::take_plain_lines<Count>
                   : &PieceParser::take_usual_lines<Count, true>;
  }

  [[nodiscard]] LineTaker taker_for(std::span<const char> text, MarkCount count) const {
    if (dialect_.wide_keys) return &PieceParser::take_no_lines;
    const bool has_quotes = !count.plain && dialect_.quotes && std::string_view(text.data(), text.size()).contains('"');
    if (has_quotes || dialect_.fields.size() > 4) return &PieceParser::take_quoted_lines;
    const bool plain = count.plain && count.marks == count.lines * dialect_.width &&
                       std::ranges::all_of(dialect_.comment.value_or(""),
                                           [](char mark) { return byte(mark) > ' ' && byte(mark) <= '%'; });
    const bool all = std::ranges::equal(dialect_.fields, std::views::iota(0U, dialect_.width));
    constexpr std::array takers = {&taker_of<1>, &taker_of<2>, &taker_of<3>, &taker_of<4>};
    return takers[dialect_.fields.size() - 1](all, plain);
  }

  void take_odd_record(std::string_view text, bool complete, std::uint32_t line) {
    const bool marked = starts_comment_[byte(text[0])];
    const std::optional<LineKind> kind = dialect_.classify(text, complete, fields_);
    if (!kind) throw SpansPieces{};
    if (kind != LineKind::record) {
      ++(kind == LineKind::blank ? account_.blank : account_.comments);
      return;
    }
    if (dialect_.totals == Totals::drop && has_total()) {
      ++account_.totals;
      account_.continued += fields_.line_breaks;
      return;
    }
    const bool swallows = fields_.line_breaks > 0 && swallows_entries(text.substr(0, fields_.end));
    const std::string record(dialect_.demands == Demands::may_be_empty ? text.substr(0, fields_.end) : "");
    account_.guarded += fields_.unescape(dialect_.separator) ? 1 : 0;
    if (const std::string fault = fault_of_record(marked, swallows); !fault.empty()) {
      flush();  // an earlier line may be bad too
      sink_.refuse(slot_, {line, fault}, record);
      account_.continued += fields_.line_breaks;
      return;
    }
    account_.marked += marked ? 1 : 0;
    account_.continued += fields_.line_breaks;
    if (dialect_.wide_keys) {
      take_cells(line);
      return;
    }
    for (std::size_t i = 0; i < dialect_.fields.size(); ++i)
      batch_.fields[i][batch_.size] = fields_.texts[dialect_.fields[i]];
    batch_.lines[batch_.size++] = line;
  }

  void take_cells(std::uint32_t line) {
    sink_.add_row_key(fields_.texts[0]);
    const bool reads_values = dialect_.fields.size() > 2;
    const bool wants_zeros = reads_values && sink_.wants_zeros();
    for (std::size_t col = 0; col < wide_keys_.size(); ++col) {
      const std::string_view cell = fields_.texts[col + 1];
      if (cell.empty() || (!wants_zeros && (cell == "0" || cell == "0.0"))) continue;
      if (!reads_values && parse_double(cell, dialect_.decimal) == 0.0) continue;
      batch_.fields[0][batch_.size] = fields_.texts[0];
      batch_.fields[1][batch_.size] = wide_keys_[col];
      if (reads_values) batch_.fields[2][batch_.size] = cell;
      batch_.lines[batch_.size++] = line;
      if (batch_.size == RecordBatch::capacity) flush();
    }
  }

  /// Whether the lines of a record look like entries of their own: any between its first and its last, or both of
  /// those. A writer that quotes every field leaves no lone quote, so such a record is believed.
  [[nodiscard]] bool swallows_entries(std::string_view record) const {
    if (dialect_.trusts_quotes || fields_.in_quotes.size() == fields_.size()) return false;
    Fields alone;
    bool first_fits = false;
    for (std::size_t line = 0; !record.empty(); ++line, record.remove_prefix(alone.end)) {
      alone.split(record.substr(0, record.find('\n') + 1), dialect_.separator, true);
      const bool fits = alone.size() == dialect_.width;
      if (line == 0) first_fits = fits;
      if (line == 0 || !fits || (line == fields_.line_breaks && !first_fits)) continue;
      if (dialect_.value_field >= alone.size() || !dialect_.value_field ||
          is_numeric(alone.texts[*dialect_.value_field]))
        return true;
    }
    return false;
  }

  [[nodiscard]] bool has_total() const {
    const bool has_gap = dialect_.separator != '\t' && fields_.filled() < fields_.size();
    if (dialect_.wide_keys || has_gap) return is_total(fields_.texts[0]);
    const bool is_bare = fields_.in_quotes.empty() || fields_.in_quotes[0] != 0;
    return is_csv() && fields_.size() > 1 && dialect_.fields[0] == 0 && is_bare && is_total_label(fields_.texts[0]);
  }

  [[nodiscard]] std::string fault_of_record(bool marked, bool swallows) const {
    if (fields_.size() > most_fields) return too_many_fields();
    if (dialect_.totals == Totals::refuse && has_total()) return may_be_total("this line");
    if (swallows) {
      return "a quoted field starts here and takes in lines that look like entries\n"
             "  if the quote is an ordinary character, say --quote none; if it is meant, --quote trust";
    }
    if (dialect_.demands == Demands::fixed && fields_.size() != dialect_.width)
      return fmt::format("this line has {}, and the file's first line promises {}\n  mend it; it has:{}",
                         count_of_fields(fields_.size()), dialect_.width, fields_.numbered());
    if (fields_.stray_quote && dialect_.separator != '\t' && dialect_.separator != ' ') {
      return "a quote opens a field and does not close at its end\n"
             "  close it, or read quotes as ordinary characters with --quote none";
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
      if (dialect_.demands == Demands::may_be_empty || field >= reach_ || fields_.texts[field].data() != nullptr)
        continue;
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
  std::vector<std::string_view> spans_;
  Texts wide_keys_;
  TextAccount account_;
};

}  // namespace

TextAccount parse_piece(const Piece& piece, const Dialect& dialect, RecordSink& sink, std::size_t slot,
                        Buffer<std::uint32_t>& marks) {
  return PieceParser(dialect, sink, slot).parse(piece, marks);
}

}  // namespace trivet::detail
