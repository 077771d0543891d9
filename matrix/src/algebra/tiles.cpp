#include "trivet/algebra/tiles.hpp"

#include "trivet/kernels/vector_layout.hpp"

namespace trivet::detail {
namespace {

/// Strips of one cell share their dictionaries, and a graph's rows and columns do. Each is counted and sent once.
enum class Source : std::uint8_t { own, previous_strip, rows };

Source source_of(const std::vector<Tile>& strips, std::size_t i, Axis axis) {
  const Dictionary& keys = *strips[i].keys(axis);
  if (i > 0 && keys.equals(*strips[i - 1].keys(axis))) return Source::previous_strip;
  return axis == col_axis && keys.equals(*strips[i].rows) ? Source::rows : Source::own;
}

}  // namespace

std::size_t Tiles::bytes() const {
  std::size_t total = unaccounted_bytes();
  if (loose) total += 2 * loose->rows.size() * sizeof(std::uint32_t) + loose->values.count * loose->values.type->size;
  for (std::size_t i = 0; i < strips.size(); ++i) {
    const Tile& strip = strips[i];
    total += strip.offsets.size() * sizeof(std::uint64_t) + strip.entries() * sizeof(std::uint32_t) +
             strip.values.count * strip.values.type->size;
    for (const Axis axis : {row_axis, col_axis})
      total += source_of(strips, i, axis) == Source::own ? strip.keys(axis)->memory() : 0;
  }
  return total;
}

std::size_t Tiles::unaccounted_bytes() const {
  std::size_t total = loose ? loose->values.type->heap_bytes(loose->values) : 0;
  for (const Tile& strip : strips) total += strip.values.type->heap_bytes(strip.values);
  return total;
}

void Tiles::encode(Encoder& out) const {
  out.put(cell);
  out.put(loose.has_value());
  if (loose) {
    for (const auto* ids : {&loose->rows, &loose->cols}) put_array(out, ids->data(), ids->size());
    return loose->values.type->encode(out, loose->values);
  }
  out.put(strips.size());
  for (std::size_t i = 0; i < strips.size(); ++i) {
    const Tile& strip = strips[i];
    for (const Axis axis : {row_axis, col_axis}) {
      out.put(source_of(strips, i, axis));
      if (source_of(strips, i, axis) == Source::own) strip.keys(axis)->encode(out);
    }
    out.put(strip.first_row);
    put_ascending(out, strip.offsets);
    put_array(out, strip.ids.data(), strip.entries());
    out.put(strip.spread);
    strip.values.type->encode(out, strip.values);
    out.put(strip.cache != nullptr);
  }
}

BlockPtr Tiles::decode_with(Decoder& in, const ValueType& values) {
  const auto cell = in.get<Cell>();
  if (in.get<bool>())
    return std::make_shared<Tiles>(
        cell, Triples{get_array<std::uint32_t>(in), get_array<std::uint32_t>(in), values.decode(in)});
  std::vector<Tile> strips(in.get<std::size_t>());
  std::array<DictionaryPtr, 2> keys;
  for (Tile& strip : strips) {
    for (DictionaryPtr& some : keys) {
      const auto source = in.get<Source>();
      if (source != Source::previous_strip) some = source == Source::rows ? keys[row_axis] : Dictionary::decode(in);
    }
    strip = {
        keys[row_axis],   keys[col_axis],   in.get<std::uint32_t>(), get_ascending(in), get_array<std::uint32_t>(in),
        in.get<Spread>(), values.decode(in)};
    if (in.get<bool>()) strip.cache = std::make_shared<TileCache>(false);
  }
  return std::make_shared<Tiles>(cell, std::move(strips));
}

}  // namespace trivet::detail
