#include "support/oracle.hpp"

using namespace trivet;
using namespace testing;

BOOST_AUTO_TEST_SUITE(files_test)

namespace {

struct Place {
  std::string city;
  int floor;
  friend auto operator<=>(const Place&, const Place&) = default;
};

}  // namespace

// Small integers are their own ids, larger ones and text go through tables, and one file may have all kinds.
BOOST_AUTO_TEST_CASE(large_text_gives_the_matrix_of_its_lines) {
  Random random(40);
  const Scratch scratch;
  const auto small = [&] { return std::to_string(random.skewed(5000)); };
  const auto mixed = [&] {
    const std::array<const char*, 6> prefixes = {"", "", "-1", "0", "4000000000", "https://example.org/ü/"};
    return prefixes[random.below(prefixes.size())] + small();
  };
  for (const bool only_small : {true, false}) {
    std::string text;
    Plain<Key, Key>::Entries entries;
    Plain<std::string, std::string>::Entries as_text;
    while (text.size() < 700000) {
      const int value = text.size() < 300000 ? 1 : random.below(7) - 2;
      as_text.push_back({only_small ? small() : mixed(), only_small ? small() : mixed(), value / 4.0});
      entries.push_back({as_text.back().row, as_text.back().col, as_text.back().value});
      text += as_text.back().row + "\t" + as_text.back().col + "\t" + std::to_string(value / 4.0) + "\n";
    }
    const std::string path = scratch.file("in.tsv", text);
    on_every_grid([&](Engine& engine) {
      BOOST_TEST(matches(engine, read_matrix(path), Plain<Key, Key>::of(entries)));
      BOOST_TEST(matches(engine, read_matrix<std::string, std::string>(path, {.transpose = true}),
                         Plain<std::string, std::string>::of(as_text).transpose()));
    });
    Engine roomy;
    roomy.run(read_lines(path).write_lines(scratch.path("in.tsv.gz")));
    Engine tight({.memory = 4 << 20});
    BOOST_TEST(matches(tight, read_matrix(scratch.path("in.tsv.gz")), Plain<Key, Key>::of(entries)));
  }
}

BOOST_AUTO_TEST_CASE(text_is_written_in_key_order_and_reads_back) {
  Random random(41);
  const Scratch scratch;
  Plain<Key, Key>::Entries entries;
  for (int i = 0; i < 40000; ++i)
    entries.push_back(
        {random.text("1a \t\"#%,-", 4), random.text("10a \"#\t", 5), std::ldexp(random.real(), random.below(90) - 45)});
  const Both<Key, Key> a(entries);
  std::set<std::string> contents;
  on_every_grid([&](Engine& engine) {
    for (const char* name : {"out.tsv", "out.tsv.gz"}) {
      engine.run(to_matrix(from_values(entries), Repeats::max).write(scratch.path(name)));
      BOOST_CHECK(engine.run(read_matrix(scratch.path(name)).collect()) ==
                  engine.run(to_matrix(from_values(entries), Repeats::max).collect()));
    }
    contents.insert(content_of(scratch.path("out.tsv")));
  });
  BOOST_TEST(contents.size() == 1U);
}

BOOST_AUTO_TEST_CASE(vectors_are_lines_of_key_and_value) {
  const Scratch scratch;
  const std::string path = scratch.file("in.csv", "node,weight\nb,2\n10,0\n9,2\na,-1\n");
  on_every_grid([&](Engine& engine) {
    engine.run(read_vector(path).write(scratch.path("out.h5ad")));
    const auto vector = read_vector(scratch.path("out.h5ad"));
    engine.run(vector.write(scratch.path("out.tsv")));
    BOOST_TEST(content_of(scratch.path("out.tsv")) == "9\t2\na\t-1\nb\t2\n");
    engine.run(vector.write_ranking(scratch.path("out.tsv"), 3, {.header = {"node", "score"}}));
    BOOST_TEST(content_of(scratch.path("out.tsv")) == "node\tscore\n9\t2\nb\t2\n10\t0\n");
  });
}

