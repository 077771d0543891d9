#include "base/machine.hpp"

#include <sys/resource.h>
#include <tbb/info.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <vector>

#include "trivet/base/cpu.hpp"
#include "trivet/base/parallel.hpp"

namespace trivet::detail {
namespace {

namespace fs = std::filesystem;

/// The folders of this process's cgroup and of all its ancestors, whose limits bind too, in versions 1 and 2.
std::vector<fs::path> cgroup_folders(const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string id, names, group;
       std::getline(groups, id, ':') && std::getline(groups, names, ':') && std::getline(groups, group);) {
    if (!names.empty() && !("," + names + ",").contains("," + controller + ",")) continue;
    folders.push_back(fs::path("/sys/fs/cgroup") / names);
    for (const fs::path& part : fs::path(group).relative_path()) folders.push_back(folders.back() / part);
  }
  return folders;
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::size_t usable_memory() {
  auto bytes = static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  for (const fs::path& folder : cgroup_folders("memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (std::size_t limit = 0; std::ifstream(folder / file) >> limit) bytes = std::min(bytes, limit);
    }
  }
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; ::getrlimit(resource, &limit) == 0) bytes = std::min<std::size_t>(bytes, limit.rlim_cur);
  }
  return bytes;
}

std::size_t usable_threads() {
  auto threads = static_cast<std::size_t>(tbb::info::default_concurrency());
  for (const fs::path& folder : cgroup_folders("cpu")) {
    long quota = 0;
    long period = 0;
    if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) {
      threads = std::min(threads, divide_up(static_cast<std::size_t>(quota), static_cast<std::size_t>(period)));
    }
  }
  return threads;
}

// Not getrusage: its figure starts from the size of the parent process.
std::size_t peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  std::size_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes << 10;
}

bool use_avx2() {
#if defined(__x86_64__)
  static const bool chosen =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && environment("TRIVET_PORTABLE").empty();
  return chosen;
#else
  return false;
#endif
}

}  // namespace trivet::detail
