#include "formats/hdf5/stored_keys.hpp"

#include <fmt/core.h>

#include "formats/escapes.hpp"
#include "io/split_line.hpp"
#include "trivet/io/shown.hpp"

namespace trivet::detail {

StoredKeys::StoredKeys(const InputFile& file, const Hdf5Reader& reader, const StoredMatrix& matrix,
                       std::array<const KeyType*, 2> types)
    : reader_(reader), matrix_(matrix), types_(types) {
  const auto place = [&](Axis axis) {
    const KeySource& source = matrix.keys[axis];
    const std::uint64_t address =
        reader.tree().contains(source.path) && !source.path.empty() ? reader.tree().at(source.path).address : 0;
    return std::tuple(address, address == 0 ? source.path : "", source.member, source.codes, matrix.shape[axis],
                      types[axis]);
  };
  are_shared_ = place(row_axis) == place(col_axis);
  for (const Axis axis : {row_axis, col_axis}) {
    const KeySource& source = matrix.keys[axis];
    const std::string stored = reader.tree().at("").text(axis == row_axis ? "trivet-row-key" : "trivet-col-key");
    if (types[axis]->kind == KeyType::Kind::encoded && stored != types[axis]->name())
      throw reader.error(fmt::format("the keys are {}, and the matrix takes {} keys\n  read them as trivet::Key",
                                     in_quotes(stored.empty() ? "text" : stored), types[axis]->name()));
    if (source.path.empty()) continue;
    if (reader.dataset(source.codes.empty() ? source.path : source.codes).count() != matrix.shape[axis])
      throw reader.malformed(fmt::format("the matrix has {} {}, and {} has another number of keys", matrix.shape[axis],
                                         axis == row_axis ? "rows" : "columns", in_quotes(source.path)));
    if (axis == row_axis || !are_shared_) helpers_[axis].emplace(file).ask_for_texts(source.path, source.member);
  }
}

Texts StoredKeys::spellings(Axis axis) const {
  const KeySource& source = matrix_.keys[axis];
  const Hdf5Reader& helper = helpers_[axis].value();
  Texts texts = helper.receive_texts();
  const auto refuse_missing = [&] {
    return helper.error(
        fmt::format("a key in {} is missing\n  give every row and column a name", in_quotes(source.path)));
  };
  if (!source.mask.empty()) {
    const Buffer<std::int64_t> missing = helper.read<std::int64_t>(source.mask, 0, texts.size());
    if (std::ranges::count(missing, 0) != std::ssize(missing)) throw refuse_missing();
  }
  if (source.codes.empty()) return texts;
  Texts each;
  for (const std::int64_t code : helper.read<std::int64_t>(source.codes, 0, matrix_.shape[axis])) {
    if (code < 0 || code >= std::ssize(texts)) throw refuse_missing();
    each.push_back(texts[static_cast<std::size_t>(code)]);
  }
  return each;
}

Dictionary::Numbering StoredKeys::number(Axis axis) const {
  const KeySource& source = matrix_.keys[axis];
  const KeyType& type = *types_[axis];
  const auto mismatch = [&](std::string_view key) {
    return reader_.error(fmt::format("a key is {}, and the matrix takes {} keys\n  read them as trivet::Key",
                                     in_quotes(key), type.name()));
  };
  if (type.kind == KeyType::Kind::unit) return {Dictionary::unit(), Buffer<std::uint32_t>(1, 0)};
  const auto numbered = [](std::size_t count, const auto& add_key) {
    std::vector<Texts> parts(divide_up(count, light_grain));
    parallel_ranges(count, [&](std::size_t begin, std::size_t end) {
      Texts keys;
      for (std::size_t i = begin; i < end; ++i) add_key(i, keys);
      parts[begin / light_grain] = std::move(keys);
    });
    return Dictionary::of(Texts::concatenate(parts));
  };
  if (source.path.empty()) {
    return numbered(matrix_.shape[axis], [&](std::size_t i, Texts& keys) {
      const auto number = static_cast<std::uint32_t>(source.first + i);
      if (!type.parse_number(number, keys)) throw mismatch(std::to_string(number));
    });
  }
  const bool are_escaped = reader_.tree().at(source.path).numbers.contains("trivet-escaped");
  const Texts texts = spellings(axis);
  const bool all_text = is_text(texts.joined());
  return numbered(texts.size(), [&](std::size_t i, Texts& keys) {
    const bool starts_inside = !texts[i].empty() && (texts[i][0] & 0xC0) == 0x80;  // a character
    if (starts_inside || (!all_text && !is_text(texts[i])))
      throw reader_.error("the key " + in_quotes(texts[i]) + " is not UTF-8 text\n  save the names in UTF-8");
    const std::optional<std::string> bytes = are_escaped ? percent_decoded(texts[i]) : std::nullopt;
    if (are_escaped != bytes.has_value() || !type.parse(bytes ? *bytes : texts[i], keys)) throw mismatch(texts[i]);
  });
}

const std::array<Dictionary::Numbering, 2>& StoredKeys::get() {
  if (numberings_[col_axis].dictionary) return numberings_;
  parallel_for(are_shared_ ? 1 : 2, [&](std::size_t axis) {
    numberings_[axis] = number(static_cast<Axis>(axis));
    helpers_[axis].reset();
  });
  if (are_shared_) {
    numberings_[col_axis].dictionary = numberings_[row_axis].dictionary;
    numberings_[col_axis].ids.append(numberings_[row_axis].ids.data(), numberings_[row_axis].ids.size());
  }
  return numberings_;
}

}  // namespace trivet::detail
