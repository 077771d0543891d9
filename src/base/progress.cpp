#include "trivet/base/progress.hpp"

#include <array>
#include <mutex>

#include "base/memory.hpp"

namespace trivet {

struct detail::ProgressBoard {
  struct Line {
    Progress progress;
    std::size_t meters = 0;
  };
  ProgressCallback callback;
  std::mutex mutex;
  std::array<Line, Progress::steps + 1> lines;
};

std::shared_ptr<detail::ProgressBoard> detail::progress_board(ProgressCallback callback) {
  if (!callback) return nullptr;
  auto board = std::make_shared<ProgressBoard>();
  board->callback = std::move(callback);
  return board;
}

Meter::Meter(Progress::Unit unit, std::uint64_t total) : unit_(unit) {
  if (const detail::Memory* const engine = detail::Memory::current()) board_ = engine->progress;
  if (!board_) return;
  const std::scoped_lock lock(board_->mutex);
  auto& [progress, meters] = board_->lines[unit];
  if (meters++ == 0) progress = {unit};
  progress.total += total;
}

Meter::~Meter() {
  if (!board_) return;
  const std::scoped_lock lock(board_->mutex);
  auto& [progress, meters] = board_->lines[unit_];
  progress.finished = --meters == 0;
  if (progress.finished) board_->callback(progress);
}

void Meter::advance(std::uint64_t amount, std::optional<double> change) const {
  if (!board_) return;
  const std::scoped_lock lock(board_->mutex);
  Progress& progress = board_->lines[unit_].progress;
  progress.done += amount;
  progress.change = change;
  board_->callback(progress);
}

}  // namespace trivet
