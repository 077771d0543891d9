#include "trivet/pipe/batch.hpp"

namespace trivet::detail {

BlockPtr Keyed::decode_with(Decoder& in, Decode decode_values) {
  Texts keys = get_texts(in);
  return std::make_shared<Keyed>(std::move(keys), std::static_pointer_cast<const Records>(decode_values(in)));
}

void Keyed::encode(Encoder& out) const {
  put_texts(out, keys);
  values->encode(out);
}

std::shared_ptr<Records> Keyed::fresh() const {
  const std::shared_ptr<Records> none = values->fresh();
  auto keyed = std::make_shared<Keyed>(Texts(), none);
  keyed->growing_ = none.get();
  return keyed;
}

void Keyed::append(const Records& from, std::span<const std::uint32_t> positions) {
  const Keyed& source = of(from);
  for (const std::uint32_t position : positions) keys.push_back(source.keys[position]);
  growing_->append(*source.values, positions);
}

}  // namespace trivet::detail
