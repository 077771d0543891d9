#include "base/memory.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <limits>
#include <new>

#include "trivet/base/buffer.hpp"
#include "trivet/base/parallel.hpp"

namespace trivet::detail {
namespace {

#if defined(__SANITIZE_ADDRESS__)
constexpr std::size_t smallest_pooled = std::numeric_limits<std::size_t>::max();  // the sanitizer must see each buffer
#else
constexpr std::size_t smallest_pooled = std::size_t{32} << 10;
#endif
constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t smallest_region = std::size_t{16} << 20;
constexpr std::size_t spare_bytes = std::size_t{32} << 20;  // lets a stream of mixed sizes settle without new pages

thread_local Memory* current_memory = nullptr;
thread_local bool is_lasting = false;

std::size_t round_up(std::size_t bytes, std::size_t unit) { return divide_up(bytes, unit) * unit; }
std::size_t distance_to_page(const char* at) { return -reinterpret_cast<std::uintptr_t>(at) % huge_page; }

char* map_region(std::size_t bytes) {
  void* mapped = ::mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  char* start = static_cast<char*>(mapped);
  const std::size_t skip = distance_to_page(start);
  if (skip > 0) ::munmap(start, skip);
  ::munmap(start + skip + bytes, huge_page - skip);
  ::madvise(start + skip, bytes, MADV_HUGEPAGE);
  return start + skip;
}

}  // namespace

Memory* Memory::current() { return current_memory; }
Memory::Scope::Scope(Memory* memory) : previous_(std::exchange(current_memory, memory)) {}
Memory::Scope::~Scope() { current_memory = previous_; }

void Memory::charge(std::size_t bytes) noexcept {
  const std::size_t now = used_ += bytes;
  for (std::size_t peak = peak_; now > peak && !peak_.compare_exchange_weak(peak, now);) {
  }
}

Memory::Lasting::Lasting() { is_lasting = true; }
Memory::Lasting::~Lasting() { is_lasting = false; }

bool Memory::pools(std::size_t bytes) { return bytes >= smallest_pooled / (is_lasting ? 32 : 1); }

void* Memory::allocate(std::size_t bytes, bool pooled) {
  void* data = nullptr;
  if (!pooled) {
    data = ::operator new(bytes);
  } else {
    const std::size_t wanted = round_up(bytes, cache_line);
    const std::scoped_lock lock(mutex_);
    std::pair<std::size_t, char*> range;
    if (const auto fit = free_by_size_.lower_bound({wanted, nullptr}); fit != free_by_size_.end()) {
      range = *fit;
      remove_free(free_.find(range.second));
    } else {
      // Nothing fits, so trade free ranges for the new region: the process grows only when its live data does.
      range.first = round_up(std::max(wanted, smallest_region), huge_page);
      unmap_free(std::max(spare_bytes, free_bytes_ - std::min(free_bytes_, range.first)));
      range.second = map_region(range.first);
    }
    add_free(range.second + wanted, range.first - wanted);
    data = range.second;
  }
  charge(bytes);
  return data;
}

void Memory::release(void* data, std::size_t bytes, bool pooled) noexcept {
  refund(bytes);
  if (!pooled) {
    ::operator delete(data);
    return;
  }
  char* begin = static_cast<char*>(data);
  char* end = begin + round_up(bytes, cache_line);
  const std::scoped_lock lock(mutex_);
  if (const auto next = free_.find(end); next != free_.end()) {
    end += next->second;
    remove_free(next);
  }
  if (auto before = free_.lower_bound(begin); before != free_.begin()) {
    if (--before; before->first + before->second == begin) {
      begin = before->first;
      remove_free(before);
    }
  }
  add_free(begin, static_cast<std::size_t>(end - begin));
}

void Memory::trim(std::size_t keep) noexcept {
  const std::scoped_lock lock(mutex_);
  unmap_free(keep);
}

void Memory::add_free(char* begin, std::size_t bytes) {
  if (bytes == 0) return;
  free_.emplace(begin, bytes);
  free_by_size_.emplace(bytes, begin);
  free_bytes_ += bytes;
}

void Memory::remove_free(Ranges::iterator range) {
  free_by_size_.erase({range->second, range->first});
  free_bytes_ -= range->second;
  free_.erase(range);
}

// Only whole huge pages go; the ragged ends of a range stay in the pool.
void Memory::unmap_free(std::size_t keep) {
  for (auto next = free_.begin(); next != free_.end() && free_bytes_ > keep;) {
    const auto range = next++;
    const auto [begin, bytes] = *range;
    const std::size_t head = distance_to_page(begin);
    if (bytes < head + huge_page) continue;
    const std::size_t pages = std::min((bytes - head) / huge_page * huge_page, round_up(free_bytes_ - keep, huge_page));
    remove_free(range);
    ::munmap(begin + head, pages);
    add_free(begin, head);
    add_free(begin + head + pages, bytes - head - pages);
  }
}

Allocation::Allocation(std::size_t bytes) : bytes_(bytes + slack_bytes) {
  if (Memory* memory = Memory::current()) {
    owner_ = memory->shared_from_this();
    pooled_ = Memory::pools(bytes_);
    data_ = memory->allocate(bytes_, pooled_);
  } else {
    data_ = ::operator new(bytes_);
  }
}

Allocation::~Allocation() {
  if (owner_) {
    owner_->release(data_, bytes_, pooled_);
  } else {
    ::operator delete(data_);
  }
}

}  // namespace trivet::detail
