// Records to files and back, and tables of named fields.

#include <atomic>

#include "support/pipes.hpp"

using namespace trivet;
using namespace testing;

BOOST_AUTO_TEST_SUITE(records_test)

namespace {

struct Reading {
  std::string place;
  std::optional<double> level;
  std::optional<std::string> note;
  std::uint64_t id = 0;
  bool checked = false;

  friend bool operator==(const Reading&, const Reading&) = default;
};

using Count = std::pair<std::string, int>;

std::vector<Reading> random_readings(int count) {
  Random random(40);
  std::vector<Reading> all;
  for (int i = 0; i < count; ++i) {
    all.push_back(
        {random.text("ab #=,;\t\"\n'", 6), random.real() - 0.5, random.text("-x ", 2), random.bits(), i % 2 == 0});
    if (i % 5 == 0) all.back().level.reset();
    if (i % 7 == 0) all.back().note.reset();
  }
  return all;
}

/// Its lines in order, with spaces between fields.
std::string text_of(const Table& table) {
  const Scratch scratch;
  std::string text;
  on_every_engine([&](Engine& engine) {
    engine.run(table.write(scratch.path("out.tsv")));
    std::vector<std::string> lines = engine.run(read_lines(scratch.path("out.tsv")).collect());
    std::sort(lines.begin() + 1, lines.end());
    std::string own;
    for (const std::string& line : lines) own += (own.empty() ? "" : " / ") + line;
    std::ranges::replace(own, '\t', ' ');
    BOOST_TEST((text.empty() || own == text));
    text = own;
  });
  return text;
}

}  // namespace

BOOST_AUTO_TEST_CASE(what_is_written_reads_back) {
  const Scratch scratch;
  const std::vector<Reading> all = random_readings(6000);
  const auto pipe = from_values(all);
  on_every_engine([&](Engine& engine) {
    for (const char* name : {"out.tsv", "out.csv", "out.csv.gz"}) {
      engine.run(pipe.write(scratch.path(name)));
      BOOST_TEST((engine.run(read_records<Reading>(scratch.path(name)).collect()) == all), name);
    }
    engine.run(pipe.write_parts(scratch.path("parts"), {.header = {"a", "b", "c", "d", "e"}, .extension = ".csv"}));
    BOOST_CHECK(
        engine.run(read_records<Reading>(InputPath(scratch.path("parts")).completed(), {.header = true}).collect()) ==
        all);
    engine.run(pipe.write_binary(scratch.path("out.bin")));
    BOOST_CHECK(engine.run(read_binary<Reading>(scratch.path("out.bin")).collect()) == all);
    const auto places =
        from_values<std::string>({"sep=;", "@bo", "#", "a b", "%"}).concat(pipe.map(std::mem_fn(&Reading::place)));
    for (const char* name : {"one.tsv", "one.csv"}) {
      engine.run(places.write(scratch.path(name)));
      BOOST_CHECK(engine.run(read_records<std::string>(scratch.path(name)).collect()) == engine.run(places.collect()));
    }
  });
}

BOOST_AUTO_TEST_CASE(a_file_as_a_spreadsheet_saves_it_gives_the_same_records) {
  const Scratch scratch;
  const std::string file = scratch.file("in.csv", "\xEF\xBB\xBFName;Count\r\n tea ; 2\r\n\r\n# a note\r\n\"jam\";3");
  BOOST_CHECK(gives(read_records<Count>(file), {{"tea", 2}, {"jam", 3}}));
  BOOST_CHECK(
      gives(read_records<std::pair<int, std::string>>(file, {.fields = {"count", "name"}}), {{2, "tea"}, {3, "jam"}}));
  BOOST_CHECK(gives(read_records<std::pair<std::string, double>>(scratch.file("de.csv", "tea;2,5\njam;3\n")),
                    {{"tea", 2.5}, {"jam", 3}}));
  BOOST_TEST(
      contains(error_of([&] { Engine().run(read_records<Count>(scratch.file("wide.tsv", "a\t1\t2\n")).collect()); }),
               "3 fields"));
}

