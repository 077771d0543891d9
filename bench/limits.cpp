// What the machine allows, on all threads: no row can be faster than the bytes that it must move.

#include <fcntl.h>
#include <unistd.h>

#include <trivet/kernels/vector_product.hpp>

#include "timing.hpp"

namespace bench {
namespace {

using namespace trivet::detail;

constexpr std::size_t count = 256'000'000 / sizeof(double);

Buffer<double> filled() {
  return tabulate_wide<double>(count, [](std::size_t) { return 1; });
}

template <class OfRange>
double sum_in_ranges(std::size_t size, const OfRange& of_range) {
  return fold_ranges<double>(size, 0, of_range, std::plus<>());
}

double sum_all(const double* values, std::size_t size) {
  return sum_in_ranges(size, [=](std::size_t begin, std::size_t end) {
    return vectorized([=] { return sum_of<trivet::PlusTimes<double>>(values + begin, end - begin); });
  });
}

Sample read_memory(const Setting&) {
  const Buffer<double> all = filled();
  double total = 0;
  const double seconds = measured([&] { total = sum_all(all.data(), count); }).seconds;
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

/// The loads and stores that an operation needs on one matrix, in flat loops that know no rows, keys or zeros.
struct Traffic {
  Tile a;
  Buffer<double> x = Buffer<double>(a.cols->size(), 1);
  double sum = 0;
  Buffer<double> result = {};

  void read() { sum += sum_all(a.values.as<double>(), a.entries()); }
  void write() {
    result = tabulate_wide<double>(a.entries(), [from = a.values.as<double>()](std::size_t i) { return 3 * from[i]; });
  }
  void write_rows() {
    result = tabulate<double>(a.row_count(), [&](std::size_t row) { return static_cast<double>(a.offsets[row]); });
  }
  template <bool WithValues>
  void gather() {
    sum += sum_in_ranges(a.entries(), [&](std::size_t begin, std::size_t end) {
      return quick_dot<WithValues>(a.values.as<double>() + begin, a.ids.data() + begin, end - begin, x.data());
    });
    write_rows();
  }
  void scatter() {
    const std::size_t shares = std::min(worker_count(), divide_up(a.entries(), light_grain));
    parallel_for(shares, [&, values = a.values.as<double>(), ids = a.ids.data()](std::size_t share) {
      Buffer<double> sums(x.size(), 0);
      for (std::size_t at = a.entries() * share / shares, end = a.entries() * (share + 1) / shares; at < end; ++at)
        sums[ids[at]] += values[at];
      if (share == 0) result = std::move(sums);
    });
  }
};

Works::mapped_type floor_of(std::vector<void (Traffic::*)()> passes) {
  return [passes = std::move(passes)](const Setting& setting) {
    const Formula a = loaded(setting).formula();
    trivet::Engine engine(setting.options);
    Traffic traffic = engine.run(trivet::Execution<Traffic>([&](Planner& planner) {
      return Traffic{with_entry_values(a.type.kernels->compressed(evaluate_tile(planner, a).value()))};
    }));
    const auto run = [&](Planner&) {
      for (const auto pass : passes) (traffic.*pass)();
    };
    Sample sample = measured([&] { engine.run(trivet::Execution<void>(run)); }, [&] { traffic.result = {}; });
    sample.checks = {traffic.sum};
    return sample;
  };
}

}  // namespace

Works limit_works() {
  constexpr auto gather = &Traffic::gather<true>;
  return {{"limit-read", on_engine(read_memory)},
          {"limit-fill", on_engine(fill_memory)},
          {"limit-scatter", on_engine(scatter)},
          {"limit-flush", on_engine(flush_file<count * sizeof(double)>)},
          {"limit-flush-small", on_engine(flush_file<20'000>)},
          {"floor-read", floor_of({&Traffic::read})},
          {"floor-read-rows", floor_of({&Traffic::read, &Traffic::write_rows})},
          {"floor-write", floor_of({&Traffic::write})},
          {"floor-read-write", floor_of({&Traffic::read, &Traffic::write})},
          {"floor-gather", floor_of({gather})},
          {"floor-gather-thrice", floor_of({gather, gather, gather})},
          {"floor-gather-ones", floor_of({&Traffic::gather<false>})},
          {"floor-scatter", floor_of({&Traffic::scatter})}};
}

}  // namespace bench
