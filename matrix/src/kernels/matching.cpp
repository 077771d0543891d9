// Two sorted rows of like length are intersected eight by eight: all 64 pairs are compared in vector registers, and the
// block that ends lower moves on. A much shorter row is looked up in the longer one by binary search instead.

#include "trivet/kernels/matching.hpp"

#include <algorithm>

#include "kernels/lanes.hpp"
#include "trivet/kernels/selection.hpp"

namespace trivet::detail {
namespace {

/// From this ratio of lengths on, searching beats a scan.
constexpr std::size_t lopsided = 64;

/// A range of ids, and where the positions of its matches go.
struct Side {
  const std::uint32_t* ids;
  std::uint32_t at, end;
  std::uint32_t* out;

  [[nodiscard]] std::size_t size() const { return end - at; }
};

void search(Side& few, Side& many) {
  for (; few.at < few.end; ++few.at) {
    const std::uint32_t id = few.ids[few.at];
    many.at = static_cast<std::uint32_t>(std::lower_bound(many.ids + many.at, many.ids + many.end, id) - many.ids);
    if (many.at == many.end) return;
    *few.out = few.at;
    *many.out = many.at;
    const std::size_t found = many.ids[many.at] == id ? 1 : 0;
    few.out += found;
    many.out += found;
  }
}

void scan_portable(Side& a, Side& b) {
  while (a.at < a.end && b.at < b.end) {
    const std::uint32_t left = a.ids[a.at];
    const std::uint32_t right = b.ids[b.at];
    *a.out = a.at;
    *b.out = b.at;
    a.out += left == right ? 1 : 0;
    b.out += left == right ? 1 : 0;
    a.at += left <= right ? 1 : 0;
    b.at += right <= left ? 1 : 0;
  }
}

#if defined(__x86_64__)

/// The next eight ids. Lanes past the end hold `filler`, which is no id.
[[TRIVET_AVX2]] __m256i next_eight(const Side& side, int filler) {
  const __m256i ids = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(side.ids + side.at));
  const __m256i inside = _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(side.end - side.at)),
                                            _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  return _mm256_blendv_epi8(_mm256_set1_epi32(filler), ids, inside);
}

/// A bit for each lane of `a` that equals some lane of `b`.
[[TRIVET_AVX2]] unsigned lanes_among(__m256i a, __m256i b) {
  __m256i equal = _mm256_setzero_si256();
  for (int half = 0; half < 2; ++half, b = _mm256_permute4x64_epi64(b, 0x4e)) {
    equal |= _mm256_cmpeq_epi32(a, b) | _mm256_cmpeq_epi32(a, _mm256_shuffle_epi32(b, 0x39)) |
             _mm256_cmpeq_epi32(a, _mm256_shuffle_epi32(b, 0x4e)) |
             _mm256_cmpeq_epi32(a, _mm256_shuffle_epi32(b, 0x93));
  }
  return static_cast<unsigned>(_mm256_movemask_ps(_mm256_castsi256_ps(equal)));
}

[[TRIVET_AVX2]] void scan_avx2(Side& a, Side& b) {
  while (a.at < a.end && b.at < b.end) {
    const __m256i left = next_eight(a, -1);
    const __m256i right = next_eight(b, -2);
    a.out = write_byte_avx2(lanes_among(left, right), a.at, a.out);
    b.out = write_byte_avx2(lanes_among(right, left), b.at, b.out);
    const std::uint32_t a_last = a.ids[std::min(a.at + 8, a.end) - 1];
    const std::uint32_t b_last = b.ids[std::min(b.at + 8, b.end) - 1];
    a.at += 8 * static_cast<std::uint32_t>(a_last <= b_last);
    b.at += 8 * static_cast<std::uint32_t>(b_last <= a_last);
  }
}

[[TRIVET_AVX2]] std::uint32_t* find_marked_avx2(std::span<const std::uint32_t> cols, const std::uint8_t* marks,
                                                std::uint32_t* out) {
  Side side{cols.data(), 0, static_cast<std::uint32_t>(cols.size()), out};
  for (; side.at < side.end; side.at += 8) {
    unsigned bits = 0;
    alignas(32) std::array<std::uint32_t, 8> ids;
    _mm256_store_si256(reinterpret_cast<__m256i*>(ids.data()), next_eight(side, 0));
    for (std::size_t lane = 0; lane < 8; ++lane) bits |= unsigned{marks[ids[lane]]} << lane;
    out = write_byte_avx2(_bzhi_u32(bits, std::min(side.end - side.at, 8U)), side.at, out);
  }
  return out;
}

#endif

