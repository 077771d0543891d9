// A total sort cuts the keys into ranges by a sample, and sorts each range in a task of its own.

#include "pipe/sort.hpp"

#include <numeric>

#include "base/key_table.hpp"
#include "base/sort_keys.hpp"
#include "pipe/rules.hpp"
#include "pipe/shuffle.hpp"
#include "pipe/sorted_records.hpp"
#include "pipe/steps.hpp"

namespace trivet::detail {
namespace {

/// The keys at which ranges start. A search compares eight bytes behind what they all share, and whole keys on a tie.
class Ranges {
 public:
  Ranges(const std::vector<std::string>& sample, std::size_t count) {
    for (std::size_t i = 1; i < count && !sample.empty(); ++i) {
      const std::string& start = sample[i * sample.size() / count];
      if (starts_.empty() || start != starts_.back()) starts_.push_back(start);
    }
    if (!starts_.empty())
      shared_.assign(starts_[0].cbegin(), std::ranges::mismatch(std::as_const(starts_[0]), starts_.back()).in1);
    digits_.fill(UINT64_MAX);
    for (std::size_t i = 0; i < starts_.size(); ++i)
      digits_[i] = prefix_of((starts_[i] + std::string(8, '\0')).substr(shared_.size()).append(8, '\0'));
  }

  [[nodiscard]] std::size_t count() const { return starts_.size() + 1; }

  void find(const Texts& keys, std::size_t end, std::uint8_t* out) const {
    constexpr std::size_t lanes = 8;  // searches side by side, so that none waits for its own loads
    for (std::size_t first = 0; first < end; first += lanes) {
      const std::size_t size = std::min(lanes, end - first);
      std::array<std::uint64_t, lanes> own{};
      std::array<std::size_t, lanes> below{};
      for (std::size_t i = 0; i < size; ++i) own[i] = digits_of(keys[first + i]);
      for (std::size_t step = most_buckets / 2; step > 0; step /= 2) {
        for (std::size_t i = 0; i < lanes; ++i) below[i] += digits_[below[i] + step - 1] < own[i] ? step : 0;
      }
      for (std::size_t i = 0; i < size; ++i) {
        const bool ties = digits_[below[i]] == own[i];
        out[first + i] = static_cast<std::uint8_t>(ties ? among_ties(keys[first + i], below[i]) : below[i]);
      }
    }
  }

 private:
  [[nodiscard]] std::uint64_t digits_of(std::string_view key) const {
    const int order = shared_.empty() ? 0 : key.substr(0, shared_.size()).compare(shared_);
    return order == 0 ? prefix_of(key.substr(shared_.size())) : order < 0 ? 0 : UINT64_MAX;
  }

  [[nodiscard]] std::size_t among_ties(std::string_view key, std::size_t first) const {
    const auto begin = starts_.begin() + static_cast<std::ptrdiff_t>(first);
    if (first == starts_.size() || key < *begin) return first;
    if (first + 1 == starts_.size() || digits_[first + 1] != digits_[first]) return first + 1;
    return static_cast<std::size_t>(std::upper_bound(begin, starts_.end(), key) - starts_.begin());
  }

