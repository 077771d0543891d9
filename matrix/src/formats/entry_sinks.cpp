#include "formats/entry_sinks.hpp"

#include <fmt/core.h>

#include <numeric>

#include "io/numbers.hpp"
#include "io/small_integers.hpp"

namespace trivet::detail {
namespace {

class DelimitedSink final : public EntrySink {
 public:
  DelimitedSink(const TextFile& file, const TileTypes& types, bool transpose, bool wants_zeros)
      : EntrySink(file, types, types.has_unit() ? 1 : 2), transpose_(transpose), wants_zeros_(wants_zeros) {}

  void start(Numberings& numberings, bool is_first) override {
    numberings_ = &numberings;
    if (!is_first || !file_.head.dialect.wide_keys) return;
    Texts padded;
    for (const std::string& key : *file_.head.dialect.wide_keys) {
      padded.clear();
      padded.push_back(key);
      add_key(transpose_ ? row_axis : col_axis, padded[0]);
    }
  }

  void add_row_key(std::string_view key) override { add_key(transpose_ ? col_axis : row_axis, key); }
  [[nodiscard]] bool wants_zeros() const override { return wants_zeros_; }

  void add(std::size_t slot, const RecordBatch& batch) override {
    Entries& entries = open_[slot].entries;
    for (const Axis axis : {row_axis, col_axis}) {
      std::uint32_t* const ids = entries.ids[axis].extend(batch.size);
      if (!types_.is_unit(axis)) (*numberings_)[axis].add(batch.field(field_of(axis, types_, transpose_)), ids);
    }
    values_.append(batch, entries.words);
  }

 private:
  void add_key(Axis axis, std::string_view key) {
    std::array<std::uint32_t, 8> unused{};
    (*numberings_)[axis].add({&key, 1}, unused.data());
  }

  bool transpose_;
  bool wants_zeros_;
};

/// Ids are the file's positions, on the file's axes until a piece ends.
class MarketSink final : public EntrySink {
 public:
  MarketSink(const TextFile& file, const MarketHead& market, const TileTypes& types, bool transpose, bool reads_values)
      : EntrySink(file, types, key_fields(market.banner)),
        market_(market),
        swap_(swaps_axes(types, market.shape, transpose, file.file.name)),
        reads_values_(reads_values),
        next_{market.banner.first_row(0), 0} {}

  void start(Numberings& numberings, bool is_first) override {
    numberings_ = &numberings;
    if (!is_first) return;
    for (const Axis axis : {row_axis, col_axis}) {
      Buffer<std::uint32_t> numbers;
      if (market_.keys) {
        for (const auto& [number, key] : (*market_.keys)[axis]) numbers.push_back(number);
      }
      auto gap = market_.gaps[axis].begin();
      for (std::uint64_t number = 1; !market_.keys && number <= market_.shape[axis]; ++number) {
        if (gap != market_.gaps[axis].end() && gap->first == number) {
          number = (gap++)->second;
        } else {
          numbers.push_back(static_cast<std::uint32_t>(number));
        }
      }
      numberings[turned(axis)].add_numbers(numbers);
    }
  }

  [[nodiscard]] bool lists_keys() const override { return market_.keys.has_value(); }
  bool key_of(Axis axis, std::uint32_t number, Texts& keys) const override {
    const MarketHead::Keys& listed = market_.keys.value()[turned(axis)];
    const auto found = std::ranges::lower_bound(listed, number, {}, &MarketHead::Keys::value_type::first);
    return found != listed.end() && found->first == number && types_.keys[axis]->parse(found->second, keys);
  }

  void add(std::size_t slot, const RecordBatch& batch) override {
    Entries& entries = open_[slot].entries;
    const std::size_t first = entries.size();
    for (const Axis axis : {row_axis, col_axis}) {
      std::uint32_t* const ids = entries.ids[axis].extend(batch.size);
      axis < key_fields(market_.banner) ? parse_positions(batch, axis, ids)
                                        : static_cast<void>(std::fill_n(ids, batch.size, 1));
    }
    if (reads_values_) values_.append(batch, entries.words);
    if (!market_.banner.is_array) complete(entries, first);
    if (market_.banner.is_array && !reads_values_) {
      for (std::size_t i = 0; i < batch.size; ++i) entries.ids[row_axis][first + i] = is_zero(batch, i) ? 0 : 1;
    }
  }

