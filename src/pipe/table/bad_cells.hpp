#pragma once

#include <mutex>

#include "pipe/sources.hpp"
#include "trivet/base/error.hpp"
#include "trivet/pipe/table.hpp"

// Rows do not carry their place. To name the line of a bad cell, the files behind the table are read again.

namespace trivet::detail {

/// What one `read_table` reads. Its files are known once a run has planned it.
class TableSource {
 public:
  explicit TableSource(std::vector<std::string> names) : names_(std::move(names)) {}

  void open(RefuseField refuse);
  /// Throws `message` for the first line with this text under this name or, if the name is a later one, under any.
  void refuse(std::string_view name, std::string_view text, const std::string& message) const;

 private:
  std::vector<std::string> names_;
  mutable std::mutex mutex_;
  RefuseField refuse_;
};

/// A field that is not what it should be.
struct BadCell : Error {
  BadCell(std::string_view field, std::string_view cell, const char* wanted);
  std::string name, text;
};

/// Throws it with its file and line, if one of `sources` has it.
[[noreturn]] void refuse_cell(const TableSources& sources, const BadCell& cell);

}  // namespace trivet::detail
