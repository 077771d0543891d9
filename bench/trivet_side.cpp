// Trivet's side of the benchmarks that go through the C++ API:  trivet_bench WORK FILE OUTPUT THREADS [MEMORY]
// It prints the seconds, then numbers that bench/run.py compares with the peers'.

#include "timing.hpp"

namespace {

using namespace bench;
using trivet::Norm;

/// The time of one step with its convergence test, as the difference between a long run and a short one.
void time_step(const Setting& setting) {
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
  std::printf("%.6f %.17g\n", (long_run - short_run) / (many - few), length);
}

/// Twenty steps from a loaded graph, by the built-in PageRank or by the loop that a user would write.
void time_twenty_steps(const Setting& setting, bool built_in) {
  constexpr int steps = 20;
  trivet::Engine engine(setting.options);
  const Graph follows = loaded(setting);
  auto rank = follows.nodes();
  std::function<void(int)> advance = [](int) {};
  const double seconds = seconds_for([&] {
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
  advance(100);  // the loop loses the rank of dead ends; once it has converged, that changes only the scale
  std::printf("%.6f %.17g\n", seconds, engine.run(rank.norm(Norm::l2)) / engine.run(rank.sum()));
}

void time_square(const Setting& setting) {
  const Graph a = loaded(setting);
  time_matrix(setting, a * a);
}

/// From a matrix in memory until the file is on the disk. run.py checks the file.
void time_write(const Setting& setting) {
  const Graph a = loaded(setting);
  trivet::Engine engine(setting.options);
  std::printf("%.6f\n", seconds_for([&] { engine.run(a.write(setting.output)); }));
}

/// What a step of a loop costs beyond its kernels, on a graph so small that they cost nothing.
void time_overhead(const Setting& setting) {
  constexpr int steps = 20000;
  trivet::Engine engine(setting.options);
  const auto walk = loaded(setting).normalize_rows(Norm::l1).persist();
  const auto teleport = (0.15 * walk.nodes()).persist();
  auto rank = teleport;
  const double seconds = seconds_for([&] {
    for (int step = 0; step < steps; ++step) rank = engine.run((0.85 * (rank * walk) + teleport).materialize());
  });
  std::printf("%.9f\n", seconds / steps);
}

}  // namespace

int main(int argc, char** argv) {
  Works works = {
      {"load", [](const Setting& s) { time_matrix(s, trivet::read_matrix<std::int64_t, std::int64_t>(s.file)); }},
      {"load-text", [](const Setting& s) { time_matrix(s, trivet::read_matrix<std::string, std::string>(s.file)); }},
      {"write", time_write},
      {"square", time_square},
      {"transpose", [](const Setting& s) { time_matrix(s, loaded(s).transpose()); }},
      {"step", time_step},
      {"built-in", [](const Setting& s) { time_twenty_steps(s, true); }},
      {"loop", [](const Setting& s) { time_twenty_steps(s, false); }},
      {"overhead", time_overhead},
  };
  works.merge(algebra_works());
  works.merge(graph_works());
  works.merge(pipe_works());
  if (argc < 5 || !works.contains(argv[1])) {
    std::fputs("usage: trivet_bench WORK FILE OUTPUT THREADS [MEMORY]; scripts/bench calls it\n", stderr);
    return 2;
  }
  works.at(argv[1])(
      {argv[2], argv[3], {.threads = std::stoul(argv[4]), .memory = argc > 5 ? trivet::parse_bytes(argv[5]) : 0}});
}
