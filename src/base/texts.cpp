#include "trivet/base/texts.hpp"

#include <vector>

#include "trivet/base/parallel.hpp"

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

Texts Texts::concatenate(std::span<Texts> parts) {
  const auto is_filled = [](const Texts& part) { return part.size() > 0; };
  if (std::ranges::count_if(parts, is_filled) == 1) return std::move(*std::ranges::find_if(parts, is_filled));
  std::vector<std::pair<std::size_t, std::size_t>> starts(1);  // of the texts, and of the bytes
  for (const Texts& part : parts)
    starts.emplace_back(starts.back().first + part.size(), starts.back().second + part.bytes_.size());
  Texts all(Buffer<char>(starts.back().second), Buffer<std::uint64_t>(starts.back().first));
  parallel_for(parts.size(), [&](std::size_t i) {
    const Texts part = std::move(parts[i]);
    const auto [first, shift] = starts[i];
    std::ranges::copy(part.bytes_, all.bytes_.data() + shift);
    std::ranges::transform(part.ends_, all.ends_.data() + first, [shift](std::uint64_t end) { return shift + end; });
  });
  return all;
}

}  // namespace trivet::detail