BOOST_AUTO_TEST_CASE(a_bad_line_is_an_error_unless_it_is_trapped) {
  const Scratch scratch;
  std::string text;
  for (int line = 1; line <= 20000; ++line)
    text += line == 15000 ? "a\t1.5\n" : line == 15001 ? "a\n" : line == 19000 ? "a\t3000000000\n" : "a\t1\n";
  const std::string file = scratch.file("in.tsv", text);
  const auto trapped = try_read_records<Count>(file);
  on_every_engine([&](Engine& engine) {
    BOOST_TEST(contains(error_of([&] { engine.run(read_records<Count>(file).size()); }),
                        "in.tsv:15000: field 2 is \"1.5\", not a whole number"));
    BOOST_TEST(engine.run(trapped.tolerate(3).size()) == 19997);
    BOOST_TEST(contains(error_of([&] { engine.run(trapped.tolerate(2).size()); }), "3 records failed"));
    const auto failed = engine.run(trapped.failed.collect());
    BOOST_TEST(failed.at(1).record == "a");
    BOOST_TEST(contains(failed.at(2).error, "in.tsv:19000:"));
  });
  const auto numbers =
      from_values<std::string>({"1", "x"}).try_map([](const std::string& digits) { return std::stoi(digits); });
  BOOST_CHECK(gives(numbers.passed, {1}));
  BOOST_TEST(Engine().run(numbers.failed.collect()).at(0).record == "x");
}

BOOST_AUTO_TEST_CASE(a_file_is_not_cut_within_a_long_field) {
  using Pair = std::pair<int, std::string>;
  std::string lines;
  for (int i = 0; i < 60000; ++i) lines += "word\n";
  const Scratch scratch;
  for (const std::string& field : {lines + "z", std::string(300000, 'x')}) {
    std::vector<Pair> records(20000, {1, "plain"});
    records[9000] = {2, field};
    const std::string path = scratch.file("long.csv", "");
    Engine().run(from_values(records).write(path));
    for (const std::size_t partitions : {2, 3, 7})
      BOOST_CHECK(Engine({.partitions = partitions}).run(read_records<Pair>(path).collect()) == records);
  }
}

BOOST_AUTO_TEST_CASE(a_bad_line_at_the_top_is_not_lost) {
  const Scratch scratch;
  const auto failures = [&](const char* text) {
    return Engine().run(try_read_records<Count>(scratch.file("in.csv", text)).failed.size());
  };
  BOOST_TEST(failures("pot,?\ntea,3\njam,4\n") == 1);
  BOOST_TEST(failures("ERROR\ntea,x\ntea,3\njam,4\n") == 2);
  Engine engine;
  engine.run(read_records<Count>(scratch.file("in.csv", "Sales\nitem,n\ntea,3\njam,4\n")).size());
  BOOST_CHECK(engine.counters() ==
              CounterValues({{{"Trivet", "lines taken for a header"}, 1}, {{"Trivet", "title lines"}, 1}}));
}

BOOST_AUTO_TEST_CASE(a_record_without_any_field_is_not_lost_as_a_blank_line) {
  const Scratch scratch;
  const std::string path = scratch.file("out.tsv", "old\n");
  const auto levels = from_values<std::optional<double>>({1.5, std::nullopt});
  BOOST_TEST(contains(error_of([&] { Engine().run(levels.write(path)); }), "write_binary"));
}

BOOST_AUTO_TEST_CASE(a_table_adds_up_what_a_spreadsheet_shows) {
  const Scratch scratch;
  const auto sums = [&](const char* text, const TextOptions& options) {
    return text_of(
        Engine().run(open_table(scratch.file("in.csv", text), options)).group_by("k", {{Reduction::sum, "v"}}));
  };
  BOOST_TEST(sums("k;v\na;1,5\na;2,25\n", {.decimal = ','}) == "k v / a 3.75");
  const char* const with_total = "k,j,v\na,x,1\na,y,2\nTotal,,3\n";
  BOOST_TEST(contains(error_of([&] { sums(with_total, {}); }), "in.csv:4: this line may be the total"));
  BOOST_TEST(sums(with_total, {.totals = Totals::drop}) == "k v / a 3");
  BOOST_TEST(sums(with_total, {.totals = Totals::keep}) == "k v / Total 3 / a 3");
  BOOST_TEST(contains(error_of([&] { sums("k,v\na,9223372036854775807\na,1\n", {}); }), "overflows"));
}

