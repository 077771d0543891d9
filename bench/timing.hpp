#pragma once

#include <chrono>
#include <cstdio>
#include <fstream>
#include <map>
#include <trivet/matrix.hpp>

namespace bench {

using Graph = trivet::Matrix<std::int64_t, std::int64_t>;

struct Setting {
  std::string file;
  std::string output;
  trivet::EngineOptions options;
};

/// Each prints the seconds, then numbers that run.py compares with the peers'.
using Works = std::map<std::string, void (*)(const Setting&)>;
Works algebra_works();
Works graph_works();
Works pipe_works();

inline std::size_t peak_memory() {
  std::ifstream status("/proc/self/status");
  std::size_t kibibytes = 0;
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  status >> kibibytes;
  return 1024 * kibibytes;
}

template <class F>
double seconds_for(const F& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// On an engine of its own, so that the timed engine starts with no memory mapped.
template <class Matrix>
Matrix stored(const Setting& setting, const Matrix& formula) {
  return trivet::Engine(setting.options).run(formula.materialize());
}

inline Graph loaded(const Setting& setting) {
  return stored(setting, trivet::read_matrix<std::int64_t, std::int64_t>(setting.file));
}

template <class Matrix>
void time_matrix(const Setting& setting, const Matrix& formula) {
  trivet::Engine engine(setting.options);
  Matrix result = formula;
  const double seconds = seconds_for([&] { result = engine.run(formula.materialize()); });
  const auto values = result.template map_values<trivet::PlusTimes<double>>(std::identity{});
  std::printf("%.6f %.17g %.17g\n", seconds, engine.run(values.norm(trivet::Norm::l0)),
              engine.run(values.norm(trivet::Norm::l2)));
}

}  // namespace bench
