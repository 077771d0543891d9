#pragma once

#include <memory>
#include <optional>

#include "trivet/io/input_path.hpp"
#include "trivet/io/text_options.hpp"
#include "trivet/kernels/dictionary.hpp"
#include "trivet/kernels/key_type.hpp"
#include "trivet/plan/execution.hpp"

namespace trivet {

/// Names for keys, held in memory, which `WriteOptions` adds to the lines of a result.
struct Labels {
  const detail::KeyType* type;
  detail::DictionaryPtr keys;
  detail::Texts names;
  detail::Buffer<bool> is_disputed;  ///< whether a later line gave the key another name
};

namespace detail {
Execution<std::shared_ptr<const Labels>> read_labels(InputPath path, const KeyType* type, TextOptions options);
}

/// From delimited text with a key and a name in each line: the first two fields, unless `options` picks others. A key
/// keeps its first name. A line with an empty key or name, or whose key is no `K`, names nothing; so a header does no
/// harm.
template <class K = Key>
Execution<std::shared_ptr<const Labels>> read_labels(InputPath path, TextOptions options = {}) {
  return detail::read_labels(std::move(path), &detail::key_type<K>, std::move(options));
}

}  // namespace trivet
