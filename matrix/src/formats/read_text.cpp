#include "formats/read_text.hpp"

#include <fmt/core.h>

#include "formats/key_numbering.hpp"
#include "io/numbers.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

/// Turns the value field into words.
class ValueParser {
 public:
  ValueParser(const ValueType& type, const Dialect& dialect)
      : number_(*type.number), narrow_(type.size < sizeof(Word)), dialect_(dialect) {}

  void parse(const RecordBatch& batch, std::size_t field, Word* out) const {
    for (std::size_t i = 0; i < batch.size; ++i) {
      const std::string_view text = batch.fields[field][i];
      if (!(number_.floating ? parse_real(text, out[i]) : parse_whole(text, out[i])))
        throw BadRecord{batch.lines[i], fault(text)};
    }
  }

 private:
  bool parse_real(std::string_view text, Word& out) const {
    const bool digit = text.size() == 1 && text[0] >= '0' && text[0] <= '9';
    const std::optional<double> value = digit ? text[0] - '0' : parse_double(text, dialect_.decimal);
    if (!value || (narrow_ && !holds<float>(*value))) return false;
    out.bits = std::bit_cast<std::uint64_t>(*value);
    return true;
  }

  bool parse_whole(std::string_view text, Word& out) const {
    const std::optional<std::int64_t> value = parse_integer(text, dialect_.decimal);
    if (!value && !narrow_ && !number_.is_signed) {  // above the signed range
      const std::optional<std::uint64_t> large = plain_integer<std::uint64_t>(text);
      out.bits = large.value_or(0);
      return large.has_value();
    }
    out.bits = static_cast<std::uint64_t>(value.value_or(0));
    return value && *value >= number_.lowest && *value <= number_.highest;
  }

  [[nodiscard]] std::string fault(std::string_view text) const {
    const std::string field = fmt::format("field {} is {}", dialect_.fields.back() + 1, quoted(text));
    if (parse_double(text, dialect_.decimal))
      return field + ", which the matrix's value type cannot hold\n  read it as double";
    if (const char other = dialect_.decimal == '.' ? ',' : '.'; parse_double(text, other)) {
      return fmt::format("{}, and the decimal mark is '{}'\n  if all values are written so, say --decimal {}", field,
                         dialect_.decimal, other);
    }
    if (looks_missing(text)) return field + ", a missing value\n  remove the line, or ignore all values with --binary";
    if (text.find_first_not_of("+-0123456789.eE") == std::string_view::npos)
      return field + ", not a number that a double can hold\n  mend the line";
    return field +
           ", not a number\n  pick the fields to read with --fields ROW,COL[,VALUE], or ignore values with --binary";
  }

  const NumberType& number_;
  bool narrow_;
  const Dialect& dialect_;
};

/// Collects the entries of some pieces, and makes a tile of them.
class EntryCollector final : public RecordSink {
 public:
  EntryCollector(const TextMatrix& matrix, std::size_t text_bytes)
      : matrix_(matrix),
        type_(matrix.types.values()),
        parser_(type_, matrix.head.dialect),
        valued_(matrix.head.dialect.fields.size() > matrix.key_fields()),
        numberings_{KeyNumbering(text_bytes / 2), KeyNumbering(text_bytes / 2)},
        open_(pipeline_slots()) {}

  void begin_piece(std::size_t slot, std::size_t most_records) override {
    Part& part = open_[slot];
    part.worker = worker_index();
    for (auto& ids : part.ids) ids.reserve(most_records);
    if (valued_) part.words.reserve(most_records);
  }

  void add(std::size_t slot, const RecordBatch& batch) override {
    Part& part = open_[slot];
    for (const Axis axis : {row_axis, col_axis}) {
      std::uint32_t* const ids = part.ids[axis].extend(batch.size);
      if (matrix_.types.is_unit(axis)) {
        std::fill_n(ids, batch.size, 0);
      } else {
        numberings_[axis].add(batch.field(matrix_.field_of(axis)), ids);
      }
    }
    if (valued_) parser_.parse(batch, matrix_.key_fields(), part.words.extend(batch.size));
  }

  void end_piece(std::size_t slot) override {
    Part& part = parts_.emplace_back(std::exchange(open_[slot], {}));
    const auto like_first = [&](Word word) { return word.bits == part.words[0].bits; };
    if (!part.words.empty() && std::ranges::all_of(part.words, like_first)) part.words = {1, part.words[0]};
  }

