// Lesson 4: runs as values, inside an application of your own.

#include <future>
#include <iostream>
#include <trivet/pipes.hpp>

int main() {
  trivet::Engine engine;
  const auto numbers = trivet::from_values<double>({1, 2, 3, 4, 10});

  // What zipped executions share is computed once.
  const auto [total, count] = engine.run(numbers.sum().get().zip(numbers.size().get()));
  std::cout << total.value_or(0) << " in " << count.value_or(0) << '\n';

  // A loop plans each step from the last result. This one drops what lies far above the mean, until nothing does.
  const trivet::Counter dropped("values", "dropped");
  const auto drop_outliers = [dropped](const std::pair<trivet::Pipe<double>, bool>& state) {
    const auto is_near = [dropped](double value, double mean) {
      if (value > 2 * mean) dropped.add();
      return value <= 2 * mean;
    };
    return state.first.filter_with(state.first.aggregate(trivet::agg::mean()), is_near)
        .materialize()
        .zip(trivet::get_counters(true))
        .map([](const auto& both) { return std::pair(both.first, both.second.empty()); });
  };
  const auto settled =
      trivet::repeat_until(std::pair(numbers, false), [](const auto& state) { return state.second; }, drop_outliers);
  engine.run(settled.flat_map([](const auto& state) { return state.first.write("-"); }));

  // Any thread may call run, so an application need not wait for it.
  const auto lines = trivet::read_lines("no such file").collect().recover([](const std::exception&) {
    return trivet::just(std::vector<std::string>{"a default"});
  });
  auto later = std::async([&] { return engine.run(lines); });
  std::cout << later.get().front() << '\n';
}
