// What the machine allows, on all threads: no row can be faster than the bytes that it must move.

#include <fcntl.h>
#include <unistd.h>

#include <trivet/kernels/sums.hpp>

#include "timing.hpp"

namespace bench {
namespace {

using namespace trivet::detail;

constexpr std::size_t count = 256'000'000 / sizeof(double);

Buffer<double> filled() {
  return tabulate_wide<double>(count, [](std::size_t) { return 1; });
}

Sample read_memory(const Setting&) {
  const Buffer<double> all = filled();
  const auto sum = [&](std::size_t begin, std::size_t end) {
    return vectorized([&] { return sum_of<trivet::PlusTimes<double>>(&all[begin], end - begin); });
  };
  double total = 0;
  const double seconds = measured([&] { total = fold_ranges<double>(count, 0, sum, std::plus<>()); }).seconds;
  return {seconds, 0, {total}};
}

Sample fill_memory(const Setting&) {
  return {seconds_for([] { static_cast<void>(filled()); })};
}

template <std::size_t Bytes>
Sample flush_file(const Setting& setting) {
  const Buffer<double> all = filled();
  const auto write = [&] {
    std::ofstream(setting.output).write(reinterpret_cast<const char*>(all.data()), Bytes);
    const int file = ::open(setting.output.c_str(), O_RDONLY);
    ::fsync(file);
    ::close(file);
  };
  return {measured(write, [&] { ::unlink(setting.output.c_str()); }).seconds};
}

/// Each of 16M additions goes to a random one of a million doubles, as in a product with a vector.
Sample scatter(const Setting&) {
  constexpr std::size_t places = std::size_t{1} << 20;
  const auto ids = tabulate<std::uint32_t>(
      count / 2, [](std::size_t i) { return static_cast<std::uint32_t>((i * i * 0x9e3779b97f4a7c15 >> 32) % places); });
  std::vector<Buffer<double>> sums(worker_count());
  for (Buffer<double>& own : sums) own = Buffer<double>(places, 0);
  const auto add = [&](std::size_t begin, std::size_t end) {
    for (double* const own = sums[worker_index()].data(); const std::uint32_t id : std::span(&ids[begin], end - begin))
      own[id] += 1;
  };
  return {measured([&] { parallel_ranges(ids.size(), add); }).seconds};
}

Works::mapped_type on_engine(Sample (*work)(const Setting&)) {
  return [work](const Setting& setting) {
    return trivet::Engine(setting.options).run(trivet::Execution<Sample>([&](Planner&) { return work(setting); }));
  };
}

}  // namespace

Works limit_works() {
  return {{"limit-read", on_engine(read_memory)},
          {"limit-fill", on_engine(fill_memory)},
          {"limit-scatter", on_engine(scatter)},
          {"limit-flush", on_engine(flush_file<count * sizeof(double)>)},
          {"limit-flush-small", on_engine(flush_file<20'000>)}};
}

}  // namespace bench
