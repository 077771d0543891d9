#include "trivet/base/texts.hpp"

namespace trivet::detail {

void Texts::push_padded(std::span<const std::string_view> texts) {
  std::uint64_t* ends = ends_.extend(texts.size());
  std::uint64_t end = bytes_.size();
  for (const std::string_view text : texts) *ends++ = end += text.size();
  bytes_.reserve(end + 1);
  char* out = bytes_.extend(end - bytes_.size());
  for (const std::string_view text : texts) out = text.empty() ? out : copy_padded(text, out);
}

void Texts::gather(const Texts& from, std::span<const std::uint32_t> positions) {
  std::uint64_t* const ends = ends_.extend(positions.size());
  std::uint64_t end = bytes_.size();
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const std::string_view text = from[positions[i]];
    __builtin_prefetch(text.data());
    ends[i] = end += text.size();
  }
  bytes_.reserve(end + 1);
  char* out = bytes_.extend(end - bytes_.size());
  for (const std::uint32_t position : positions) out = copy_padded(from[position], out);
}

}  // namespace trivet::detail
