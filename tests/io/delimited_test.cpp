#include "io/delimited.hpp"

#include "io/record_ends.hpp"
#include "support/testing.hpp"
#include "trivet/base/parallel.hpp"
#include "trivet/engine/engine.hpp"

using namespace trivet;
using testing::Random;

BOOST_AUTO_TEST_SUITE(delimited_test)

using namespace trivet::detail;

namespace {

using Rows = std::vector<std::vector<std::string>>;

InputFile found(const std::string& path) {
  return Engine().run(
      Execution<InputFile>([&](Planner& planner) { return Input(std::vector{path}).find(planner).at(0); }));
}

std::string packed_as(Compression compression, std::string_view text) {
  const Buffer<char> bytes = compress(text, compression);
  return {bytes.begin(), bytes.end()};
}

std::string read_in_pieces(const InputFile& file, std::size_t splits, std::size_t piece_bytes) {
  std::string all;
  for (const Split& split : cut_into_splits(file, file.start, 1 << 20, splits)) {
    PieceReader reader(file, split, piece_bytes);
    for (Piece piece; reader.next(piece);) all.append(piece.text.begin(), piece.text.end());
  }
  return all;
}

struct Gatherer final : RecordSink {
  std::size_t fields;
  Rows rows;
  std::vector<Rows> open = std::vector<Rows>(pipeline_slots());

  explicit Gatherer(std::size_t count) : fields(count) {}
  void add(std::size_t slot, const RecordBatch& batch) override {
    for (std::size_t i = 0; i < batch.size; ++i) {
      auto& row = open[slot].emplace_back();
      for (std::size_t field = 0; field < fields; ++field) row.emplace_back(batch.fields[field][i]);
    }
  }
  void end_piece(std::size_t slot) override {
    std::ranges::move(std::exchange(open[slot], {}), std::back_inserter(rows));
  }
};

/// The fields by the plain rule alone; empty for a line that is skipped, and nothing for one that is refused.
std::optional<std::vector<std::string>> by_definition(const Dialect& dialect, std::string line) {
  line += '\n';
  Fields fields;
  std::vector<std::string> row;
  if (dialect.classify(line, true, fields) != LineKind::record) return row;
  fields.unescape(dialect.separator);
  if ((dialect.exact_width && fields.size() != dialect.width) || (fields.stray_quote && dialect.separator == ','))
    return std::nullopt;
  for (const std::uint32_t field : dialect.fields) {
    if (field >= fields.size() || fields.texts[field].data() == nullptr) return std::nullopt;
    row.emplace_back(fields.texts[field]);
  }
  return row;
}

}  // namespace