  std::vector<std::string> starts_;
  std::string shared_;
  std::array<std::uint64_t, most_buckets> digits_{};
};

/// It remembers, for each key, the first bytes of the last rank that made it. Where that drops little, it stops trying.
void keep_firsts(Task& task, std::size_t count) {
  constexpr std::size_t least_batch = std::size_t{1} << 15;
  KeyTable table;
  Buffer<std::uint64_t> cuts;
  std::shared_ptr<Records> kept;
  std::size_t limit = least_batch;
  std::size_t seen = 0;
  bool pays = true;
  const auto compact = [&] {
    const Keyed& all = Keyed::of(*kept);
    FirstOfEach firsts(count);
    const Buffer<std::uint32_t> chosen = firsts.choose(all.keys, order_of(all, true));
    Texts full;
    full.gather(all.keys, firsts.lasts);
    const Buffer<std::uint32_t> groups = table.find(full);
    for (std::size_t i = 0; i < groups.size(); ++i)
      cuts[groups[i]] = prefix_of(Keyed::of(*all.values).keys[firsts.lasts[i]]);
    kept = all.at(chosen);
  };
  task.read(0, [&](const BlockPtr& block) {
    if (!pays) return task.emit(block);
    const Keyed& keyed = Keyed::of(*block);
    const Texts& ranks = Keyed::of(*keyed.values).keys;
    const Buffer<std::uint32_t> groups = table.add(keyed.keys);
    while (cuts.size() < table.size()) cuts.push_back(UINT64_MAX);
    Buffer<std::uint32_t> positions(keyed.size());
    std::size_t passed = 0;
    for (std::uint32_t i = 0; i < keyed.size(); ++i) {
      positions[passed] = i;
      passed += prefix_of(ranks[i]) <= cuts[groups[i]] ? 1 : 0;
    }
    if (!kept) kept = keyed.fresh(0);
    kept->append(keyed, {positions.data(), passed});
    seen += keyed.size();
    if (kept->size() < limit && kept->bytes() < task.memory_share()) return;
    compact();
    limit = std::max(limit, 2 * kept->size());
    pays = (10 * kept->size() < 9 * seen || 4 * table.size() < seen) &&
           kept->bytes() + table.memory() < task.memory_share() / 2;
    if (!pays) task.emit(std::exchange(kept, nullptr));
  });
  if (!kept) return;
  compact();
  task.emit(kept);
}

void as_one_group(const BlockPtr& block, BlockSink out) {
  const auto records = std::static_pointer_cast<const Records>(block);
  out(std::make_shared<Keyed>(Texts({}, {records->size(), 0}), records));
}

StepPtr values_of(StepPtr keyed, const char* name, Decode decode) {
  const Where where = keyed->where;
  return map_blocks(std::move(keyed), name, where, decode,
                    [](const BlockPtr& block, BlockSink out) { out(Keyed::of(*block).values); });
}

StepPtr sort_ranges(StepPtr keyed, std::size_t tasks, bool is_ranked) {
  StepPtr step = apply(keyed, "sort each range", keyed->where, keyed->decode, [is_ranked](Task& task) {
    SortedRecords sorted(task, 0, is_ranked);
    while (const BlockPtr block = sorted.next()) task.emit(block);
  });
  step->partitions = tasks;
  return step;
}

}  // namespace

Buffer<std::uint32_t> FirstOfEach::choose(const Texts& keys, Positions order) {
  Buffer<std::uint32_t> chosen;
  chosen.reserve(keys.size());
  lasts.clear();
  std::string_view previous = key_;
  for (std::uint32_t i = 0; i < keys.size(); ++i) {
    const std::uint32_t position = order.empty() ? i : order[i];
    seen_ = keys[position] == previous ? seen_ + 1 : 1;
    previous = keys[position];
    if (seen_ <= count_) chosen.push_back(position);
    if (seen_ == count_) lasts.push_back(position);
  }
  key_ = std::string(previous);
  return chosen;
}

Flow under_one_key(const Flow& records, Where where, Decode keyed) {
  return map_flow(records, "take as one group", where, keyed, true, Keys::other, &as_one_group);
}

StepPtr drop_latecomers(StepPtr ranked, std::size_t count) {
  const bool by_key = ranked->by_key;
  StepPtr step = apply(ranked, "drop what cannot be among the first", ranked->where, ranked->decode,
                       [count](Task& task) { keep_firsts(task, count); });
  step->by_key = by_key;
  return step;
}

StepPtr sort_keyed(Planner& planner, StepPtr keyed, bool is_ranked) {
  constexpr std::size_t samples_per_range = 24;
  keyed = stored(std::move(keyed));
  const std::size_t wanted = tasks_for(planner, planner.measure(keyed, "into how many ranges the keys are cut").bytes);
  std::size_t tasks = 1;
  if (wanted > 1) {
    const auto ranges = std::make_shared<const Ranges>(sample_keys(planner, keyed, samples_per_range * wanted), wanted);
    tasks = ranges->count();
    keyed =
        scattered(std::move(keyed), "shuffle by range", tasks,
                  [ranges](const Texts& keys, std::size_t end, std::uint8_t* out) { ranges->find(keys, end, out); });
  }
  return sort_ranges(std::move(keyed), tasks, is_ranked);
}

StepPtr sort_from(StepPtr keyed, std::vector<std::string> starts, Decode values) {
  const std::size_t ranges = starts.size() + 1;
  const Router route = [starts = std::move(starts)](const BlockPtr& block, RoutedSink send) {
    const Texts& keys = Keyed::of(*block).keys;
    Buffer<std::uint32_t> positions(keys.size());
    std::ranges::iota(positions, 0U);
    for (Positions rest = positions; !rest.empty();) {
      const auto next = std::ranges::upper_bound(starts, keys[rest[0]], std::less<>());
      const auto end =
          std::ranges::partition_point(rest, [&](std::uint32_t i) { return next == starts.end() || keys[i] < *next; });
      send(static_cast<std::size_t>(next - starts.begin()), Records::of(*block).at({rest.begin(), end}));
      rest = {end, rest.end()};
    }
  };
  return values_of(sort_ranges(shuffled(std::move(keyed), "shuffle by range", ranges, route), ranges, false),
                   "drop the sort keys", values);
}

NodePtr sort_node(const Flow& keyed, Where where, Decode values, Decode ranked) {
  const auto lower = [values](Planner& planner, std::vector<StepPtr> inputs) {
    return values_of(sort_keyed(planner, std::move(inputs[0]), false), "drop the sort keys", values);
  };
  PipeMeaning meaning = yielding(values);
  meaning.front_only = [=, plain = keyed.decode](NodePtr input, std::size_t count) {
    return make_node({std::move(input)}, where, [=](Planner& planner, std::vector<StepPtr> inputs) {
      const StepPtr fronts =
          drop_latecomers(map_blocks(std::move(inputs[0]), "take as one group", where, ranked, &as_one_group), count);
      return lower(planner, {values_of(fronts, "take out of the group", plain)});
    });
  };
  return make_flow({keyed.node}, where, lower, std::move(meaning)).node;
}

StepPtr merge_sorted(StepPtr keyed, Decode values) {
  const Where where = keyed->where;
  const bool single = keyed->partitions == 1;
  const Operator merge = [single](Task& task) {
    const auto emit = [&](const BlockPtr& block) { task.emit(Keyed::of(*block).values); };
    if (single) return task.read(0, emit);
    RunMerger merger(task.runs(0), false);
    while (const BlockPtr block = merger.next()) emit(block);
  };
  StepPtr step =
      apply(single ? std::move(keyed) : stored(std::move(keyed)), "merge in key order", where, values, merge);
  step->partitions = 1;
  step->remark = single ? "one run, so it streams" : "";
  return step;
}

}  // namespace trivet::detail
