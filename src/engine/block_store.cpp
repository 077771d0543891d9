#include "engine/block_store.hpp"

#include <fcntl.h>

#include <optional>

#include "base/hash.hpp"
#include "trivet/base/error.hpp"

namespace trivet::detail {

class BlockStore::Slot final : public StoredBlock {
 public:
  Slot(std::shared_ptr<BlockStore> store, BlockPtr block, Decode decode)
      : store_(std::move(store)), decode_(decode), block_(std::move(block)), charged_(block_->unaccounted_bytes()) {
    store_->memory().charge(charged_);
  }
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;

  ~Slot() override {
    if (block_) {
      store_->memory().refund(charged_);
    } else {  // gives the disk space back
      ::fallocate(store_->file_.descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset_),
                  static_cast<off_t>(size_));
    }
    const std::scoped_lock lock(store_->mutex_);
    if (listed) store_->residents_.erase(*listed);
  }

  [[nodiscard]] BlockPtr load() const override {
    if (const std::scoped_lock lock(mutex_); block_) return block_;
    Buffer<char> bytes(size_);
    const std::string_view found(bytes.data(), store_->file_.read_at(offset_, bytes.data(), size_));
    if (hash_bytes(found) != checksum_) throw Error(store_->file_.name() + ": spilled data came back damaged");
    Decoder in(found);
    return decode_(in);
  }

  void spill() {
    Buffer<char> bytes;
    bytes.reserve(block_->bytes() + block_->bytes() / 16);
    Encoder out(bytes);
    block_->encode(out);
    size_ = bytes.size();
    checksum_ = hash_bytes({bytes.data(), size_});
    offset_ = store_->write({bytes.data(), size_});
    const std::scoped_lock lock(mutex_);
    block_.reset();
    store_->memory().refund(charged_);
  }

  std::optional<Residents::iterator> listed;  ///< guarded by the store's mutex

 private:
  std::shared_ptr<BlockStore> store_;
  Decode decode_;
  mutable std::mutex mutex_;
  BlockPtr block_;  ///< null once spilled
  std::size_t charged_;
  std::uint64_t offset_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t checksum_ = 0;
};

BlockRun::value_type BlockStore::keep(const BlockPtr& block, Decode decode) {
  auto slot = std::make_shared<Slot>(shared_from_this(), block, decode);
  if (spill_everything_) {
    slot->spill();
    return slot;
  }
  {
    const std::scoped_lock lock(mutex_);
    slot->listed = residents_.insert(residents_.end(), slot);
  }
  // The caller still holds the new block, so spilling it does not show in the account yet.
  const std::size_t limit = resources_.budget / 2;
  if (memory_->used() > limit && spill_one()) {
    while (memory_->used() > limit + block->bytes() && spill_one()) {
    }
  }
  return slot;
}

bool BlockStore::spill_one() {
  std::shared_ptr<Slot> victim;
  {
    const std::scoped_lock lock(mutex_);
    // A slot that cannot be locked is in its destructor, waiting to leave the list.
    for (auto next = residents_.rbegin(); next != residents_.rend() && !victim; ++next) victim = next->lock();
    if (!victim) return false;
    residents_.erase(*std::exchange(victim->listed, std::nullopt));
  }
  victim->spill();
  return true;
}

std::uint64_t BlockStore::write(std::string_view bytes) {
  std::uint64_t offset = 0;
  {
    const std::scoped_lock lock(mutex_);
    if (!file_.is_open()) file_ = File::temporary(resources_.temp_dir);
    offset = std::exchange(file_end_, file_end_ + bytes.size());
  }
  file_.write_at(offset, bytes);
  bytes_spilled_ += bytes.size();
  return offset;
}

}  // namespace trivet::detail
