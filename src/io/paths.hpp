#pragma once

#include <string>
#include <vector>

namespace trivet::detail {

/// The files that `path` stands for, in order of their names: itself, what a folder and its subfolders hold, or what a
/// glob matches. Names that start with `_` or `.` are passed over, as in Hadoop, unless they are spelled out.
[[nodiscard]] std::vector<std::string> files_at(const std::string& path);

}  // namespace trivet::detail
