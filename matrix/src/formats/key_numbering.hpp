#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "formats/shared_keys.hpp"
#include "trivet/base/function_ref.hpp"
#include "trivet/kernels/dictionary.hpp"
#include "trivet/kernels/key_type.hpp"

namespace trivet::detail {

/// Thrown for a spelling that is no key of the wanted type.
struct BadKey {};

/// Gives ids to the keys of one axis while all threads parse, and afterwards turns them into dictionary ids.
///
/// A small integer is its own id, and costs no look-up. Any other spelling goes into its thread's table. Only the
/// distinct spellings are checked and encoded, at the end. With many threads, each would come to hold most keys. So
/// there a table stays small, and hands its keys on to one that all share.
class KeyNumbering {
 public:
  /// Integers below `direct_limit` index a set of bits, so it should be in proportion to the input.
  explicit KeyNumbering(std::size_t direct_limit);

  /// Ids that hold only on the calling thread.
  void add(std::span<const std::string_view> spellings, std::uint32_t* ids);

  /// Numbers below 2^31, which are their own ids whatever the limit.
  void add_numbers(std::span<const std::uint32_t> numbers);

  /// The ids that one thread gave.
  struct Run {
    std::size_t worker;
    std::span<std::uint32_t> ids;
  };
  /// As `KeyType::parse_number`, where numbers stand for other keys.
  using KeyOf = FunctionRef<bool(std::uint32_t, Texts&)>;
  /// Builds the dictionary, and rewrites all ids as its own.
  [[nodiscard]] DictionaryPtr finish(const KeyType& type, std::optional<KeyOf> key_of, std::span<const Run> runs);

 private:
  struct alignas(64) Worker {
    std::unique_ptr<KeyTable> table;
    Buffer<std::uint32_t> places;    ///< among the shared keys, of those that it has handed on
    Buffer<std::uint64_t> integers;  ///< a bit for each that was its own id
  };

  void note(std::span<const std::uint32_t> numbers, std::uint32_t largest);
  [[nodiscard]] Buffer<std::uint64_t> take_integers();
  void look_up(std::span<const std::string_view> spellings, std::uint32_t* ids);
  void hand_on(Worker& worker);
  /// Appends the keys of the threads' tables, or else of the shards, and returns where each of those starts.
  std::vector<std::size_t> take_tables(const KeyType& type, std::size_t first, std::vector<Texts>& parts);

  std::uint32_t direct_limit_;
  std::vector<Worker> workers_;
  std::size_t most_own_keys_;
  std::mutex mutex_;
  std::unique_ptr<SharedKeys> shared_keys_;
  Buffer<std::uint64_t> shared_integers_;  ///< for numbers so large that a set for each thread would take too much
};

}  // namespace trivet::detail
