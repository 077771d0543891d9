#include "algebra/cell_sum.hpp"

#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

bool continues(const Tile& last, const Tile& next) {
  return !last.is_dense() && !next.is_dense() && next.first_row >= last.first_row + last.row_count() &&
         last.rows->equals(*next.rows) && last.cols->equals(*next.cols);
}

/// What merging takes for a tile, in round figures.
std::size_t working_bytes(const Tile& tile) {
  return tile.entries() * (2 * sizeof(std::uint32_t) + tile.values.type->size) + tile.rows->memory() +
         tile.cols->memory();
}

}  // namespace

void CellSum::add(const Tile& tile) {
  if (!strips_.empty() && !continues(strips_.back(), tile)) end_strips();
  strips_.push_back(tile);
}

void CellSum::end_strips() {
  pieces_.push_back(concatenate(std::exchange(strips_, {})));
  if (pieces_.size() == 1) return;
  waiting_bytes_ += working_bytes(pieces_.back());
  const bool dense = pieces_.front().is_dense() || pieces_.back().is_dense();
  if (dense || waiting_bytes_ > std::max(share_, working_bytes(pieces_.front()))) merge_pieces();
}

void CellSum::merge_pieces() {
  if (pieces_.size() == 2) {
    pieces_ = {concatenate(kernels_.merge(pieces_[0], pieces_[1], rule_, true))};
  } else {
    for (Tile& piece : pieces_) piece = kernels_.compressed(piece);
    pieces_ = {sort_together(pieces_)};
    pieces_[0] = kernels_.combine_repeats(pieces_[0], rule_);
  }
  waiting_bytes_ = 0;
  merged_ = true;
}

Tile CellSum::take() {
  end_strips();
  if (pieces_.size() > 1) merge_pieces();
  return std::move(pieces_[0]);
}

}  // namespace trivet::detail
