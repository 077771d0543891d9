#include "formats/read_text.hpp"

#include <fmt/core.h>

#include "formats/entry_sinks.hpp"
#include "io/record_ends.hpp"
#include "io/text_output.hpp"

namespace trivet::detail {
namespace {

/// Roughly.
std::uint64_t text_bytes(const InputFile& file, const Split& split) {
  return file.is_compressed() ? file.usual_bytes() : split.end - split.begin;
}

Tile build_tile(Numberings& numberings, std::span<const std::unique_ptr<EntrySink>> sinks, const TileTypes& types) {
  std::vector<ParsedPiece> pieces(1);
  for (const auto& sink : sinks) std::ranges::move(sink->take(), std::back_inserter(pieces));
  std::array<DictionaryPtr, 2> keys = {Dictionary::unit(), Dictionary::unit()};
  parallel_for(2, [&](std::size_t index) {
    const auto axis = static_cast<Axis>(index);
    std::vector<KeyNumbering::Run> runs;
    for (ParsedPiece& piece : pieces) {
      types.is_unit(axis) ? static_cast<void>(std::ranges::fill(piece.entries.ids[axis], 0))
                          : runs.push_back({piece.worker, piece.entries.ids[axis]});
    }
    const auto key_of = [&](std::uint32_t number, Texts& out) { return sinks[0]->key_of(axis, number, out); };
    const auto listed =
        !sinks.empty() && sinks[0]->lists_keys() ? std::optional<KeyNumbering::KeyOf>(key_of) : std::nullopt;
    if (!types.is_unit(axis)) keys[axis] = numberings[axis].finish(*types.keys[axis], listed, runs);
  });
  std::vector<Triples> triples;
  triples.reserve(pieces.size());
  for (ParsedPiece& piece : pieces) triples.push_back(std::move(piece.entries).to_triples(types));
  return sort_triples(std::move(triples), keys[row_axis], keys[col_axis]);
}

/// Parts of one table have the same fields, and the same names for them where they have any.
void require_alike(const std::vector<TextFile>& files) {
  const TextFile* model = nullptr;
  const TextFile* named = nullptr;
  for (const TextFile& text : files) {
    if (text.market || text.head.dialect.wide_keys || text.head.dialect.width < 2) continue;
    if (model == nullptr) model = &text;
    if (named == nullptr && !text.head.names.empty()) named = &text;
    const bool names_differ =
        !text.head.names.empty() && !std::ranges::equal(text.head.names, named->head.names, equal_ignoring_case);
    if (names_differ || text.head.dialect.fields.size() != model->head.dialect.fields.size()) {
      throw Error(fmt::format(
          "{}: its fields are not those of {}\n  name the fields to read with --fields, or read the files apart",
          text.file.name, (names_differ ? named : model)->file.name));
    }
  }
}

// Some faults show only in a finished tile, which knows no line numbers. The file is then read again to find the line.

class BadKeyFinder final : public RecordSink {
 public:
  BadKeyFinder(const Dialect& dialect, const TileTypes& types, bool transpose)
      : dialect_(dialect), types_(types), transpose_(transpose) {}

  void add(std::size_t /*slot*/, const RecordBatch& batch) override {
    Texts scratch;
    for (std::size_t i = 0; i < batch.size; ++i) {
      for (const Axis axis : {row_axis, col_axis}) {
        if (types_.is_unit(axis)) continue;
        const std::size_t field = field_of(axis, types_, transpose_);
        const std::string_view key = batch.fields[field][i];
        if (is_text(key) && types_.keys[axis]->parse(key, scratch)) continue;
        const char* cause =
            is_text(key)
                ? "not a plainly written integer of the key type\n  read the keys as trivet::Key or std::string"
                : "not UTF-8 text\n  name the file's encoding with --encoding, such as cp1252 or latin1";
        throw BadRecord{batch.lines[i],
                        fmt::format("field {} is {}, {}", dialect_.fields[field] + 1, in_quotes(key), cause)};
      }
    }
  }

