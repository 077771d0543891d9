#include "base/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <new>

#include "trivet/base/buffer.hpp"
#include "trivet/base/parallel.hpp"

namespace trivet::detail {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr std::size_t smallest_pooled = std::numeric_limits<std::size_t>::max();  // the sanitizer must see each buffer
#else
constexpr std::size_t smallest_pooled = std::size_t{32} << 10;
#endif
constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t small_page = std::size_t{64} << 10;  // the largest that Linux uses
constexpr std::size_t most_mappings = 4096;                // into which a full pool is cut; Linux allows 65,530
constexpr std::size_t smallest_region = std::size_t{16} << 20;
constexpr std::size_t most_spare_bytes = std::size_t{32} << 20;

thread_local Memory* current_memory = nullptr;
thread_local bool is_lasting = false;
thread_local bool is_relieving = false;

std::size_t round_up(std::size_t bytes, std::size_t unit) { return divide_up(bytes, unit) * unit; }
std::uint64_t address_of(const void* data) { return reinterpret_cast<std::uintptr_t>(data); }
void* at(std::uint64_t address) { return reinterpret_cast<void*>(address); }  // NOLINT(performance-no-int-to-ptr)
std::size_t distance_to_page(std::uint64_t address, std::size_t page) { return -address % page; }

char* map_region(std::size_t bytes) {
  void* mapped = ::mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  char* start = static_cast<char*>(mapped);
  const std::size_t skip = distance_to_page(address_of(start), huge_page);
  if (skip > 0) ::munmap(start, skip);
  ::munmap(start + skip + bytes, huge_page - skip);
  ::madvise(start + skip, bytes, MADV_HUGEPAGE);
  return start + skip;
}

}  // namespace

Memory::~Memory() { unmap_free(0, small_page); }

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

Memory::Relieving::Relieving() : previous_(std::exchange(is_relieving, true)) {}
Memory::Relieving::~Relieving() { is_relieving = previous_; }

void Memory::set_budget(std::size_t budget, std::function<bool()> relieve) {
  limit_ = budget / 3 * 2;
  spare_bytes_ = std::min(most_spare_bytes, budget / 16);
  relieve_ = std::move(relieve);
}

void* Memory::allocate(std::size_t bytes, bool pooled) {
  while (used_ + bytes > limit_ && !is_relieving && relieve_()) {
  }
  void* data = nullptr;
  if (!pooled) {
    data = ::operator new(bytes);
  } else {
    const std::size_t wanted = round_up(bytes, cache_line);
    const std::scoped_lock lock(mutex_);
    if (const std::optional<std::uint64_t> fit = free_.take(wanted)) {
      data = at(*fit);
    } else {
      // Nothing fits, so trade free ranges for the new region: the process grows only when its live data does.
      const std::size_t region = round_up(std::max(wanted, std::min(smallest_region, spare_bytes_ / 2)), huge_page);
      const std::size_t room = limit_ + spare_bytes_ - std::min(limit_, used_ + region);
      unmap_free(std::min(room, std::max(spare_bytes_, free_.bytes() - std::min(free_.bytes(), region))), huge_page);
      // The gaps between live buffers go only where they would break the budget, since that splits huge pages.
      const std::size_t ceiling = limit_ + limit_ / 4;
      unmap_free(ceiling + spare_bytes_ / 2 - std::min(ceiling, used_ + region),
                 std::clamp(std::bit_ceil(used_ / most_mappings), small_page, huge_page));
      data = map_region(region);
      free_.add(address_of(data) + wanted, region - wanted);
    }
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
  const std::scoped_lock lock(mutex_);
  free_.add(address_of(data), round_up(bytes, cache_line));
}

void Memory::trim(std::size_t keep) noexcept {
  const std::scoped_lock lock(mutex_);
  unmap_free(keep, huge_page);
}

// Only whole pages go; the ragged ends of a range stay in the pool.
void Memory::unmap_free(std::size_t keep, std::size_t page) {
  for (auto next = free_.all().begin(); next != free_.all().end() && free_.bytes() > keep;) {
    const auto [begin, bytes] = *next++;
    const std::size_t head = distance_to_page(begin, page);
    if (bytes < head + page) continue;
    const std::size_t pages = std::min((bytes - head) / page * page, round_up(free_.bytes() - keep, page));
    free_.take_from(begin, head, pages);
    ::munmap(at(begin + head), pages);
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