  Tile build() {
    if (parts_.empty()) parts_.emplace_back();
    std::array<DictionaryPtr, 2> keys = {Dictionary::unit(), Dictionary::unit()};
    parallel_for(2, [&](std::size_t axis) {
      if (matrix_.types.is_unit(static_cast<Axis>(axis))) return;
      std::vector<KeyNumbering::Run> runs;
      runs.reserve(parts_.size());
      for (Part& part : parts_) runs.push_back({part.worker, part.ids[axis]});
      keys[axis] = numberings_[axis].finish(*matrix_.types.keys[axis], runs);
    });
    const Values one = matrix_.types.number_one();
    std::vector<Triples> triples;
    triples.reserve(parts_.size());
    for (Part& part : parts_) {
      triples.push_back({std::move(part.ids[row_axis]), std::move(part.ids[col_axis]),
                         valued_ ? type_.number->from_words(std::move(part.words)) : one});
    }
    return sort_triples(std::move(triples), keys[row_axis], keys[col_axis]);
  }

 private:
  struct Part {
    std::size_t worker = 0;
    std::array<Buffer<std::uint32_t>, 2> ids;
    Buffer<Word> words;
  };

  const TextMatrix& matrix_;
  const ValueType& type_;
  ValueParser parser_;
  bool valued_;
  std::array<KeyNumbering, 2> numberings_;
  std::vector<Part> open_;
  std::vector<Part> parts_;
};

// Some faults show only in a finished tile, which knows no line numbers. The file is then read again to find the line.

class BadKeyFinder final : public RecordSink {
 public:
  explicit BadKeyFinder(const TextMatrix& matrix) : matrix_(matrix) {}

  void add(std::size_t /*slot*/, const RecordBatch& batch) override {
    Texts scratch;
    for (std::size_t i = 0; i < batch.size; ++i) {
      for (const Axis axis : {row_axis, col_axis}) {
        if (matrix_.types.is_unit(axis)) continue;
        const std::size_t field = matrix_.field_of(axis);
        const std::string_view key = batch.fields[field][i];
        if (is_text(key) && matrix_.types.keys[axis]->parse(key, scratch)) continue;
        const char* cause =
            is_text(key)
                ? "not a plainly written integer of the key type\n  read the keys as trivet::Key or std::string"
                : "not UTF-8 text\n  save the file as UTF-8, or pipe it in through iconv -f ENCODING -t UTF-8";
        throw BadRecord{batch.lines[i],
                        fmt::format("field {} is {}, {}", matrix_.head.dialect.fields[field] + 1, quoted(key), cause)};
      }
    }
  }

 private:
  const TextMatrix& matrix_;
};

class RepeatFinder final : public RecordSink {
 public:
  explicit RepeatFinder(std::vector<std::string> keys) : keys_(std::move(keys)), lines_(pipeline_slots()) {}

  void add(std::size_t slot, const RecordBatch& batch) override {
    for (std::size_t i = 0; i < batch.size; ++i) {
      if (batch.fields[0][i] == keys_[0] && batch.fields[keys_.size() - 1][i] == keys_.back())
        lines_[slot].push_back(batch.lines[i]);
    }
  }

  void end_piece(std::size_t slot) override {
    for (const std::uint32_t line : std::exchange(lines_[slot], {})) {
      if (!std::exchange(seen_, true)) continue;
      const std::string cell = keys_.size() == 1 ? quoted(keys_[0]) : quoted(keys_[0]) + ", " + quoted(keys_[1]);
      throw BadRecord{line,
                      cell + " is listed a second time\n  combine repeats with --repeats sum, min, max, first or last"};
    }
  }

 private:
  std::vector<std::string> keys_;
  std::vector<std::vector<std::uint32_t>> lines_;
  bool seen_ = false;
};

}  // namespace

std::size_t TextMatrix::field_of(Axis axis) const {
  return key_fields() == 2 && (axis == col_axis) != transpose ? 1 : 0;
}

TextAccount TextMatrix::read(const Split& split, std::size_t tile_bytes, FunctionRef<void(Tile)> emit) const {
  constexpr std::size_t usual_compression = 4;
  const std::size_t expected =
      std::min(tile_bytes, file.gzip ? usual_compression * file.size : split.end - split.begin);
  DelimitedReader reader(file, head, split);
  for (bool more = true; more;) {
    EntryCollector collector(*this, expected);
    more = reader.read(collector, tile_bytes);
    try {
      emit(collector.build());
    } catch (const BadKey&) {
      BadKeyFinder finder(*this);
      DelimitedReader(file, head, split).read(finder);
      throw Error(file.name + ": the file changed while it was being read");
    }
  }
  return reader.account();
}

void TextMatrix::refuse(const RepeatedCell& cell) const {
  std::vector<std::string> keys(key_fields());
  for (const Axis axis : {row_axis, col_axis}) {
    if (!types.is_unit(axis)) keys[field_of(axis)] = types.keys[axis]->spell(axis == row_axis ? cell.row : cell.col);
  }
  RepeatFinder finder(std::move(keys));
  DelimitedReader(file, head, {head.data_start, head.data_start}).read(finder);
}

}  // namespace trivet::detail
