#pragma once

#include "support/testing.hpp"
#include "trivet/pipes.hpp"

namespace testing {

using Pairs = std::vector<std::pair<std::string, int>>;

/// The values count up from 0.
inline Pairs random_pairs(Random& random, int count, int keys) {
  Pairs pairs;
  for (int i = 0; i < count; ++i) pairs.emplace_back("key" + std::to_string(random.skewed(keys)), i);
  return pairs;
}

/// In memory with one partition and with several, and in so little memory that everything spills.
inline void on_every_engine(trivet::detail::FunctionRef<void(trivet::Engine&)> check) {
  for (const trivet::EngineOptions& options :
       {trivet::EngineOptions{.threads = 1}, {.threads = 7, .partitions = 5}, {.threads = 2, .memory = 200000}}) {
    trivet::Engine engine(options);
    check(engine);
  }
}

template <class T>
std::vector<T> in_order(std::vector<T> records) {
  std::sort(records.begin(), records.end());
  return records;
}

/// Whether the pipe has these records, in any order, on every engine.
template <class T>
bool gives(const trivet::Pipe<T>& pipe, std::vector<T> expected) {
  bool same = true;
  expected = in_order(std::move(expected));
  on_every_engine([&](trivet::Engine& engine) { same = same && in_order(engine.run(pipe.collect())) == expected; });
  return same;
}

}  // namespace testing
