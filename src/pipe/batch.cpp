#include "trivet/pipe/batch.hpp"

#include <array>

namespace trivet::detail {

BlockPtr Keyed::decode_with(Decoder& in, Decode decode_values) {
  Texts keys = get_texts(in);
  return std::make_shared<Keyed>(std::move(keys), std::static_pointer_cast<const Records>(decode_values(in)));
}

void Keyed::encode(Encoder& out) const {
  put_texts(out, keys);
  values->encode(out);
}

std::shared_ptr<Records> Keyed::fresh(std::size_t expected) const {
  const std::shared_ptr<Records> none = values->fresh(expected);
  auto keyed = std::make_shared<Keyed>(Texts(), none);
  if (expected > 0) keyed->keys.reserve_like(expected, keys);
  keyed->growing_ = none.get();
  return keyed;
}

void Keyed::append(const Records& from) {
  keys.append(of(from).keys);
  growing_->append(*of(from).values);
}

void Keyed::append(const Records& from, Positions positions) {
  keys.gather(of(from).keys, positions);
  growing_->append(*of(from).values, positions);
}

void Keyed::scatter(const std::uint8_t* destinations, std::span<Records* const> to) const {
  for (std::size_t i = 0; i < size(); ++i) static_cast<Keyed*>(to[destinations[i]])->keys.push_padded(keys[i]);
  std::array<Records*, 256> inner;
  for (std::size_t i = 0; i < to.size(); ++i)
    inner[i] = to[i] == nullptr ? nullptr : static_cast<Keyed*>(to[i])->growing_;
  values->scatter(destinations, {inner.data(), to.size()});
}

std::shared_ptr<Keyed> Keyed::with(RecordsPtr others) const {
  Texts same;
  same.append(keys);
  return std::make_shared<Keyed>(std::move(same), std::move(others));
}

}  // namespace trivet::detail
