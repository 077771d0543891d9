#include "base/key_table.hpp"

#include <array>
#include <bit>

#include "base/hash.hpp"
#include "trivet/base/error.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t batch = 128;
constexpr std::size_t longest_inline = 11;
constexpr std::uint32_t long_mark = 0xffU << 24;
constexpr int place_bits = 40;  // a long key's `head` is its length above its offset in the arena
constexpr std::uint64_t longest_noted = (std::uint64_t{1} << (64 - place_bits)) - 1;
constexpr std::size_t most_keys = std::size_t{1} << 31;

/// For each length, the masks that keep that many bytes of 8 + 4.
constexpr auto inline_masks = [] {
  std::array<std::array<std::uint64_t, 2>, longest_inline + 1> masks{};
  for (std::size_t length = 0; length <= longest_inline; ++length) {
    for (std::size_t byte = 0; byte < length; ++byte) masks[length][byte / 8] |= std::uint64_t{0xff} << (byte % 8 * 8);
  }
  return masks;
}();

std::uint64_t fold_multiply(std::uint64_t a, std::uint64_t b) {
  const auto product = __uint128_t{a} * b;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

/// Of two keys that are too long to be inline. Most still fit two words, which need no call.
bool have_same_bytes(const char* a, const char* b, std::size_t length) {
  constexpr std::size_t word = sizeof(std::uint64_t);
  if (length > 2 * word) return std::memcmp(a, b, length) == 0;
  return std::memcmp(a, b, word) == 0 && std::memcmp(a + length - word, b + length - word, word) == 0;
}

}  // namespace

struct KeyTable::Probe {
  std::uint64_t hash, head;
  std::uint32_t tail;

  // The low bits of the hash pick the slot, since the top ones of `hash_bytes` are equal within a partition.
  static Probe of(std::string_view key) {
    if (key.size() > longest_inline) {
      const std::uint64_t hash = hash_bytes(key);
      return {hash, 0, static_cast<std::uint32_t>(hash >> 32) | long_mark};
    }
    std::uint64_t head = 0;
    std::uint32_t tail = 0;
    std::memcpy(&head, key.data(), sizeof head);
    std::memcpy(&tail, key.data() + sizeof head, sizeof tail);
    head &= inline_masks[key.size()][0];
    tail = static_cast<std::uint32_t>((tail & inline_masks[key.size()][1]) | key.size() << 24);
    const std::uint64_t mixed = fold_multiply(head ^ 0x243f6a8885a308d3, tail ^ 0x9e3779b97f4a7c15);
    return {fold_multiply(mixed, 0xd1b54a32d192ed03), head, tail};
  }

  [[nodiscard]] Slot slot_for(std::string_view stored, const Texts& arena, std::uint32_t id) const {
    if (tail < long_mark) return {head, tail, id};
    const auto place = static_cast<std::uint64_t>(stored.data() - arena.joined().data());
    return {std::min<std::uint64_t>(stored.size(), longest_noted) << place_bits | place, tail, id};
  }
};

KeyTable::KeyTable() : slots_(4 * batch, Slot{0, 0, absent}) {}

bool KeyTable::holds(const Slot& slot, const Probe& probe, std::string_view key) const {
  if (slot.tail != probe.tail) return false;
  if (probe.tail < long_mark) return slot.head == probe.head;
  const std::uint64_t length = slot.head >> place_bits;
  if (length == longest_noted) return keys_[slot.id] == key;
  return length == key.size() &&
         have_same_bytes(keys_.joined().data() + (slot.head - (length << place_bits)), key.data(), length);
}

void KeyTable::look_up(std::span<const std::string_view> keys, std::uint32_t* ids, bool insert) {
  if (insert && 2 * (size() + keys.size()) > slots_.size()) grow();
  Slot* const slots = slots_.data();
  const std::size_t mask = slots_.size() - 1;
  std::array<Probe, batch> probes;
  std::array<std::uint8_t, batch> long_ones;
  std::size_t long_count = 0;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    probes[i] = Probe::of(keys[i]);
    if (keys[i].size() > longest_inline) long_ones[long_count++] = static_cast<std::uint8_t>(i);
    __builtin_prefetch(slots + (probes[i].hash & mask));
  }
  for (const std::size_t i : std::span(long_ones.data(), long_count)) {
    const Slot& slot = slots[probes[i].hash & mask];
    const std::uint64_t place = slot.tail >= long_mark ? slot.head % (std::uint64_t{1} << place_bits) : 0;
    __builtin_prefetch(keys_.joined().data() + place);
  }
  for (std::size_t i = 0; i < keys.size(); ++i) {
    std::size_t at = probes[i].hash & mask;
    while (slots[at].id != absent && !holds(slots[at], probes[i], keys[i])) at = (at + 1) & mask;
    if (slots[at].id == absent && insert) {
      const auto id = static_cast<std::uint32_t>(size());
      keys_.push_padded(keys[i]);
      slots[at] = probes[i].slot_for(keys_[id], keys_, id);
    }
    ids[i] = slots[at].id;
  }
}

void KeyTable::grow() {
  if (size() >= most_keys - batch) throw Error("one task met more than 2 billion distinct keys\n  lower --memory");
  constexpr std::size_t cheap_to_waste = std::size_t{1} << 16;
  rehash(slots_.size() * (slots_.size() <= cheap_to_waste ? 4 : 2));
}

void KeyTable::reserve(std::size_t keys) {
  if (2 * (keys + batch) > slots_.size()) rehash(std::bit_ceil(2 * (std::min(keys, most_keys / 2) + batch)));
}

void KeyTable::rehash(std::size_t count) {
  slots_ = {};
  slots_ = Buffer<Slot>(count, Slot{0, 0, absent});
  std::array<Probe, batch> probes;
  for (std::size_t first = 0; first < size(); first += batch) {
    const std::size_t keys = std::min(batch, size() - first);
    for (std::size_t i = 0; i < keys; ++i) {
      probes[i] = Probe::of(keys_[first + i]);
      __builtin_prefetch(&slots_[probes[i].hash & (count - 1)]);
    }
    for (std::size_t i = 0; i < keys; ++i) {
      std::size_t at = probes[i].hash & (count - 1);
      while (slots_[at].id != absent) at = (at + 1) & (count - 1);
      slots_[at] = probes[i].slot_for(keys_[first + i], keys_, static_cast<std::uint32_t>(first + i));
    }
  }
}

void KeyTable::add(std::span<const std::string_view> keys, std::uint32_t* ids) {
  for (std::size_t first = 0; first < keys.size(); first += batch) {
    look_up(keys.subspan(first, std::min(batch, keys.size() - first)), ids + first, true);
  }
}

Buffer<std::uint32_t> KeyTable::look_up(const Texts& keys, bool insert) {
  Buffer<std::uint32_t> ids(keys.size());
  std::array<std::string_view, batch> views;
  for (std::size_t first = 0; first < keys.size(); first += batch) {
    const std::size_t count = std::min(batch, keys.size() - first);
    for (std::size_t i = 0; i < count; ++i) views[i] = keys[first + i];
    look_up({views.data(), count}, ids.data() + first, insert);
  }
  return ids;
}

Buffer<std::uint32_t> KeyTable::add(const Texts& keys) { return look_up(keys, true); }
Buffer<std::uint32_t> KeyTable::find(const Texts& keys) { return look_up(keys, false); }

Texts KeyTable::take_keys() { return std::exchange(*this, KeyTable()).keys_; }

}  // namespace trivet::detail
