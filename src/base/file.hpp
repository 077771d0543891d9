#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace trivet::detail {

/// Throws an `Error` that says what could not be done to `name`, and the cause in `errno`.
[[noreturn]] void throw_system_error(std::string_view name, std::string_view action);

/// An open file descriptor, with the name that its errors use. Transfers are complete or throw.
class File {
 public:
  File() = default;
  /// Takes over `descriptor`, the result of a call that opens; throws if that call failed.
  File(int descriptor, std::string name, std::string_view action = "open");
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    name_.swap(other.name_);
    return *this;
  }
  ~File();

  static File open_to_read(const std::string& path, std::string name);
  /// A private file with no name, which vanishes with the process however that ends.
  static File temporary(const std::string& folder);

  /// A new private file, whose name is its path.
  static File unique_in(const std::string& folder);

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  /// A path by which the file can be opened again while this lives, even if it has no name.
  [[nodiscard]] std::string live_path() const;

  /// Both return fewer than `size` bytes only at the end of the file.
  std::size_t read(char* out, std::size_t size) const;
  std::size_t read_at(std::uint64_t offset, char* out, std::size_t size) const;
  void write(std::string_view bytes) const;
  void write_at(std::uint64_t offset, std::string_view bytes) const;

 private:
  int descriptor_ = -1;
  std::string name_;
};

}  // namespace trivet::detail