 private:
  const Dialect& dialect_;
  const TileTypes& types_;
  bool transpose_;
};

class RepeatFinder final : public RecordSink {
 public:
  explicit RepeatFinder(std::vector<std::string> keys) : keys_(std::move(keys)), lines_(pipeline_slots()) {}

  void add(std::size_t slot, const RecordBatch& batch) override {
    for (std::size_t i = 0; i < batch.size; ++i) {
      if (batch.fields[0][i] == keys_[0] && batch.fields[keys_.size() - 1][i] == keys_.back())
        lines_[slot].push_back(batch.lines[i]);
    }
  }

  void end_piece(std::size_t slot) override {
    for (const std::uint32_t line : std::exchange(lines_[slot], {})) {
      if (!std::exchange(seen_, true)) continue;
      const std::string cell =
          keys_.size() == 1 ? in_quotes(keys_[0]) : in_quotes(keys_[0]) + ", " + in_quotes(keys_[1]);
      throw BadRecord{line,
                      cell + " is listed a second time\n  combine repeats with --repeats sum, min, max, first or last"};
    }
  }

 private:
  std::vector<std::string> keys_;
  std::vector<std::vector<std::uint32_t>> lines_;
  bool seen_ = false;
};

}  // namespace

std::vector<TextFile> inspect_texts(const std::vector<InputFile>& files, const TileTypes& types,
                                    const ReadOptions& options, ReadLimits limits) {
  std::vector<TextFile> texts(files.size());
  parallel_for(files.size(), [&](std::size_t i) {
    TextFile& text = texts[i];
    text.file = files[i];
    if (has_native_name(text.file.name))
      throw Error(text.file.name +
                  ": this is not HDF5, or it is cut short\n  copy the file again, or rename it if it is text");
    if (!options.dataset.empty()) throw UsageError(text.file.name + ": --dataset is for HDF5, and this is text");
    if (text.file.kind == FileKind::matrix_market) {
      if (!options.text.fields.empty() || options.text.wide)
        throw UsageError(text.file.name +
                         ": --fields, --wide and --nodes read delimited text, and this is Matrix Market");
      text.market = read_market_head(text.file, !options.binary, limits.budget, text.head);
    } else if (std::ranges::any_of(types.keys,
                                   [](const KeyType* key) { return key->kind == KeyType::Kind::encoded; })) {
      throw UsageError(text.file.name +
                       ": text gives only integer and text keys\n  keep a matrix with other keys in a .h5ad file");
    } else {
      text.head = read_head(text.file, options.text,
                            {types.has_unit() ? 1U : 2U, !options.binary, types.values().number->is_complex ? 2U : 1U});
    }
    const bool counts_lines = text.market && text.market->banner.is_array;  // so it is read by one task
    text.head.spans_lines |= counts_lines;
    text.splits = cut_between_records(text.file, text.head, counts_lines ? SIZE_MAX / 2 : limits.tile_bytes,
                                      counts_lines ? 1 : divide_up(limits.least_tasks, files.size()));
  });
  require_alike(texts);
  return texts;
}

TextMatrix::TextMatrix(std::vector<TextFile> files, const TileTypes& types, const ReadOptions& options,
                       ReadLimits limits)
    : files_(std::move(files)),
      types_(types),
      transpose_(options.transpose),
      reads_values_(!options.binary),
      wants_zeros_(!skips_zeros(types, options)),
      tile_bytes_(limits.tile_bytes) {
  const std::size_t most_parts = divide_up(files_.size(), limits.least_tasks);
  std::uint64_t bytes = 0;
  for (std::size_t file = 0; file < files_.size(); ++file) {
    for (const Split& split : files_[file].splits) {
      const std::uint64_t own = files_[file].market || files_[file].splits.size() > 1
                                    ? tile_bytes_ + 1
                                    : text_bytes(files_[file].file, split);
      if (tasks_.empty() || bytes + own > tile_bytes_ || tasks_.back().size() == most_parts) {
        tasks_.emplace_back();
        bytes = 0;
      }
      tasks_.back().push_back({file, split});
      bytes += own;
    }
  }
  if (tasks_.empty()) tasks_.emplace_back();
}

void TextMatrix::read(std::size_t task, FunctionRef<void(Tile)> emit,
                      FunctionRef<void(std::size_t, const TextAccount&)> count) const {
  try {
    read_parts(tasks_[task], false, emit, count);
  } catch (const SpansPieces&) {
    read_parts(tasks_[task], true, emit, count);
  }
}

/// One part that is read in order may give many tiles. Anything else gives one, and so emits nothing before it is sure.
void TextMatrix::read_parts(std::span<const Part> parts, bool in_order, FunctionRef<void(Tile)> emit,
                            FunctionRef<void(std::size_t, const TextAccount&)> count) const {
  std::uint64_t bytes = 0;
  std::vector<std::unique_ptr<EntrySink>> sinks;
  for (const Part& part : parts) {
    bytes += text_bytes(files_[part.file].file, part.split);
    sinks.push_back(sink_for(files_[part.file], types_, transpose_, reads_values_, wants_zeros_));
  }
  std::vector<std::unique_ptr<DelimitedReader>> readers(parts.size());
  std::vector<TextAccount> accounts(parts.size());
  for (bool more = true, is_first = true; more; is_first = false) {
    const std::size_t direct_limit = std::min(bytes, tile_bytes_) / 2;
    Numberings numberings = {KeyNumbering(direct_limit), KeyNumbering(direct_limit)};
    parallel_for(parts.size(), [&](std::size_t i) {
      const TextFile& text = files_[parts[i].file];
      const bool streams = in_order || text.head.spans_lines || text.file.is_compressed();
      if (is_first) readers[i] = std::make_unique<DelimitedReader>(text.file, text.head, parts[i].split, streams);
      sinks[i]->start(numberings, is_first && parts[i].split.begin == text.head.data_start);
      const bool goes_on = readers[i]->read(*sinks[i], streams && parts.size() == 1 ? tile_bytes_ : UINT64_MAX);
      accounts[i] = readers[i]->account();
      if (!goes_on) readers[i].reset();
    });
    more = !readers.empty() && readers[0];
    try {
      emit(build_tile(numberings, sinks, types_));
    } catch (const BadKey&) {
      for (const Part& part : parts) {
        const TextFile& text = files_[part.file];
        BadKeyFinder finder(text.head.dialect, types_, transpose_);
        if (!text.market) DelimitedReader(text.file, text.head, part.split).read(finder);
      }
      throw Error(files_[parts[0].file].file.name +
                  ": a key is not UTF-8 text, not listed, or not of the matrix's key type\n  check --encoding, or read "
                  "the keys as trivet::Key");
    }
  }
  for (std::size_t i = 0; i < parts.size(); ++i) count(parts[i].file, accounts[i]);
}

void TextMatrix::refuse(const RepeatedCell& cell) const {
  std::vector<std::string> keys(types_.has_unit() ? 1 : 2);
  for (const Axis axis : {row_axis, col_axis}) {
    if (!types_.is_unit(axis))
      keys[field_of(axis, types_, transpose_)] = types_.keys[axis]->spell(axis == row_axis ? cell.row : cell.col);
  }
  RepeatFinder finder(std::move(keys));
  for (const TextFile& text : files_) {
    const bool spells_keys =
        !text.market || (!text.market->banner.is_array && !text.market->banner.is_vector && !text.market->keys);
    if (spells_keys) DelimitedReader(text.file, text.head, {text.head.data_start, text.head.data_start}).read(finder);
  }
}

}  // namespace trivet::detail