BOOST_AUTO_TEST_CASE(typed_keys_and_values_are_never_altered) {
  const Scratch scratch;
  on_every_grid([&](Engine& engine) {
    const auto error = [&](const auto& matrix) { return error_of([&] { engine.run(matrix.sum()); }); };
    const std::string path = scratch.file("in.tsv", "1\t2\t9007199254740993\n1\t300\t1\n007\t2\t1\n");
    BOOST_TEST(contains(error(read_matrix<std::int64_t, int>(path)), R"(in.tsv:3: field 1 is "007")"));
    BOOST_TEST(contains(error(read_matrix<Key, std::uint8_t>(path)), R"(in.tsv:2: field 2 is "300")"));
    BOOST_TEST(engine.run(read_matrix<Key, Key, std::int64_t>(path).sum()) == 9007199254740995);
    BOOST_TEST(contains(error(read_matrix<Key, Key, std::int64_t>(scratch.file("real.tsv", "a\tb\t1\na\tc\t1.5\n"))),
                        "real.tsv:2: field 3"));
    engine.run(read_matrix(scratch.path("real.tsv")).write(scratch.path("real.h5")));
    BOOST_TEST(contains(error(read_matrix<Key, Key, std::int64_t>(scratch.path("real.h5"))), "cannot hold"));
    BOOST_TEST(contains(error(read_matrix<int, int>(scratch.path("real.h5"))), R"(a key is "a")"));
  });
}

BOOST_AUTO_TEST_CASE(the_native_file_keeps_everything_and_has_repeatable_bytes) {
  const Scratch scratch;
  const std::string path = scratch.path("out.h5ad");
  const Both<std::string, Place, MinPlus<double>> odd(
      {{"100%", {"a", 1}, 0}, {std::string("\0\xff%41", 5), {"b", -1}, 2}, {"lone", {"c", 0}, HUGE_VAL}});
  std::set<std::string> contents;
  on_every_grid([&](Engine& engine) {
    Random random(42);
    for (int round = 0; round < 12; ++round) {
      const auto a = random_matrix(random);
      engine.run((a.matrix * a.matrix).write(path));
      BOOST_TEST(matches(engine, read_matrix<int, int>(path), a.plain * a.plain));
      BOOST_TEST(matches(engine, read_matrix<int, int>(path, {.transpose = true}), (a.plain * a.plain).transpose()));
    }
    engine.run(odd.matrix.write(path));
    BOOST_TEST(matches(engine, read_matrix<std::string, Place, double, MinPlus<double>>(path), odd.plain));
    BOOST_CHECK(engine.run(stored_type(path)).value_or(StoredType{}).semiring == "min-plus");
    contents.insert(content_of(path));
  });
  BOOST_TEST(contents.size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_damaged_native_file_gives_an_error_or_the_right_matrix) {
  Random random(43);
  const Scratch scratch;
  Engine engine;
  const Both<int, int> a({{1, 2, 3}, {4, 5, 6}});
  engine.run(a.matrix.write(scratch.path("good.h5ad")));
  const std::string good = content_of(scratch.path("good.h5ad"));
  int errors = 0;
  for (int round = 0; round < 300; ++round) {
    std::string bytes = round % 10 == 0 ? good.substr(0, 20 + random.below(good.size() - 20)) : good;
    char& victim = bytes[random.below(bytes.size())];
    victim = static_cast<char>(victim ^ (1 + random.below(255)));
    const std::string path = scratch.file("bad.h5ad", bytes);
    const std::string error = error_of([&] { BOOST_TEST(matches(engine, read_matrix<int, int>(path), a.plain)); });
    errors += error.starts_with(path) ? 1 : 0;
  }
  BOOST_TEST(errors > 280);
}

BOOST_AUTO_TEST_CASE(the_account_adds_up) {
  const Scratch scratch;
  const std::string path =
      scratch.file("in.csv", "# note\nTitle,,,\nfrom,to,n,x\n\na,b,1,x\na,b,2,x\n# more\n,,,\n#c,d,0,x\n");
  on_every_grid([&](Engine& engine) {
    ReadAccount account;
    engine.run(read_matrix(path, {.on_read = [&](const ReadAccount& given) { account = given; }}).sum());
    const TextAccount text = account.text.value_or(TextAccount{});
    BOOST_CHECK((std::array{text.lines, text.records, text.blank, text.comments, text.marked, text.fields_ignored} ==
                 std::array<std::uint64_t, 6>{9, 3, 2, 2, 1, 1}));
    BOOST_CHECK(text.titles == std::vector<std::string>{"Title,,,"} && text.header == "from,to,n,x");
    BOOST_CHECK((std::array{account.repeats, account.zeros, account.entries, account.rows, account.cols} ==
                 std::array<std::uint64_t, 5>{1, 1, 1, 2, 2}));
  });
}

BOOST_AUTO_TEST_SUITE_END()
