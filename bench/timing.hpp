#pragma once

#include <chrono>
#include <cstdio>
#include <fstream>
#include <map>
#include <print>
#include <trivet/matrix.hpp>

namespace bench {

using Id = std::int64_t;
using Graph = trivet::Matrix<Id, Id>;

struct Setting {
  std::string file;
  std::string output;
  trivet::EngineOptions options;
};

struct Sample {
  double seconds = 0;
  double memory = 0;                ///< the peak, in bytes
  std::vector<double> checks = {};  ///< numbers that all sides must agree on
};

using Works = std::map<std::string, std::function<Sample(const Setting&)>>;
Works algebra_works();
Works graph_works();
Works pipe_works();
Works limit_works();

inline double memory(std::string_view name) {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word && word != name;) {
  }
  status >> kibibytes;
  return 1024 * kibibytes;
}

/// In seconds, on the clock of a profile's samples.
inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline double seconds_for(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// By the rules of peers/measuring.py. `drop` frees a result before the work is repeated.
inline Sample measured(const std::function<void()>& work, const std::function<void()>& drop = [] {}) {
  constexpr double brief = 0.02;
  std::ofstream("/proc/self/clear_refs") << 5;
  const double before = memory("VmRSS:");
  const double start = now();
  Sample sample = {seconds_for(work), memory("VmHWM:") - before};
  for (double spent = sample.seconds; spent < brief || (spent == sample.seconds && spent < 5 * brief);) {
    drop();
    const double seconds = seconds_for(work);
    sample.seconds = std::min(sample.seconds, seconds);
    spent += seconds;
  }
  std::println(stderr, "timed from {:.6f} to {:.6f}", start, now());
  return sample;
}

/// On an engine of its own, so that the timed engine starts with no memory mapped.
template <class Matrix>
Matrix stored(const Setting& setting, const Matrix& formula) {
  return trivet::Engine(setting.options).run(formula.materialize());
}

inline Graph loaded(const Setting& setting) { return stored(setting, trivet::read_matrix<Id, Id>(setting.file)); }

/// With all nodes on both axes, as the peers' square matrices have them.
template <class Matrix>
Matrix square(const Setting& setting, const Matrix& graph) {
  return stored(setting, graph.with_nodes(graph.nodes()));
}

inline auto word_counts(const std::string& file) {
  const auto tokenize = [](std::string_view line, trivet::Emit<std::string>& emit) {
    trivet::for_each_word(line, [&](std::string_view word) { emit(word); });
  };
  return trivet::read_lines(file).flat_map(tokenize).group_by(std::identity{}).size();
}

/// As `checks_of` in peers/case.py.
template <class Row, class Col, class S>
std::vector<double> checks_of(trivet::Engine& engine, const trivet::Matrix<Row, Col, double, S>& result) {
  const auto values = result.template map_values<trivet::PlusTimes<double>>([](double x) { return std::abs(x); });
  const auto weighted = [&](const auto& sums) {
    return engine.run(
        sums.map_entries([](Id key, auto, double sum) { return static_cast<double>(key % 1009) * sum; }).sum());
  };
  double sum = engine.run(values.sum());
  if constexpr (std::same_as<Row, Id>) sum += weighted(values.row_sums());
  if constexpr (std::same_as<Col, Id>) sum += (std::same_as<Row, Id> ? 2 : 1) * weighted(values.col_sums().transpose());
  return {engine.run(values.norm(trivet::Norm::l2)), sum};
}

/// Until the matrix that `compute(engine)` returns is stored. `check(engine, result)` gives the checks.
template <class Compute, class Check>
Sample time_result(const Setting& setting, const Compute& compute, const Check& check) {
  trivet::Engine engine(setting.options);
  std::optional<decltype(engine.run(compute(engine).materialize()))> result;
  Sample sample = measured([&] { result = engine.run(compute(engine).materialize()); }, [&] { result.reset(); });
  sample.checks = check(engine, result.value());
  return sample;
}

template <class Row, class Col, class S>
Sample time_matrix(const Setting& setting, const trivet::Matrix<Row, Col, double, S>& formula) {
  return time_result(setting, [&](trivet::Engine&) { return formula; }, checks_of<Row, Col, S>);
}

}  // namespace bench