BOOST_AUTO_TEST_CASE(a_bad_cell_of_a_table_is_traced_to_its_line) {
  const Scratch scratch;
  const Table orders = Engine().run(open_table(scratch.file("in.csv", "k,v,w\nx,1,2\n\nb,x,3\nc,4,\n")));
  const Table keys = read_table(scratch.file("keys.csv", "b\nc\n"), "k");
  const auto refused = [](const Table& table) { return error_of([&] { text_of(table); }); };
  const auto v = [](const Table::Row& row) { return row.number("v"); };
  for (const Table& table : {orders.map("u", v), orders.sort_by(v), keys.join(orders, "k").filter(v),
                             orders.group_by("k", {{Reduction::sum, "v"}}), Table(orders.records<int>("v"), "v")})
    BOOST_TEST(contains(refused(table), R"(in.csv:4: the field "v" is "x", not a)"));
  BOOST_TEST(contains(refused(orders.map("u", [](const auto& row) { return row.integer("w"); })), "in.csv:5: "));
  BOOST_TEST(contains(refused(orders.insert("v", "y").map("u", v)), R"(the field "v" is "y", not a number)"));
}

BOOST_AUTO_TEST_CASE(an_error_value_of_a_spreadsheet_is_not_lost_as_a_comment) {
  const Scratch scratch;
  const auto pairs = read_records<std::pair<int, int>>(scratch.file("in.csv", "1,2\n# a note\n#N/A,3\n4,5\n"));
  BOOST_TEST(contains(error_of([&] { Engine().run(pairs.collect()); }), "in.csv:3: "));
}

BOOST_AUTO_TEST_CASE(a_table_loses_no_row_to_its_header) {
  const Scratch scratch;
  const auto opened = [&](const char* text) { return text_of(Engine().run(open_table(scratch.file("in.csv", text)))); };
  BOOST_TEST(opened(",k,v\n0,a,2\n1,a,3\n") == R"("" k v / 0 a 2 / 1 a 3)");
  BOOST_TEST(opened("k,\na,2\nb,3\n") == R"(k "" / a 2 / b 3)");
  BOOST_TEST(opened("city\nNew York\nSan Jose\nRome\n") == "city / New York / Rome / San Jose");
  BOOST_TEST(opened("Title here\nk,v\na,1\nb,2\n") == "k v / a 1 / b 2");
  BOOST_TEST(opened("Title,,\n,,\nk,j,v\na,x,1\nb,y,2\n") == "k j v / a x 1 / b y 2");
  BOOST_TEST(opened("k;v\na;1,5\nb;2,5\n") == "k v / a 1,5 / b 2,5");
  BOOST_TEST(
      contains(error_of([&] { opened("# of items,name\n1,a\n2,b\n"); }), "in.csv:1: this line may be a comment"));
  BOOST_TEST(contains(error_of([&] { opened("city\nParis, France\nRome, Italy\n"); }), "may be a title"));
}

BOOST_AUTO_TEST_CASE(a_job_test_takes_a_source_for_each_path_and_starts_afresh) {
  JobTest test([](Job& job) { job.run(read_lines(std::vector<std::string>{"a", "b"}).write_lines("a")); });
  test.source_text("a", "1\n");
  BOOST_TEST(contains(error_of([&] { test.run(); }), "b: the test has no source"));
  BOOST_TEST(test.source_text("b", "2\n").run().run().sink_text("a") == "1\n2\n");
}

BOOST_AUTO_TEST_CASE(a_binary_file_of_version_1_opens_and_damage_is_found) {
  const Scratch scratch;
  const std::string whole = content_of(TRIVET_SOURCE "/tests/data/records_1.bin");
  BOOST_CHECK(gives(read_binary<Count>(scratch.file("whole", whole)), {{"tea", 2}, {"jam", -3}}));
  BOOST_TEST(contains(error_of([&] { Engine().run(read_binary<Reading>(scratch.path("whole")).collect()); }),
                      "its records are"));
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] ^= 1;
    for (const std::string& bad : {whole.substr(0, at), flipped})
      BOOST_CHECK_THROW(Engine().run(read_binary<Count>(scratch.file("bad", bad)).collect()), Error);
  }
}

