#include "engine/spill_file.hpp"

#include <unistd.h>

#include "base/hash.hpp"
#include "trivet/base/error.hpp"

namespace trivet::detail {

class SpillFile::Extent final : public Shelved {
 public:
  Extent(std::shared_ptr<SpillFile> file, std::uint64_t offset, std::string_view bytes)
      : file_(std::move(file)), offset_(offset), size_(bytes.size()), checksum_(hash_bytes(bytes)) {}
  Extent(const Extent&) = delete;
  Extent& operator=(const Extent&) = delete;
  ~Extent() override { file_->give_back(offset_, size_); }

  [[nodiscard]] std::size_t size() const override { return size_; }
  void read_into(char* out) const override {
    if (hash_bytes({out, file_->file_.read_at(offset_, out, size_)}) != checksum_)
      throw Error(file_->file_.name() + ": spilled data came back damaged");
  }

 private:
  std::shared_ptr<SpillFile> file_;
  std::uint64_t offset_;
  std::uint64_t size_;
  std::uint64_t checksum_;
};

std::shared_ptr<const Shelved> SpillFile::write(std::string_view bytes) {
  std::unique_lock lock(mutex_);
  if (!file_.is_open()) file_ = File::temporary(folder_);
  const std::optional<std::uint64_t> reused = free_.take(bytes.size());
  const std::uint64_t offset = reused ? *reused : std::exchange(end_, end_ + bytes.size());
  lock.unlock();
  auto extent = std::make_shared<const Extent>(shared_from_this(), offset, bytes);
  file_.write_at(offset, bytes);
  return extent;
}

void SpillFile::give_back(std::uint64_t offset, std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  free_.add(offset, bytes);
  if (free_.all().empty()) return;
  const auto [begin, length] = *free_.all().rbegin();
  if (begin + length != end_ || length < end_ / 2) return;  // a loop would only grow it again
  free_.take_from(begin, 0, length);
  end_ = begin;
  std::ignore = ::ftruncate(file_.descriptor(), static_cast<off_t>(end_));
}

}  // namespace trivet::detail
