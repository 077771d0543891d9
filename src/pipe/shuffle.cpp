#include "pipe/shuffle.hpp"

#include <bit>
#include <numeric>

#include "base/hash.hpp"
#include "base/memory.hpp"
#include "pipe/steps.hpp"
#include "trivet/base/parallel.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t bytes_per_task = std::size_t{1} << 20;
constexpr std::size_t least_task_bytes = std::size_t{1} << 12;
constexpr std::size_t scattered_bytes = std::size_t{8} << 20;  // taken at once, so that each piece has some size

/// It counts first, so that each piece is allocated once.
void scatter(Task& task, std::size_t buckets, const BucketsOf& buckets_of) {
  std::vector<BlockPtr> waiting;
  Buffer<std::uint8_t> destinations;
  std::size_t bytes = 0;
  const auto flush = [&] {
    task.count(shuffled_records, destinations.size());
    std::vector<std::size_t> counts(buckets);
    for (const std::uint8_t bucket : destinations) ++counts[bucket];
    std::vector<std::shared_ptr<Records>> pieces(buckets);
    std::vector<Records*> to(buckets);
    for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
      const Memory::Lasting pooled;
      if (counts[bucket] > 0) pieces[bucket] = Records::of(*waiting[0]).fresh(counts[bucket]);
      to[bucket] = pieces[bucket].get();
    }
    for (const std::uint8_t* next = destinations.data(); BlockPtr& block : waiting) {
      Records::of(*block).scatter(next, to);
      next += Records::of(*block).size();
      block = nullptr;
    }
    for (const std::shared_ptr<Records>& piece : pieces) {
      if (piece) task.emit(piece);
    }
    waiting.clear();
    destinations.clear();
    bytes = 0;
  };
  task.read(0, [&](const BlockPtr& block) {
    const Texts& keys = Keyed::of(*block).keys;
    if (keys.size() == 0) return;
    buckets_of(keys, keys.size(), destinations.extend(keys.size()));
    waiting.push_back(block);
    bytes += block->bytes();
    if (bytes >= std::min(scattered_bytes, task.memory_share() / 2)) flush();
  });
  flush();
}

using PartitionOf = std::function<std::size_t(const Texts& keys)>;

/// `partition_of` gets the keys of one bucket.
StepPtr scattered(StepPtr keyed, const char* name, std::size_t buckets, BucketsOf buckets_of, std::size_t partitions,
                  PartitionOf partition_of) {
  const Router route = [partition_of = std::move(partition_of)](const BlockPtr& piece, RoutedSink send) {
    send(partition_of(Keyed::of(*piece).keys), piece);
  };
  const Operator run = [buckets, buckets_of = std::move(buckets_of)](Task& task) {
    scatter(task, buckets, buckets_of);
  };
  return shuffled(apply(keyed, "cut into buckets", keyed->where, keyed->decode, run), name, partitions, route);
}

/// For more partitions than buckets, the records already lie by key in `most_buckets`.
StepPtr shuffle_by_key(StepPtr keyed, std::size_t partitions = most_buckets) {
  const std::size_t buckets = partitions > most_buckets ? partitions / most_buckets : most_buckets;
  const auto buckets_of = [=](const Texts& keys, std::size_t end, std::uint8_t* out) {
    for (std::size_t i = 0; i < end; ++i)
      out[i] = static_cast<std::uint8_t>(part_of(keys[i], partitions) & (buckets - 1));
  };
  StepPtr barrier = scattered(std::move(keyed), "shuffle by key", buckets, buckets_of, partitions,
                              [partitions](const Texts& keys) { return part_of(keys[0], partitions); });
  barrier->by_key = true;
  return barrier;
}

}  // namespace

StepPtr scattered(StepPtr keyed, const char* name, std::size_t buckets, const BucketsOf& buckets_of) {
  return scattered(std::move(keyed), name, buckets, buckets_of, buckets, [buckets_of](const Texts& keys) {
    std::uint8_t bucket = 0;
    buckets_of(keys, 1, &bucket);
    return bucket;
  });
}

StepPtr by_key(StepPtr keyed) { return keyed->by_key ? stored(std::move(keyed)) : shuffle_by_key(std::move(keyed)); }

std::size_t tasks_for(const Planner& planner, std::uint64_t bytes) {
  const Resources& resources = planner.resources();
  const std::size_t each =
      std::clamp<std::size_t>(resources.share() / 4, 1, resources.workers > 0 ? SIZE_MAX : bytes_per_task);
  return std::min(most_buckets, std::bit_ceil(std::max(divide_up(bytes, each), resources.least_tasks(bytes))));
}