BOOST_AUTO_TEST_CASE(any_key_names_a_folder_inside_the_output) {
  const Scratch scratch;
  const std::vector<std::pair<Count, int>> all = {
      {{"..", 1}, 1}, {{"a/b=c", 2}, 2}, {{"", 1}, 3}, {{"_x", -1}, 4}, {{"..", 1}, 5}};
  for (const std::vector<std::string>& names : {std::vector<std::string>(), {"item", "year"}}) {
    Engine().run(from_values(all).write_partitioned(scratch.path("out"), names));
    BOOST_CHECK(gives(read_partitioned<Count, int>(scratch.path("out")), all));
  }
  BOOST_TEST(content_of(scratch.path("out/item=%2E./year=1/part-00000")) == "1\n5\n");
  BOOST_TEST(scratch.files() == 1);
}

BOOST_AUTO_TEST_CASE(a_folder_is_replaced_whole_and_only_if_a_run_made_it) {
  const Scratch scratch;
  const auto numbers = from_values<int>({1, 2});
  Engine engine;
  engine.run(numbers.write_parts(scratch.path("out")));
  BOOST_CHECK_THROW(engine.run(numbers.map([](int) -> int { throw Error("no"); }).write_parts(scratch.path("out"))),
                    Error);
  BOOST_TEST(content_of(scratch.path("out/part-00000")) == "1\n2\n");
  const std::string own = scratch.file("out/notes.txt", "mine");
  BOOST_TEST(contains(error_of([&] { engine.run(numbers.write_parts(scratch.path("out"))); }), "notes.txt"));
  BOOST_TEST(content_of(own) == "mine");
  std::filesystem::remove(scratch.path("out/_SUCCESS"));
  BOOST_TEST(contains(error_of([&] { engine.run(read_lines(InputPath(scratch.path("out")).completed()).collect()); }),
                      "_SUCCESS"));
}

BOOST_AUTO_TEST_CASE(a_range_of_dates_names_each_period) {
  const Scratch scratch;
  for (const char* name : {"02-28", "02-29", "03-01", "03-31T01", "03-31T03"})
    static_cast<void>(scratch.file(name, name));
  const auto read = [&](const char* pattern, const DateRange& range) {
    return read_lines(dated_paths(scratch.path(pattern), range));
  };
  BOOST_CHECK(gives(read("%m-%d", date_range("2024-02-28", "2024-03-01")), {"02-28", "02-29", "03-01"}));
  BOOST_CHECK(
      gives(read("%m-%dT%H", date_range("2024-03-31T01", "2024-03-31 03", "Europe/Paris")), {"03-31T01", "03-31T03"}));
  BOOST_TEST(
      contains(error_of([&] { Engine().run(read("%m-%d", date_range("2024-03", "2024-03")).collect()); }), "03-02"));
  for (const char* bad : {"2023-02-29", "9/3/2024", "2025"})
    BOOST_CHECK_THROW(static_cast<void>(date_range(bad, "2024")), UsageError);
}

BOOST_AUTO_TEST_CASE(a_users_source_and_sink_get_each_task_once) {
  const auto source =
      from_source<int>("squares", 5, [](std::size_t task, Emit<int>& emit) { emit(static_cast<int>(task * task)); });
  struct Adder {
    std::atomic<int>* total;
    int own = 0;
    void operator()(int value) { own += value; }
    void finish() const { *total += own; }
  };
  std::atomic<int> total = 0;
  on_every_engine([&](Engine& engine) {
    engine.run(source.write_to("adder", [&](std::size_t) { return Adder{&total}; }).zip(source.for_each([&](int value) {
      total += value;
    })));
    BOOST_TEST(total.exchange(0) == 60);
  });
}

