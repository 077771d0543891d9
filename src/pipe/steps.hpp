#pragma once

#include "io/pieces.hpp"
#include "trivet/pipe/endpoints.hpp"
#include "trivet/plan/planner.hpp"

// Steps that several kinds of pipe share.

namespace trivet::detail {

[[nodiscard]] StepPtr source_step(std::string name, Where where, std::size_t partitions, std::uint64_t bytes,
                                  Decode decode, Operator run);
[[nodiscard]] StepPtr map_blocks(StepPtr input, std::string name, Where where, Decode decode, BlockFunction transform);
/// All partitions of each in turn.
[[nodiscard]] StepPtr concatenated(std::vector<StepPtr> inputs, Where where);

/// Merges partitions of `Keyed` blocks that are each sorted, and keeps their values alone.
[[nodiscard]] StepPtr merge_sorted(StepPtr keyed, Decode values);

/// The values of `Keyed` blocks that are each sorted, in ordered partitions that begin at the keys `starts`.
[[nodiscard]] StepPtr sort_from(StepPtr keyed, std::vector<std::string> starts, Decode values);

/// Brings the texts of a step to the driver, in order.
[[nodiscard]] std::vector<std::string> sorted_texts(Planner& planner, const StepPtr& texts);

/// The first `count` records, in one partition.
[[nodiscard]] StepPtr take_first(StepPtr input, Where where, std::size_t count);

/// The bytes of each split of text that has `size` in all.
[[nodiscard]] std::size_t split_bytes_for(std::uint64_t size);

/// A piece of text, and the records from it, stay in the cache through the steps of a task.
inline constexpr std::size_t cached_piece_bytes = std::size_t{1} << 16;

/// The text files at a path, and how to cut them for tasks.
struct TextFiles {
  std::vector<InputFile> files;
  std::string name;
  std::uint64_t bytes = 0;  ///< a guess where they are compressed
  std::size_t split_bytes = 0;
  std::size_t least_splits = 0;  ///< of each

  TextFiles(Planner& planner, const InputPath& path, const std::string& encoding);
  /// Each with the number of its file.
  [[nodiscard]] std::vector<std::pair<std::size_t, Split>> line_splits() const;
};

/// In a job's test, keeps the records in place of the sink of this name, and returns true.
bool captured(Planner& planner, const std::string& name, const Flow& records);

/// In a job's test, what stands for the source of this name, if it has records of this type; otherwise null.
[[nodiscard]] StepPtr mocked(Planner& planner, const std::string& name, Decode decode);

/// Writes `header` and then a step of texts, end to end, to a file or `-`.
void write_text_file(Planner& planner, const StepPtr& texts, const std::string& path, std::string_view header = {});
/// The same to a folder of parts. The texts may be `Keyed` by their subfolders.
void write_text_folder(Planner& planner, const StepPtr& texts, const std::string& path, const std::string& extension,
                       const std::string& header);

/// Fail now if `path` cannot be written.
void check_output(Planner& planner, const std::string& path);
void check_output_folder(Planner& planner, const std::string& path);

/// A line of names, or nothing if there are none.
[[nodiscard]] std::string header_line(const std::vector<std::string>& names, char separator);

/// Appends the records of `from` to `to`, which is created if it is null.
void append_records(std::shared_ptr<Records>& to, const Records& from);

/// A block of one text.
[[nodiscard]] std::shared_ptr<Batch<std::string>> text_block(Buffer<char> text);

}  // namespace trivet::detail