template <class Scan>
[[gnu::always_inline]] inline Matches match_with(const Tile& a, const Tile& b, std::size_t begin, std::size_t end,
                                                 const Scan& scan) {
  const std::uint64_t* const left = a.offsets.data() + begin;
  const std::uint64_t* const right = b.offsets.data() + a.first_row + begin;
  const std::size_t rows = end - begin;
  const std::size_t most = std::min(left[rows] - left[0], right[rows] - right[0]);
  Matches matches{Buffer<std::uint64_t>(rows + 1), Buffer<std::uint32_t>(most), Buffer<std::uint32_t>(most)};
  std::size_t count = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    matches.offsets[row] = count;

    Side x{a.ids.data() + left[0], static_cast<std::uint32_t>(left[row] - left[0]),
           static_cast<std::uint32_t>(left[row + 1] - left[0]), matches.left.data() + count};
    Side y{b.ids.data() + right[0], static_cast<std::uint32_t>(right[row] - right[0]),
           static_cast<std::uint32_t>(right[row + 1] - right[0]), matches.right.data() + count};
    if (x.size() > lopsided * y.size()) {
      search(y, x);
    } else if (y.size() > lopsided * x.size()) {
      search(x, y);
    } else {
      scan(x, y);
    }
    count = static_cast<std::size_t>(x.out - matches.left.data());
  }
  matches.offsets[rows] = count;
  matches.left.resize(count);
  matches.right.resize(count);
  return matches;
}

/// Offsets that count the entries of both tiles, for the rows that `a` covers.
Array<std::uint64_t> joint_offsets(const Tile& a, const Tile& b) {
  const std::uint64_t* const other = b.offsets.data() + a.first_row;
  return tabulate<std::uint64_t>(a.offsets.size(),
                                 [&](std::size_t row) { return a.offsets[row] + other[row] - *other; });
}

}  // namespace

Matches match_rows(const Tile& a, const Tile& b, std::size_t begin, std::size_t end) {
#if defined(__x86_64__)
  if (use_avx2())
    return call_with_avx2([&] { return match_with(a, b, begin, end, [](Side& x, Side& y) { scan_avx2(x, y); }); });
#endif
  return match_with(a, b, begin, end, scan_portable);
}

Tile mask_cells(const Tile& tile, const Tile& mask, bool keep) {
  Buffer<bool> kept(tile.entries());
  parallel_rows(joint_offsets(tile, mask), [&](std::size_t begin, std::size_t end) {
    bool* const flags = kept.data() + tile.offsets[begin];
    std::fill(flags, kept.data() + tile.offsets[end], !keep);
    const Matches matches = match_rows(tile, mask, begin, end);
    for (const std::uint32_t position : matches.left) flags[position] = keep;
  });
  return keep_entries(tile, kept);
}

bool have_same_cells(const Tile& a, const Tile& b) {
  const auto same = [](const auto& x, const auto& y) {
    return x.size() == y.size() && (x.data() == y.data() || std::equal(x.begin(), x.end(), y.begin()));
  };
  return a.entries() == b.entries() && same(a.offsets, b.offsets) && same(a.ids, b.ids);
}

std::vector<Tile> strips_of_both(const Tile& a, const Tile& b, FunctionRef<Tile(std::size_t, std::size_t)> make) {
  Buffer<std::uint32_t> cuts = cut_rows(joint_offsets(a, b), 2 * light_grain);
  if (cuts.size() == 1) cuts.push_back(0U);
  std::vector<Tile> strips(cuts.size() - 1);
  parallel_for(strips.size(), [&](std::size_t i) { strips[i] = make(cuts[i], cuts[i + 1]); });
  return strips;
}

void MaskRow::set(std::span<const std::uint32_t> cols) {
  for (const std::uint32_t col : std::exchange(cols_, cols)) marks_[col] = 0;
  for (std::uint32_t slot = 0; slot < cols.size(); ++slot) {
    marks_[cols[slot]] = 1;
    slots_[cols[slot]] = slot;
  }
  hits_.reserve(2 * cols.size() + 1);
}

std::span<const std::uint32_t> MaskRow::match(std::span<const std::uint32_t> cols) {
  std::uint32_t* const hits = hits_.data();
  if (cols.size() > lopsided / 2 * cols_.size()) {
    Side few{cols_.data(), 0, static_cast<std::uint32_t>(cols_.size()), hits + cols_.size()};
    Side many{cols.data(), 0, static_cast<std::uint32_t>(cols.size()), hits};
    search(few, many);
    return {hits, many.out};
  }
#if defined(__x86_64__)
  if (use_avx2()) return {hits, find_marked_avx2(cols, marks_.data(), hits)};
#endif
  std::size_t count = 0;
  for (std::uint32_t at = 0; at < cols.size(); count += marks_[cols[at++]]) hits[count] = at;
  return {hits, count};
}

}  // namespace trivet::detail
