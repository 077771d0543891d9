#pragma once

#include <string_view>

#include "trivet/base/function_ref.hpp"

namespace trivet {

/// Calls `use` with each word of UTF-8 `text`: split at white space, lower-cased, and stripped of punctuation and of
/// ASCII symbols. The view is valid for that call. Bytes that are not UTF-8 stay as they are.
void for_each_word(std::string_view text, detail::FunctionRef<void(std::string_view)> use);

/// The same for the terms of TF-IDF: after lower-casing, the runs of two or more letters, numbers or underscores.
/// Anything else, a combining mark too, ends a term. `Don't a x_1 3.14` has `don`, `x_1` and `14`.
void for_each_term(std::string_view text, detail::FunctionRef<void(std::string_view)> use);

}  // namespace trivet
