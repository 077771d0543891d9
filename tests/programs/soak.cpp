// Many jobs on one engine, from two callers, with failures and cancellations among them:  soak JOBS
// It fails if an answer is wrong, or if memory, open files or threads grow after the first fifth of the jobs.

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <print>
#include <thread>
#include <trivet/matrix.hpp>

using namespace trivet;
namespace fs = std::filesystem;

namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool memory_is_ours = false;
#else
constexpr bool memory_is_ours = true;
#endif

struct Footprint {
  std::size_t kibibytes = 0;
  std::ptrdiff_t files = count("/proc/self/fd");
  std::ptrdiff_t threads = count("/proc/self/task");

  Footprint() {
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word && word != "VmRSS:";) {
    }
    status >> kibibytes;
  }
  static std::ptrdiff_t count(const fs::path& folder) { return std::distance(fs::directory_iterator(folder), {}); }
};

struct Refusal {};

class Soak {
 public:
  explicit Soak(const std::string& folder) : folder_(folder), graph_(folder + "/graph.tsv"), bad_(folder + "/bad.tsv") {
    std::ofstream text(graph_);
    for (int node = 0; node < nodes; ++node) text << 'n' << node << "\tn" << (node + 1) % nodes << "\t2\n";
    std::ofstream(bad_) << "a\tb\t1\nc\td\t2\ne\tf\tx\n";
  }

  /// Whether it ended as it should. Any job may also be caught by another's cancellation.
  bool run(int job) {
    try {
      return work(job);
    } catch (const Interrupted&) {
      ++cancelled;
      return true;
    } catch (const Refusal&) {
      ++failed;
      return job % kinds == 5;
    } catch (const Error&) {
      ++failed;
      return job % kinds == 6;
    }
  }

  [[nodiscard]] std::uint64_t bytes_spilled() const { return engine_.stats().bytes_spilled; }

  std::atomic<int> failed = 0;
  std::atomic<int> cancelled = 0;

 private:
  static constexpr int kinds = 9;
  static constexpr int nodes = 500;

  static Pipe<int> numbers(int count) {
    std::vector<int> all(count);
    std::ranges::iota(all, 0);
    return from_values(std::move(all));
  }
  static auto spilling() {
    return numbers(3000).group_by([](int number) { return std::to_string(number) + std::string(400, '.'); }).size();
  }

  bool work(int job) {
    const auto graph = read_matrix(graph_);
    const std::string output = folder_ + "/out" + std::to_string(job % 2);
    switch (job % kinds) {
      case 0: return engine_.run(spilling().size().get()) == 3000;
      case 1: return engine_.run((graph * graph).without_diagonal().row_norms(Norm::l1).sum()) == 4 * nodes;
      case 2: return std::abs(engine_.run(pagerank(engine_, graph, {.steps = 2}).scores.sum()) - 1) < 1e-9;
      case 3:
        engine_.run(graph.transpose().write(output + ".tsv.gz"));
        return engine_.run(read_matrix(output + ".tsv.gz").sum()) == 2 * nodes;
      case 4: return engine_.run((kept_ * kept_.row_keys()).sum()) == 2 * nodes;
      case 5: engine_.run(spilling().filter([](const auto&) -> bool { throw Refusal{}; }).write(output)); return false;
      case 6: engine_.run(read_matrix(bad_).write(output)); return false;
      case 7: return cancel(output);
      default:
        if (job % 10 != 0) return engine_.run(components(graph).col_sums().count()) == 1;
        engine_.run(graph.write(output + ".h5ad"));
        return engine_.run(read_matrix(output + ".h5ad").sum()) == 2 * nodes;
    }
  }

  bool cancel(const std::string& output) {
    const std::scoped_lock lock(cancelling_);
    const auto stopping = spilling().map([stop = &stop_](const auto& pair) { return *stop = true, pair.second; });
    try {
      engine_.run(stopping.write_parts(output + "-parts"));
    } catch (...) {
      stop_ = false;
      throw;
    }
    stop_ = false;
    return false;
  }

  std::string folder_, graph_, bad_;
  std::atomic<bool> stop_ = false;
  std::mutex cancelling_;
  Engine engine_{{.threads = 4, .memory = 2 << 20, .temp_dir = folder_, .partitions = 4, .interrupt = &stop_}};
  Matrix<Key, Key> kept_ = read_matrix(graph_).persist();
};

/// The number of jobs that ended wrongly.
int run_jobs(Soak& soak, int first, int last) {
  std::atomic<int> wrong = 0;
  const auto every_other = [&](int start) {
    for (int job = start; job < last; job += 2) wrong += soak.run(job) ? 0 : 1;
  };
  std::jthread other(every_other, first + 1);
  every_other(first);
  other.join();
  return wrong;
}

}  // namespace

int main(int argc, char** argv) {
  const int jobs = argc > 1 ? std::stoi(argv[1]) : 10000;
  std::string folder = fs::temp_directory_path() / "trivet-soak-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) return 2;
  const ThreadLimit limit(4);
  Soak soak(folder);
  int wrong = run_jobs(soak, 0, jobs / 10 * 2);
  const Footprint before;
  wrong += run_jobs(soak, jobs / 10 * 2, jobs);
  const Footprint after;
  const std::ptrdiff_t left = Footprint::count(folder);
  fs::remove_all(folder);

  std::println("{} jobs: {} wrong, {} failed, {} cancelled, {} MB spilled", jobs, wrong, soak.failed.load(),
               soak.cancelled.load(), soak.bytes_spilled() / 1'000'000);
  std::println("memory {} to {} KiB, open files {} to {}, threads {} to {}, {} files in the folder", before.kibibytes,
               after.kibibytes, before.files, after.files, before.threads, after.threads, left);
  constexpr std::size_t slack = 6 << 10;     // malloc's arenas and the pool settle within a few huge pages
  constexpr std::ptrdiff_t spill_files = 4;  // each thread opens one when it first spills
  const bool is_flat = (!memory_is_ours || after.kibibytes <= before.kibibytes + slack) &&
                       after.files <= before.files + spill_files && after.threads <= before.threads + 1 && left <= 6;
  return wrong == 0 && is_flat && soak.failed > 0 && soak.cancelled > 0 && soak.bytes_spilled() > 0 ? 0 : 1;
}
