#pragma once

#include <stdexcept>

namespace trivet {

/// Bad data or failed I/O. The message names the place and the cause; a second, indented line gives the way out.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A request that cannot be met whatever the data: an unknown option, a value out of range.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A run was stopped through `EngineOptions::interrupt`.
class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted") {}
};

}  // namespace trivet