// Records that lie by key in a few too few partitions stay: a task may then be up to eight times its usual size.
std::size_t align_by_key(Planner& planner, std::vector<StepPtr>& inputs, std::vector<std::uint64_t>& bytes) {
  bytes.clear();
  for (StepPtr& input : inputs) {
    input = by_key(std::move(input));
    bytes.push_back(
        planner.measure(input, bytes.size() + 1 == inputs.size() ? "how many tasks take the keys" : "").bytes);
  }
  const std::uint64_t total = std::accumulate(bytes.begin(), bytes.end(), std::uint64_t{0});
  const Resources& resources = planner.resources();
  const std::size_t least = std::bit_ceil(std::max(divide_up(total, std::max(resources.share(), least_task_bytes)),
                                                   std::min(resources.workers, total / bytes_per_task)));
  const std::size_t wanted =
      least > most_buckets ? std::min(least, most_buckets * most_buckets) : tasks_for(planner, total);
  std::size_t tasks = wanted;
  for (StepPtr& input : inputs) {
    const bool is_cut_again = wanted > most_buckets && input->partitions < wanted;
    if (input->partitions < most_buckets && (is_cut_again || 8 * input->partitions < wanted))
      input = shuffle_by_key(std::move(input));
    if (is_cut_again) input = shuffle_by_key(std::move(input), wanted);
    tasks = std::min(tasks, input->partitions);
  }
  return tasks;
}

// The gaps between samples vary, so that they fall in with no period of the data.
std::vector<std::string> sample_keys(Planner& planner, const StepPtr& barrier, std::size_t count) {
  const std::uint64_t usual_gap = 1 + planner.measure(barrier).bytes / count;
  const Operator draw = [usual_gap](Task& task) {
    Column<std::string> keys;
    const auto gap = [&] { return hash_bytes({}, task.partition() << 32 | keys.size()) % (2 * usual_gap); };
    std::uint64_t next = gap() / 2;
    task.read(0, [&](const BlockPtr& block) {
      const Texts& all = Keyed::of(*block).keys;
      const std::uint64_t bytes = block->bytes();
      for (; next < bytes; next += 1 + gap()) keys.push(all[next * all.size() / bytes]);
      next -= bytes;
    });
    task.emit(Batch<std::string>::with(std::move(keys)));
  };
  return sorted_texts(planner, apply(barrier, "sample the keys", barrier->where, &Batch<std::string>::decode, draw));
}

std::vector<std::string> sorted_texts(Planner& planner, const StepPtr& texts) {
  std::vector<std::string> sample;
  for (const BlockPtr& block : planner.collect(texts)) {
    const Column<std::string>& keys = Batch<std::string>::of(*block);
    for (std::size_t i = 0; i < keys.size(); ++i) sample.emplace_back(keys[i]);
  }
  std::ranges::sort(sample);
  return sample;
}

StepPtr with_broadcast(StepPtr input, StepPtr small, std::string name, Where where, Decode decode, Operator run) {
  StepPtr step = apply(std::move(input), std::move(name), where, decode, std::move(run));
  step->inputs.push_back(stored(std::move(small)));
  step->reading = Reading::broadcast;
  return step;
}

std::shared_ptr<Records> read_whole(Task& task, std::size_t input) {
  return read_at_most(task, input, SIZE_MAX).value_or(nullptr);
}

std::optional<std::shared_ptr<Records>> read_at_most(Task& task, std::size_t input, std::size_t most_bytes) {
  std::vector<BlockPtr> blocks;
  std::size_t count = 0;
  std::size_t bytes = 0;
  for (const BlockRun& run : task.runs(input)) {
    for (const auto& stored : run) {
      const BlockPtr block = stored->load();
      bytes += block->bytes();
      if (bytes > most_bytes) return std::nullopt;
      count += Records::of(*block).size();
      if (Records::of(*block).size() > 0) blocks.push_back(block);
    }
  }
  if (count >= no_partner) throw Error("one task would hold more than 4 billion records\n  use a join that shuffles");
  if (blocks.empty()) return nullptr;
  std::shared_ptr<Records> all = Records::of(*blocks[0]).fresh(count);
  for (BlockPtr& block : blocks) all->append(Records::of(*std::exchange(block, nullptr)));
  return all;
}

}  // namespace trivet::detail
