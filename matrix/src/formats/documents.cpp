#include "formats/documents.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <map>

#include "base/key_table.hpp"
#include "io/dialect.hpp"
#include "trivet/base/progress.hpp"
#include "trivet/io/shown.hpp"
#include "trivet/io/words.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

// Each share builds a dictionary of its own, so a few large ones cost less than many small ones.
constexpr std::size_t usual_shares = 16;
constexpr std::size_t smallest_share = std::size_t{1} << 20;
constexpr std::size_t largest_share = std::size_t{16} << 20;
constexpr std::size_t file_overhead = 1024;  // what opening a file costs, in bytes of text

std::string name_of(const InputFile& file, const std::string& given) {
  if (given == "-") return given;
  const bool is_inside = file.name.size() > given.size() && file.name.starts_with(given) &&
                         (given.ends_with('/') || file.name[given.size()] == '/');
  return is_inside ? file.name.substr(file.name.find_first_not_of('/', given.size())) : file.name;
}

[[noreturn]] void refuse_encoding(const InputFile& file) {
  std::uint64_t number = 0;
  PieceReader reader(file, {file.start, file.start});
  const auto error = [&] {
    return line_error(file.name, number,
                      "this is not UTF-8 text\n  name the files' encoding with --encoding, such as cp1252");
  };
  for (Piece piece; reader.next(piece);) {
    for_each_line(piece.text, [&](std::span<char> line) {
      ++number;
      if (!is_text({line.data(), line.size()})) throw error();
    });
  }
  throw error();
}

/// The encoded keys that `spellings` stand for.
Dictionary::Numbering keys_spelled(const Texts& spellings, const KeyType& type) {
  Texts keys;
  for (std::size_t i = 0; i < spellings.size(); ++i) type.parse(spellings[i], keys);
  return Dictionary::of(std::move(keys));
}

}  // namespace

std::vector<std::vector<DocumentPart>> find_documents(Planner& planner, std::span<const InputPath> paths,
                                                      const std::string& encoding) {
  std::map<std::string, InputFile> files;
  std::uint64_t size = 0;
  for (const InputPath& path : paths) {
    for (const InputFile& file : path.input().find(planner, encoding)) {
      file.require_known();
      if (file.kind == FileKind::hdf5)
        throw Error(file.name +
                    ": this is an HDF5 file, not text\n  if it is a matrix of counts, give it with --counts");
      const auto [known, is_new] = files.emplace(name_of(file, path.input().path()), file);
      if (!is_new) {
        throw Error(fmt::format(
            "{} and {} would both be the document {}\n  give the folder that holds both, or the files by a glob",
            known->second.name, file.name, in_quotes(known->first)));
      }
      size += file.size + file_overhead;
    }
  }
  const std::size_t share = planner.resources().least_partitions > 1
                                ? divide_up(size + 1, planner.resources().least_partitions)
                                : std::min(std::clamp(size / usual_shares, smallest_share, largest_share),
                                           std::max(planner.resources().share(), smallest_share));
  std::vector<std::vector<DocumentPart>> shares(1);
  size = 0;
  for (const auto& [name, file] : files) {
    const std::vector<Split> splits = cut_into_splits(file, file.start, share, 1);
    for (const Split& split : splits) {
      if (size >= share) {
        shares.emplace_back();
        size = 0;
      }
      shares.back().push_back({name, file, split});
      size += file.size / splits.size() + file_overhead;
    }
  }
  return shares;
}

Tile count_terms(std::span<const DocumentPart> parts, const TileTypes& types) {
  const Meter meter(Progress::bytes, 0);
  KeyTable table;
  Texts names;
  Texts terms;
  Buffer<std::uint32_t> rows;
  Buffer<std::uint32_t> cols;
  Buffer<double> counts;
  std::vector<std::size_t> entry_after;  // for each term, the place behind its latest entry
  Piece piece;
  for (const DocumentPart& part : parts) {
    const std::size_t first = cols.size();
    for (PieceReader reader(part.file, part.split); reader.next(piece);) {
      check_interrupt();
      const std::string_view text(piece.text.data(), piece.text.size());
      if (!is_text(text)) refuse_encoding(part.file);
      terms.clear();
      for_each_term(text, [&](std::string_view term) { terms.push_back(term); });
      const Buffer<std::uint32_t> ids = table.add(terms);
      entry_after.resize(table.size());
      for (const std::uint32_t id : ids) {
        if (entry_after[id] <= first) {
          rows.push_back(static_cast<std::uint32_t>(names.size()));
          cols.push_back(id);
          counts.push_back(0.0);
          entry_after[id] = cols.size();
        }
        ++counts[entry_after[id] - 1];
      }
      meter.advance(text.size());
    }
    names.push_back(part.name);
  }
  const Dictionary::Numbering documents = keys_spelled(names, *types.keys[row_axis]);
  const Dictionary::Numbering vocabulary = keys_spelled(table.take_keys(), *types.keys[col_axis]);
  std::vector<Triples> triples;
  triples.push_back(
      {translate(rows, documents.ids.data()), translate(cols, vocabulary.ids.data()), erase(std::move(counts))});
  return sort_triples(std::move(triples), documents.dictionary, vocabulary.dictionary);
}

}  // namespace trivet::detail
