// Lesson 1: read lines, change them, and count words.  tutorial_1_lines --input examples/data/kitchen.txt

#include <trivet/pipes.hpp>

static void tokenize(std::string_view line, trivet::Emit<std::string>& emit) {
  trivet::for_each_word(line, [&](std::string_view word) { emit(word); });
}

int main(int argc, char** argv) {
  return trivet::run_job(argc, argv, [](trivet::Job& job) {
    // A pipe is a plan. Nothing is read until a run needs it.
    const auto numbered = trivet::read_lines_with_offsets(job.args().required("input"));
    job.run(numbered.write("-"));

    // Each step makes a new pipe. A function sees text as a view, or as a copy if it asks for a string.
    const auto lines = numbered.values();
    job.run(lines.map([](std::string_view line) { return std::string(line.rbegin(), line.rend()); })
                .take(1)
                .write_lines("-"));

    // flat_map makes any number of records from each, and a group brings equal keys together.
    const auto counts = lines.flat_map(tokenize).group_by(std::identity{}).size();
    const auto commonest_first = [](const auto& count) { return std::pair(-count.second, count.first); };
    job.run(counts.sort_by(commonest_first).take(3).write("-"));
  });
}
