#pragma once

#include <map>
#include <optional>
#include <string>

#include "trivet/plan/node.hpp"

namespace trivet::detail {

/// What stands for a source or a sink while a job is tested: records of one type, text, or both.
struct Mock {
  NodePtr records = {};
  Decode decode = nullptr;
  std::optional<std::string> text = {};
};

/// By path or name. A test's job writes here and to no file.
struct Mocks : std::map<std::string, Mock> {};

}  // namespace trivet::detail
