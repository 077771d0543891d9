#pragma once

#include "trivet/io/fields.hpp"
#include "trivet/io/input_path.hpp"
#include "trivet/io/text_options.hpp"
#include "trivet/pipe/operators.hpp"

// The untyped sources and sinks of pipes, compiled once.

namespace trivet {

/// How records are written as text.
struct TextFormat {
  /// Names for the fields, written as the first line of each file.
  std::vector<std::string> header = {};
  /// Default: a comma for `.csv`, and otherwise a tab.
  std::optional<char> separator = {};
  /// For a folder, what ends the name of each part, such as `.csv.gz`.
  std::string extension = {};
};

/// A record that was set aside, and why.
template <class T>
struct Failure {
  T record;
  std::string error;

  friend bool operator==(const Failure&, const Failure&) = default;
};

namespace detail {

using RangeFunction = std::function<void(std::size_t begin, std::size_t end, BlockSink)>;

/// A source of `count` records of about `bytes` each, which `produce` makes by position.
[[nodiscard]] NodePtr range_node(std::size_t count, std::size_t bytes, Where where, Decode decode,
                                 RangeFunction produce);
[[nodiscard]] NodePtr source_node(std::string name, std::size_t partitions, Where where, Decode decode,
                                  std::function<void(std::size_t, BlockSink)> produce);
[[nodiscard]] NodePtr lines_node(InputPath path, std::string encoding, bool with_offsets, Where where);
/// Passes on so many records that were encoded one by one.
using DecodeRecords = void (*)(Decoder&, std::size_t count, BlockSink);
[[nodiscard]] NodePtr binary_node(InputPath path, std::string shape, Decode decode, DecodeRecords decode_records,
                                  Where where);

/// What the reader of delimited text needs to know of a record type.
struct RecordType {
  std::size_t fields;
  std::size_t from_path;                ///< how many of them, from the first, are the names of a file's folders
  std::optional<std::uint32_t> number;  ///< the first of the others that is a number
  Decode decode;
  std::shared_ptr<Records> (*fresh)();
  /// Appends the records. Throws `BadField`, and may then have appended a part.
  void (*parse)(const FieldBatch&, Records&);
};
/// With `traps`, each block is a `Sifted`, and no bad record is an error.
[[nodiscard]] NodePtr records_node(InputPath path, RecordType type, TextOptions options, std::optional<Decode> traps,
                                   Where where);

/// The records that passed some step, and the failures of the others.
struct Sifted final : Block {
  std::array<RecordsPtr, 2> parts;

  Sifted(RecordsPtr passed, RecordsPtr failed) : parts{std::move(passed), std::move(failed)} {}
  template <class Passed, class Failed>
  static BlockPtr decode(Decoder& in) {
    auto passed = Batch<Passed>::with(Column<Passed>::decode(in));
    return std::make_shared<Sifted>(std::move(passed), Batch<Failed>::with(Column<Failed>::decode(in)));
  }
  [[nodiscard]] std::size_t bytes() const override { return parts[0]->bytes() + parts[1]->bytes(); }
  [[nodiscard]] std::size_t unaccounted_bytes() const override {
    return parts[0]->unaccounted_bytes() + parts[1]->unaccounted_bytes();
  }
  void encode(Encoder& out) const override {
    for (const RecordsPtr& part : parts) part->encode(out);
  }
};
[[nodiscard]] NodePtr part_node(NodePtr sifted, std::size_t part, Where where, Decode decode);

/// The message of the exception that is being handled. One that is no fault of a record is thrown again.
[[nodiscard]] std::string trapped_message();
/// `passed`, but an error if there are more than `most` of the `errors`, which are texts.
[[nodiscard]] NodePtr unless_too_many(NodePtr passed, NodePtr errors, std::size_t most, Where where);

/// Appends a line, or an encoding, for each of some records of a block.
using Format = void (*)(const Records&, std::size_t begin, std::size_t end, char separator, Buffer<char>&);
void format_lines(const Records& records, std::size_t begin, std::size_t end, char separator, Buffer<char>& out);
[[nodiscard]] NodePtr debug_node(const Flow& input, Where where, Format format);

/// `tabular` refuses a name that promises another format than delimited text.
[[nodiscard]] Execution<void> write_text(const Flow& records, std::string path, TextFormat options, Format format,
                                         bool tabular, Where where);

struct Subfolders {
  BlockFunction place;  ///< makes `Keyed` blocks, with a cell for each level of folders in each key
  Decode decode;
  std::size_t depth;
  std::vector<std::string> names;
};
[[nodiscard]] Execution<void> write_folder(const Flow& records, std::string path, TextFormat options, Format format,
                                           Where where, std::optional<Subfolders> subfolders = {});
[[nodiscard]] Execution<void> write_binary(const Flow& records, std::string path, std::string shape, Format format,
                                           Where where);
/// Runs `use` in each task, with its number and its blocks.
[[nodiscard]] Execution<void> drain(const Flow& records, std::string name, Where where,
                                    std::function<void(std::size_t, FunctionRef<void(BlockSink)>)> use);

}  // namespace detail
}  // namespace trivet
