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

Sample flush_file(const Setting& setting) {
  const Buffer<double> all = filled();
  return {seconds_for([&] {
    std::ofstream(setting.output).write(reinterpret_cast<const char*>(all.data()), count * sizeof(double));
    const int file = ::open(setting.output.c_str(), O_RDONLY);
    ::fsync(file);
    ::close(file);
  })};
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
          {"limit-flush", on_engine(flush_file)}};
}

}  // namespace bench
