#include "engine/block_store.hpp"

#include <optional>

#include "trivet/base/parallel.hpp"

namespace trivet::detail {

class BlockStore::Slot final : public StoredBlock, private Shelf {
 public:
  Slot(std::shared_ptr<BlockStore> store, BlockPtr block, Decode decode)
      : store_(std::move(store)), decode_(decode), block_(std::move(block)), charged_(block_->unaccounted_bytes()) {
    store_->memory().charge(own_bytes + charged_);
  }
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;

  ~Slot() override {
    store_->memory().refund(own_bytes + charged_);
    const std::scoped_lock lock(store_->mutex_);
    if (listed) store_->unlist(*this);
  }

  [[nodiscard]] BlockPtr load() const override {
    if (const std::scoped_lock lock(mutex_); block_) return block_;
    const Buffer<char> bytes = spilled_->read();
    Decoder in({bytes.data(), bytes.size()}, this);
    return decode_(in);
  }

  void spill() {
    const Memory::Relieving no_more_at_once;
    spilled_ = store_->write(encoding_of(*block_, this));
    store_->memory().refund(std::exchange(charged_, 0));
    BlockPtr gone;
    const std::scoped_lock lock(mutex_);
    gone.swap(block_);
  }

  // The store's mutex guards these. The first two are for a slot that is not spilling.
  [[nodiscard]] const Block* address() const { return block_.get(); }
  [[nodiscard]] bool is_in_use() const { return block_.use_count() > 1; }
  std::optional<Residents::iterator> listed;
  bool is_findable = false;

 private:
  static constexpr std::size_t own_bytes = 256;

  [[nodiscard]] bool is_worth_shelving(std::size_t bytes) const {
    constexpr std::size_t least = std::size_t{1} << 14;
    return bytes >= least / (store_->spill_everything_ ? 128 : 1);
  }

  bool put(const Fingerprint& name, std::size_t bytes, FunctionRef<Buffer<char>()> encode) override {
    if (!is_worth_shelving(bytes)) return false;
    parts_.emplace_back(name, store_->shelve(name, encode));
    return true;
  }
  [[nodiscard]] std::shared_ptr<const Shelved> get(const Fingerprint& name) const override {
    return std::ranges::find(parts_, name, &decltype(parts_)::value_type::first)->second;
  }
  std::optional<std::size_t> put_array(std::string_view bytes) override {
    if (!is_worth_shelving(bytes.size() / 4)) return std::nullopt;  // it saves only copying, so it must be larger
    arrays_.push_back(store_->write(bytes));
    return arrays_.size() - 1;
  }
  [[nodiscard]] const Shelved& array(std::size_t number) const override { return *arrays_[number]; }

  std::shared_ptr<BlockStore> store_;
  Decode decode_;
  mutable std::mutex mutex_;
  BlockPtr block_;  ///< null once spilled
  std::size_t charged_;
  std::shared_ptr<const Shelved> spilled_;
  std::vector<std::pair<Fingerprint, std::shared_ptr<const Shelved>>> parts_;
  std::vector<std::shared_ptr<const Shelved>> arrays_;
};

BlockStore::BlockStore(Resources resources, bool spill_everything)
    : resources_(std::move(resources)), spill_everything_(spill_everything) {
  for (auto& file : files_) file = std::make_shared<SpillFile>(resources_.temp_dir);
  memory_->set_budget(resources_.budget, [this] { return spill_one(); });
}

BlockRun::value_type BlockStore::keep(const BlockPtr& block, Decode decode) {
  constexpr std::size_t worth_finding = std::size_t{1} << 12;  // a shuffle may have millions of smaller pieces
  const bool is_findable = block->bytes() >= worth_finding;
  if (is_findable) {
    const std::scoped_lock lock(mutex_);
    const auto known = slots_.find(block.get());
    if (std::shared_ptr<Slot> slot = known == slots_.end() ? nullptr : known->second.lock()) return slot;
  }
  auto slot = std::make_shared<Slot>(shared_from_this(), block, decode);
  slot->is_findable = is_findable;
  if (spill_everything_ || memory_->used() > resources_.budget / 2) {
    slot->spill();
  } else {
    const std::scoped_lock lock(mutex_);
    list(slot);
  }
  return slot;
}

void BlockStore::list(const std::shared_ptr<Slot>& slot) {
  slot->listed = residents_.insert(residents_.end(), slot);
  if (slot->is_findable) slots_[slot->address()] = slot;
}

void BlockStore::unlist(Slot& slot) {
  residents_.erase(*std::exchange(slot.listed, std::nullopt));
  if (slot.is_findable) slots_.erase(slot.address());
}

std::shared_ptr<const Shelved> BlockStore::write(std::span<const char> bytes) {
  bytes_spilled_ += bytes.size();
  try {
    return files_[worker_index() % files_.size()]->write(std::string_view(bytes));
  } catch (const Error& error) {
    throw SpillError(error.what());
  }
}

bool BlockStore::spill_one() {
  std::vector<std::shared_ptr<Slot>> tried;  // any may be the last reference, which must not end under the lock
  {
    const std::scoped_lock lock(mutex_);
    auto next = residents_.rbegin();
    // A slot that cannot be locked is in its destructor, waiting to leave the list.
    while (next != residents_.rend() && (!tried.emplace_back(next->lock()) || tried.back()->is_in_use())) ++next;
    if (next == residents_.rend()) return false;
    unlist(*tried.back());
  }
  try {
    tried.back()->spill();
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    list(tried.back());
    throw;
  }
  return true;
}

std::shared_ptr<const Shelved> BlockStore::shelve(const Fingerprint& name, FunctionRef<Buffer<char>()> encode) {
  std::unique_lock lock(mutex_);
  if (std::shared_ptr<const Shelved> known = shelved_[name].lock()) return known;
  lock.unlock();
  std::shared_ptr<const Shelved> part = write(encode());
  lock.lock();
  shelved_[name] = part;
  if (shelved_.size() > 2 * shelved_after_sweep_) {
    std::erase_if(shelved_, [](const auto& known) { return known.second.expired(); });
    shelved_after_sweep_ = shelved_.size();
  }
  return part;
}

}  // namespace trivet::detail