BOOST_AUTO_TEST_CASE(every_line_is_read_once_however_the_file_is_cut) {
  Random random(7);
  const testing::Scratch scratch;
  for (int round = 0; round < 40; ++round) {
    const std::string text =
        random.text(round % 2 == 0 ? "ab\n" : "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\n", round < 10 ? 4 : 700);
    const std::string expected = text.empty() || text.ends_with('\n') ? text : text + "\n";
    const std::string saved = (round % 3 == 0 ? std::string(byte_order_mark) : "") + text;
    const std::size_t cut = random.below(saved.size() + 1);
    const InputFile plain = found(scratch.file("plain", saved));
    const Compression kind = round % 4 < 2 ? Compression::gzip : Compression::zstd;
    const InputFile members =
        found(scratch.file("packed", packed_as(kind, saved.substr(0, cut)) + packed_as(kind, saved.substr(cut))));
    for (const std::size_t piece_bytes : {1, 2, 7, 300}) {
      BOOST_REQUIRE_EQUAL(read_in_pieces(plain, 1 + random.below(9), piece_bytes), expected);
      BOOST_REQUIRE_EQUAL(read_in_pieces(members, 3, piece_bytes), expected);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_damaged_or_short_compressed_file_is_an_error) {
  const testing::Scratch scratch;
  for (const Compression kind : {Compression::gzip, Compression::zstd}) {
    const std::string packed = packed_as(kind, Random(8).text("abc\n", 3000));
    for (std::size_t missing = 1; missing + 4 < packed.size(); missing += missing < 12 ? 1 : 11) {
      const std::string path = scratch.file("short", packed.substr(0, packed.size() - missing));
      BOOST_CHECK_THROW(read_in_pieces(found(path), 1, 100), Error);
    }
    std::string damaged = packed;
    damaged[damaged.size() - 6] ^= 1;
    BOOST_CHECK_THROW(read_in_pieces(found(scratch.file("damaged", damaged)), 1, 100), Error);
  }
}

BOOST_AUTO_TEST_CASE(line_breaks_inside_quotes_survive_any_cut) {
  Random random(10);
  const testing::Scratch scratch;
  for (int round = 0; round < 60; ++round) {
    Head head;
    head.dialect = {.separator = "\t,"[round % 2], .width = 2, .fields = {0, 1}, .trusts_quotes = true};
    Rows expected(200);
    std::string text;
    for (auto& row : expected) {
      for (const char end : {head.dialect.separator, '\n'}) {
        text += '"';
        for (const char c : row.emplace_back("k" + random.text("a\n\"\t,#", round < 30 ? 6 : 40)))
          text.append(c == '"' ? 2 : 1, c);
        text += {'"', end};
      }
    }
    const InputFile file = found(scratch.file("table", text));
    Gatherer gatherer(2);
    for (const Split& split : cut_between_records(file, head, 1 << 20, 1 + random.below(9)))
      DelimitedReader(file, head, split, true, 1 << random.below(11)).read(gatherer);
    BOOST_REQUIRE(gatherer.rows == expected);
  }
}

BOOST_AUTO_TEST_CASE(the_fast_path_agrees_with_the_plain_rule) {
  Random random(9);
  const testing::Scratch scratch;
  std::size_t records = 0;
  for (int round = 0; round < 150; ++round) {
    Head head;
    Dialect& dialect = head.dialect;
    dialect = {.separator = "\t, "[round % 3],
               .quotes = round % 7 != 0,
               .width = static_cast<std::uint32_t>(1 + random.below(4)),
               .exact_width = round % 2 == 0};
    for (std::uint32_t i = 0; i < std::min(dialect.width, 3U); ++i)
      dialect.fields.push_back(dialect.exact_width ? i : random.below(dialect.width));
    std::string text;
    std::string refused;
    Rows expected;
    std::size_t lines = 0;
    const bool plain = round % 5 == 0;
    for (int i = 0; i < 600; ++i) {
      std::string line;
      for (std::uint32_t field = 0; field < dialect.width; ++field) {
        line += random.below(4) == 0 ? random.text(plain ? std::string{'a', dialect.separator} : "a \t,\"#\r", 4)
                                     : "k" + random.text("12", 3);
        line += field + 1 < dialect.width ? std::string(1, dialect.separator) : random.text("\r", plain ? 0 : 1);
      }
      Fields fields;
      if (!fields.split(line + "\n", dialect.separator, dialect.quotes, false))
        continue;  // it would join the next line
      const auto row = by_definition(dialect, line);
      (row ? text += line + "\n" : refused = line + "\n");
      lines += row ? 1 : 0;
      if (row && !row->empty()) expected.push_back(*row);
    }
    const auto read = [&](const std::string& content) {
      InputFile file = found(scratch.file("table", content));
      file.line_end = '\n';
      Gatherer gatherer(dialect.fields.size());
      for (const Split& split : cut_between_records(file, head, 1 << 20, 3))
        DelimitedReader(file, head, split, !plain, 1 << random.below(13)).read(gatherer);
      return gatherer.rows;
    };
    BOOST_REQUIRE(read(text) == expected);
    records += expected.size();
    if (!refused.empty()) {
      text += refused;
      BOOST_REQUIRE(testing::contains(testing::error_of([&] { read(text + text); }),
                                      "table:" + std::to_string(lines + 1) + ": "));
    }
  }
  BOOST_TEST(records > 40000U);
}

BOOST_AUTO_TEST_SUITE_END()
