#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace trivet::detail {

class Memory;

/// Every allocation is followed by this many spare bytes, so vector code may read and write a little past the end.
inline constexpr std::size_t slack_bytes = 64;

/// Uninitialized bytes, charged to the budget of the engine that the calling thread works for (if any).
class Allocation {
 public:
  Allocation() = default;
  explicit Allocation(std::size_t bytes);
  Allocation(Allocation&& other) noexcept { swap(other); }
  Allocation& operator=(Allocation&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Allocation();

  [[nodiscard]] void* data() const { return data_; }

 private:
  void swap(Allocation& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    std::swap(pooled_, other.pooled_);
    owner_.swap(other.owner_);
  }

  void* data_ = nullptr;
  std::size_t bytes_ = 0;
  bool pooled_ = false;
  std::shared_ptr<Memory> owner_;
};

/// A move-only vector on budgeted memory. Unlike `std::vector`, it leaves plain values uninitialized.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) { resize(size); }
  Buffer(std::size_t size, const T& value) : memory_(size * sizeof(T) + padding()), size_(size), capacity_(size) {
    std::uninitialized_fill_n(data(), size, value);
  }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer() { clear(); }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] T* data() { return start_of(memory_); }
  [[nodiscard]] const T* data() const { return start_of(memory_); }
  T& operator[](std::size_t i) { return data()[i]; }
  const T& operator[](std::size_t i) const { return data()[i]; }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] T* end() { return data() + size_; }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size_; }
  [[nodiscard]] const T& back() const { return data()[size_ - 1]; }

  void clear() {
    std::destroy_n(data(), size_);
    size_ = 0;
  }
  void reserve(std::size_t capacity) {
    if (capacity > capacity_) reallocate(capacity);
  }
  void resize(std::size_t size) {
    reserve(size);
    if (size < size_) {
      std::destroy_n(data() + size, size_ - size);
    } else if constexpr (!std::is_trivially_copyable_v<T>) {
      std::uninitialized_default_construct_n(data() + size_, size - size_);
    }
    size_ = size;
  }
  /// The first `size` elements, in new memory where the old would be largely wasted.
  [[nodiscard]] Buffer fitted(std::size_t size) && {
    resize(size);
    if (size >= capacity_ - capacity_ / 4) return std::move(*this);
    Buffer exact(size);
    std::move(begin(), end(), exact.begin());
    return exact;
  }
  /// Where up to `most` more plain elements may be written. `end_at` then says how far they went.
  T* room(std::size_t most) {
    reserve(size_ + most);
    return end();
  }
  void end_at(const T* last) { size_ = static_cast<std::size_t>(last - data()); }
  /// Appends `count` unset elements and returns the first.
  T* extend(std::size_t count) {
    resize(size_ + count);
    return end() - count;
  }
  template <class U = T>
  void push_back(U&& value) {
    reserve(size_ + 1);
    ::new (end()) T(std::forward<U>(value));
    ++size_;
  }
  void append(const T* first, std::size_t count) {
    reserve(size_ + count);
    std::uninitialized_copy_n(first, count, end());
    size_ += count;
  }

 private:
  /// For a type that must be aligned more strictly than an allocation is.
  static constexpr std::size_t padding() { return alignof(T) > alignof(std::max_align_t) ? alignof(T) : 0; }
  static T* start_of(const Allocation& memory) {
    char* start = static_cast<char*>(memory.data());
    if constexpr (padding() > 0) start += -reinterpret_cast<std::uintptr_t>(start) % alignof(T);
    return reinterpret_cast<T*>(start);
  }

  [[gnu::noinline]] void reallocate(std::size_t wanted) {
    const std::size_t capacity = std::max(wanted, 2 * capacity_);
    Allocation larger(capacity * sizeof(T) + padding());
    std::uninitialized_move_n(data(), size_, start_of(larger));
    std::destroy_n(data(), size_);
    memory_ = std::move(larger);
    capacity_ = capacity;
  }
  void swap(Buffer& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  Allocation memory_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// A shared, immutable run of values. Copies and slices are cheap and keep the memory alive.
template <class T>
class Array {
 public:
  Array() = default;
  Array(std::shared_ptr<const T> data, std::size_t size) : data_(std::move(data)), size_(size) {}
  Array(Buffer<T>&& buffer) : size_(buffer.size()) {
    auto owner = std::make_shared<Buffer<T>>(std::move(buffer));
    data_ = {owner, owner->data()};
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] const T* data() const { return data_.get(); }
  const T& operator[](std::size_t i) const { return data()[i]; }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size_; }
  [[nodiscard]] const std::shared_ptr<const T>& shared() const { return data_; }

 private:
  std::shared_ptr<const T> data_;
  std::size_t size_ = 0;
};

}  // namespace trivet::detail
