#pragma once

#include "io/pieces.hpp"
#include "trivet/pipe/endpoints.hpp"
#include "trivet/plan/planner.hpp"

// What the sources of pipes share.

namespace trivet::detail {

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
  /// The step that reads them, named by `action` and their name.
  [[nodiscard]] StepPtr source(const std::string& action, Where where, std::size_t tasks, Decode decode,
                               Operator run) const;
};

/// Throws `Error` with the place of the first record that has `text` in a field, or in any, and returns if none has.
using RefuseField =
    std::function<void(std::optional<std::size_t> field, std::string_view text, const std::string& message)>;

/// As the public `records_node`. Each run that plans it calls `opened`.
[[nodiscard]] NodePtr records_node(InputPath path, RecordType type, TextOptions options, std::optional<Decode> traps,
                                   Where where, std::function<void(RefuseField)> opened);

/// In a job's test, what stands for the source of this name, if it has records of this type; otherwise null.
[[nodiscard]] StepPtr mocked(Planner& planner, const std::string& name, Decode decode);

}  // namespace trivet::detail
