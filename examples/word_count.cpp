// Counts the words of a text:  word_count --input FILE --output FILE

#include <trivet/pipes.hpp>

static void tokenize(std::string_view line, trivet::Emit<std::string>& emit) {
  trivet::for_each_word(line, [&](std::string_view word) { emit(word); });
}

int main(int argc, char** argv) {
  return trivet::run_job(argc, argv, [](trivet::Job& job) {  // adds --threads, --memory, --explain, --help
    auto counts = trivet::read_lines(job.args().required("input")).flat_map(tokenize).group_by(std::identity{}).size();
    job.run(counts.sorted().write(job.args().required("output")));
  });
}
