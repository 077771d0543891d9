// Trivet's side of the benchmarks that go through the C++ API:  trivet_bench WORK FILE OUTPUT THREADS [MEMORY]
// It prints the seconds, the peak memory, and numbers to compare with the peers'.

#include "timing.hpp"

namespace {

using namespace bench;
using trivet::Norm;

/// The time of one step with its convergence test, as the difference between a long run and a short one.
Sample time_step(const Setting& setting) {
  constexpr std::size_t few = 5;
  constexpr std::size_t many = 205;
  trivet::Engine engine(setting.options);
  const Graph graph = loaded(setting);
  double length = 0;
  const auto run = [&](std::size_t steps) {
    return seconds_for(
        [&] { length = engine.run(trivet::pagerank(engine, graph, {.steps = steps}).scores.norm(Norm::l2)); });
  };
  const double short_run = std::min(run(few), run(few));
  const double long_run = run(many);
  return {(long_run - short_run) / (many - few), 0, {length}};
}

/// Twenty steps from a loaded graph, by the built-in PageRank or by the loop that a user would write.
Sample time_twenty_steps(const Setting& setting, bool built_in) {
  constexpr int steps = 20;
  trivet::Engine engine(setting.options);
  const Graph follows = loaded(setting);
  auto rank = follows.nodes();
  std::function<void(int)> advance = [](int) {};
  Sample sample = measured([&] {
    if (built_in) {
      rank = trivet::pagerank(engine, follows, {.steps = steps}).scores;
      return;
    }
    const auto nodes = follows.nodes().persist();
    const auto start = (nodes * (1 / engine.run(nodes.sum()))).persist();
    const auto teleport = (0.15 * start).persist();
    const auto walk = follows.normalize_rows(Norm::l1).persist();
    rank = start;
    advance = [&, walk, teleport](int count) {
      for (int step = 0; step < count; ++step) rank = engine.run((0.85 * (rank * walk) + teleport).materialize());
    };
    advance(steps);
  });
  // The loop loses the rank of dead ends; once it has converged, that changes only the scale.
  built_in ? void(rank = trivet::pagerank(engine, follows).scores) : advance(150);
  sample.checks = {engine.run(rank.norm(Norm::l2)) / engine.run(rank.sum())};
  return sample;
}

/// What a step of a loop costs beyond its kernels, on a graph so small that they cost nothing.
Sample time_overhead(const Setting& setting) {
  constexpr int steps = 20000;
  trivet::Engine engine(setting.options);
  const auto walk = loaded(setting).normalize_rows(Norm::l1).persist();
  const auto teleport = (0.15 * walk.nodes()).persist();
  auto rank = teleport;
  const double seconds = seconds_for([&] {
    for (int step = 0; step < steps; ++step) rank = engine.run((0.85 * (rank * walk) + teleport).materialize());
  });
  return {seconds / steps};
}

/// Until the file is on the disk. The suite checks the file.
Sample time_write(const Setting& setting, const Graph& a) {
  trivet::Engine engine(setting.options);
  return measured([&] { engine.run(a.write(setting.output)); });
}

}  // namespace

int main(int argc, char** argv) {
  Works works = {
      {"load", [](const Setting& s) { return time_matrix(s, trivet::read_matrix<Id, Id>(s.file)); }},
      {"load-text",
       [](const Setting& s) { return time_matrix(s, trivet::read_matrix<std::string, std::string>(s.file)); }},
      {"load-records",
       [](const Setting& s) { return time_matrix(s, to_matrix(trivet::read_records<trivet::Entry<Id, Id>>(s.file))); }},
      {"write", [](const Setting& s) { return time_write(s, loaded(s)); }},
      {"transpose-file",
       [](const Setting& s) { return time_write(s, trivet::read_matrix<Id, Id>(s.file).transpose()); }},
      {"step", time_step},
      {"built-in", [](const Setting& s) { return time_twenty_steps(s, true); }},
      {"loop", [](const Setting& s) { return time_twenty_steps(s, false); }},
      {"overhead", time_overhead},
  };
  works.merge(algebra_works());
  works.merge(graph_works());
  works.merge(pipe_works());
  works.merge(limit_works());
  if (argc < 5 || !works.contains(argv[1])) {
    std::fputs("usage: trivet_bench WORK FILE OUTPUT THREADS [MEMORY]; scripts/bench calls it\n", stderr);
    return 2;
  }
  const Sample sample = works.at(argv[1])(
      {argv[2], argv[3], {.threads = std::stoul(argv[4]), .memory = argc > 5 ? trivet::parse_bytes(argv[5]) : 0}});
  std::print("{} {}", sample.seconds, sample.memory);
  for (const double check : sample.checks) std::print(" {}", check);
  std::println("");
}
