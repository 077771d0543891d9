// Counts words with a mapper and a reducer:
//
//   streaming_word_count --map < text | LC_ALL=C sort | streaming_word_count --reduce
//   streaming_word_count --run local IN OUT
//   streaming_word_count --run hadoop IN OUT

#include <trivet/pipes.hpp>

static void split(std::string_view line, trivet::Collector& out) {
  trivet::for_each_word(line, [&](std::string_view word) { out(word, 1); });
}

static void add(std::string_view word, trivet::Values<std::int64_t> counts, trivet::Collector& out) {
  std::int64_t total = 0;
  for (const std::int64_t count : counts) total += count;
  out(word, total);
}

int main(int argc, char** argv) {
  const trivet::Phase adder = trivet::reducer<std::string, std::int64_t>(add);
  return trivet::run_script(
      argc, argv, {.name = "word count", .mapper = trivet::mapper(split), .combiner = adder, .reducer = adder});
}
