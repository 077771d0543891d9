// Lesson 2: score each line by joining its words to a dictionary.
//   tutorial_2_joins --input examples/data/kitchen.txt --scores examples/data/warmth.tsv

#include <trivet/pipes.hpp>

using WordInLine = std::pair<std::string, std::int64_t>;

static void place_words(std::pair<std::int64_t, std::string_view> line, trivet::Emit<WordInLine>& emit) {
  trivet::for_each_word(line.second, [&](std::string_view word) { emit({word, line.first}); });
}

int main(int argc, char** argv) {
  const trivet::Usage usage = {"Scores lines by their words.",
                               {{"input", "FILE", "a text"}, {"scores", "FILE", "a word and its score on each line"}}};
  return trivet::run_job(argc, argv, usage, [](trivet::Job& job) {
    const auto words = trivet::read_lines_with_offsets(job.args().required("input")).flat_map(place_words);
    const auto scores = trivet::read_records<std::pair<std::string, double>>(job.args().required("scores"));

    // A join gives (word, (offset, score)). Trivet measures the sides, and picks the method.
    const auto line_scores = words.group().join(scores.group()).values().sum_by_key();
    job.run(line_scores.sorted().write("-"));
  });
}