  /// Until here, the row id of an array's value only says whether to keep it.
  void end_piece(std::size_t slot) override {
    Entries& entries = open_[slot].entries;
    if (market_.banner.is_array) {
      std::size_t kept = 0;
      for (const std::uint32_t is_kept : entries.ids[row_axis]) {
        place_next(entries.ids[row_axis][kept], entries.ids[col_axis][kept]);
        kept += is_kept;
      }
      for (auto& ids : entries.ids) ids.resize(kept);
      complete(entries, 0);
    }
    if (swap_) std::swap(entries.ids[row_axis], entries.ids[col_axis]);
    EntrySink::end_piece(slot);
  }

 private:
  static std::size_t key_fields(const Banner& banner) { return banner.is_array ? 0 : banner.is_vector ? 1 : 2; }
  [[nodiscard]] Axis turned(Axis axis) const { return swap_ ? across(axis) : axis; }

  void parse_positions(const RecordBatch& batch, Axis axis, std::uint32_t* ids) const {
    parse_small_integers(batch.field(axis), ids);
    for (std::size_t i = 0, size = market_.shape[axis]; i < batch.size; ++i) {
      if (ids[i] - 1 < size) continue;
      const std::optional<std::int64_t> position = parse_integer(batch.fields[axis][i], '.');
      if (!position || *position < 1 || *position > static_cast<std::int64_t>(size)) {
        throw BadRecord{batch.lines[i],
                        fmt::format("the {} is {}, and must be from 1 to {}\n  mend the line, or the sizes above it",
                                    axis == row_axis ? "row" : "column", in_quotes(batch.fields[axis][i]), size)};
      }
      ids[i] = static_cast<std::uint32_t>(*position);
    }
  }

  [[nodiscard]] bool is_zero(const RecordBatch& batch, std::size_t record) const {
    return std::ranges::all_of(file_.head.dialect.fields, [&](std::uint32_t field) {
      return parse_double(batch.fields[field][record], '.') == 0.0;
    });
  }

  void place_next(std::uint32_t& row, std::uint32_t& col) {
    while (next_[0] >= market_.shape[0] && next_[1] < market_.shape[1])
      next_ = {market_.banner.first_row(next_[1] + 1), next_[1] + 1};
    if (next_[1] == market_.shape[1])
      throw Error(
          fmt::format("{}: the file has more than the {} values that its sizes allow\n  mend the sizes or the banner",
                      file_.file.name, market_.entries));
    row = static_cast<std::uint32_t>(++next_[0]);
    col = static_cast<std::uint32_t>(next_[1] + 1);
  }

  void complete(Entries& entries, std::size_t first) const {
    const bool is_signed_pattern =
        reads_values_ && market_.banner.field == Banner::Field::pattern && market_.banner.symmetry == Symmetry::skew;
    if (is_signed_pattern)
      std::fill_n(entries.words.real.extend(entries.size() - first), entries.size() - first, number_.one());
    mirror(entries, first, market_.banner.symmetry, number_, file_.file.name);
    for (const Axis axis : {row_axis, col_axis})
      (*numberings_)[turned(axis)].add_numbers(std::span(entries.ids[axis]).subspan(first));
  }

  const MarketHead& market_;
  const NumberType& number_ = *types_.values().number;
  bool swap_;
  bool reads_values_;
  std::array<std::uint64_t, 2> next_;  ///< the cell of an array's next value, from 0
};

}  // namespace

EntrySink::EntrySink(const TextFile& file, const TileTypes& types, std::size_t key_fields)
    : file_(file), types_(types), values_(*types.values().number, file.head, key_fields), open_(pipeline_slots()) {}

void EntrySink::begin_piece(std::size_t slot, std::size_t most_records) {
  ParsedPiece& piece = open_[slot];
  piece.worker = worker_index();
  for (auto& ids : piece.entries.ids) ids.reserve(most_records);
  if (file_.head.dialect.fields.size() > 2) piece.entries.words.real.reserve(most_records);
}

void EntrySink::end_piece(std::size_t slot) {
  done_.push_back(std::exchange(open_[slot], {}));
  done_.back().entries.share_equal_values();
}

std::unique_ptr<EntrySink> sink_for(const TextFile& file, const TileTypes& types, bool transpose, bool reads_values,
                                    bool wants_zeros) {
  if (file.market) return std::make_unique<MarketSink>(file, *file.market, types, transpose, reads_values);
  return std::make_unique<DelimitedSink>(file, types, transpose, wants_zeros);
}

}  // namespace trivet::detail