BOOST_AUTO_TEST_CASE(a_job_is_tested_without_files) {
  JobTest test([](Job& job) {
    const Counter seen("words", "seen");
    const auto words = read_lines(job.args().required("input")).inspect([seen](std::string_view) { seen.add(); });
    job.run(words.as_keys().size().sorted().write("/nowhere/counts.csv"));
    job.run(read_records<Count>("/nowhere/counts.csv").values().write_binary("/nowhere/numbers"));
  });
  test.arg("input", "--in").source<std::string>("--in", {"b", "a", "b"}).run();
  BOOST_TEST(test.sink_text("/nowhere/counts.csv") == "a,1\nb,2\n");
  BOOST_CHECK(test.sink<int>("/nowhere/numbers") == std::vector({1, 2}));
  BOOST_TEST(test.counter("words", "seen") == 3);
  BOOST_CHECK_THROW(static_cast<void>(test.sink<double>("/nowhere/numbers")), UsageError);
  BOOST_CHECK_THROW(test.arg("typo").run(), UsageError);
}

BOOST_AUTO_TEST_CASE(named_fields) {
  const Scratch scratch;
  const Table sales = Engine().run(
      open_table(scratch.file("in.csv", "shop,item,n\na,tea,2\na,jam,\nb,tea,-4.5\na,tea,9007199254740993\n")));
  const Table places = read_table(scratch.file("places.tsv", "a\tnorth\nc\teast\n"), {"shop", "place"});
  using Row = Table::Row;
  BOOST_TEST(text_of(sales.group_by("shop", {{Reduction::size, ""},
                                             {Reduction::sum, "n"},
                                             {Reduction::min, "n", "least"},
                                             {Reduction::concatenation, "item", "items", "+"},
                                             {Reduction::last, "item"}})) ==
             "shop size n least items item / a 3 9007199254740995 2 tea+jam+tea tea / b 1 -4.5 -4.5 tea tea");
  BOOST_TEST(text_of(sales.take(3).group_by("item", {{Reduction::mean, "n"}, {Reduction::deviation, "n", "d"}})) ==
             "item n d / jam   / tea -1.25 3.25");
  BOOST_TEST(text_of(sales.unique("shop").join(places, "shop", JoinKind::outer)) ==
             "shop place / a north / b  / c east");
  BOOST_TEST(text_of(places.discard("shop").cross(sales.unique("shop")).filter([](const Row& row) {
               return row["place"] == "east";
             })) == "place shop / east a / east b");
  const auto halves = [](const Row& row) {
    return std::vector{std::pair(row["place"].substr(0, 2), 1), std::pair(row["place"].substr(2), 2)};
  };
  BOOST_TEST(text_of(places.take(1).flat_map({"place", "half"}, halves).insert("x", "y")) ==
             "shop place half x / a no 1 y / a rth 2 y");
  const Table wide = sales.take(3).pivot("item", "n", {"tea", "jam"}, "0");
  BOOST_TEST(text_of(wide) == "shop tea jam / a 2  / b -4.5 0");
  BOOST_TEST(text_of(wide.unpivot({"tea", "jam"}, "item", "n")) ==
             "shop item n / a jam  / a tea 2 / b jam 0 / b tea -4.5");
  BOOST_TEST(text_of(Table(from_values<Count>({{"west", 7}}), {"place", "shop"}).concat(places).rename("shop", "id")) ==
             "place id / east c / north a / west 7");

  BOOST_TEST(contains(error_of([&] { text_of(sales.pivot("item", "n", {"tea", "jam"})); }), "two rows"));
  BOOST_TEST(
      contains(error_of([&] { Engine().run(sales.records<Count>({"item", "n"}).collect()); }), "\"n\" is empty"));
  BOOST_TEST(contains(error_of([&] { static_cast<void>(sales.project("price")); }), "\"shop\" \"item\" \"n\""));
  BOOST_CHECK_THROW(static_cast<void>(sales.join(sales, "shop")), UsageError);
  Engine().run(sales.take(3).project("n").write(scratch.path("out.csv")));
  BOOST_TEST(content_of(scratch.path("out.csv")) == "n\n2\n\"\"\n-4.5\n");
}

BOOST_AUTO_TEST_SUITE_END()
