// Operations that take a pipe's records as they come.

#include <fmt/core.h>

#include <numeric>
#include <random>

#include "engine/spill_file.hpp"
#include "pipe/rules.hpp"
#include "pipe/shuffle.hpp"
#include "pipe/steps.hpp"
#include "trivet/base/error.hpp"

namespace trivet::detail {
namespace {

using Choose = std::function<void(const Records&, Buffer<std::uint32_t>&)>;

/// `decode` is null where the blocks stay of their type.
Lowering mapping(std::string name, Where where, Decode decode, Keys keys, BlockFunction transform) {
  const auto shared = std::make_shared<const BlockFunction>(std::move(transform));  // its captures may be large
  return [=, name = std::move(name)](Planner&, std::vector<StepPtr> inputs) {
    StepPtr step = map_blocks(inputs[0], name, where, decode != nullptr ? decode : inputs[0]->decode,
                              [shared](const BlockPtr& in, BlockSink out) { (*shared)(in, out); });
    step->by_key = keys == Keys::kept && inputs[0]->by_key;
    return step;
  };
}

Flow filtered(const Flow& input, const char* name, Where where, Choose choose, PipeMeaning meaning) {
  auto filter = [choose = std::move(choose)](const BlockPtr& block, BlockSink out) {
    Buffer<std::uint32_t> positions;
    positions.reserve(Records::of(*block).size());
    choose(Records::of(*block), positions);
    emit_chosen(block, positions, out);
  };
  return make_flow({input.node}, where, mapping(name, where, input.decode, Keys::kept, std::move(filter)),
                   std::move(meaning));
}

/// It stops its input once it has enough.
void take_front(Task& task, std::size_t count) {
  struct Enough {
    const Task* task;
  };
  if (count == 0) return;
  try {
    task.read(0, [&](const BlockPtr& block) {
      Buffer<std::uint32_t> positions(std::min(count, Records::of(*block).size()));
      std::ranges::iota(positions, 0U);
      emit_chosen(block, positions, [&](const BlockPtr& front) { task.emit(front); });
      count -= positions.size();
      if (count == 0) throw Enough{&task};  // NOLINT(bugprone-std-exception-baseclass): no handler of a user's takes it
    });
  } catch (const Enough& enough) {
    if (enough.task != &task) throw;
  }
}

}  // namespace

void emit_chosen(const BlockPtr& block, Positions positions, BlockSink out) {
  if (positions.empty()) return;
  out(positions.size() == Records::of(*block).size() ? block : Records::of(*block).at(positions));
}

NodePtr empty_node(Decode decode) {
  PipeMeaning meaning = yielding(decode);
  meaning.emptied = PipeMeaning::Emptied::always;
  const auto lower = [decode](Planner&, const auto&) { return source_step("nothing", {}, 0, 0, decode, {}); };
  return make_flow({}, {}, lower, std::move(meaning)).node;
}

StepPtr map_blocks(StepPtr input, std::string name, Where where, Decode decode, BlockFunction transform) {
  return apply(std::move(input), std::move(name), where, decode, [transform = std::move(transform)](Task& task) {
    task.read(0, [&](const BlockPtr& in) { transform(in, [&](const BlockPtr& out) { task.emit(out); }); });
  });
}

Flow map_flow(const Flow& input, std::string name, Where where, Decode decode, bool is_keyed, Keys keys,
              BlockFunction transform) {
  return make_flow({input.node}, where, mapping(std::move(name), where, decode, keys, std::move(transform)),
                   yielding(decode, is_keyed, keys == Keys::kept));
}

NodePtr map_node(NodePtr input, std::string name, Where where, Decode decode, BlockFunction transform) {
  return map_flow({std::move(input), nullptr}, std::move(name), where, decode, false, Keys::other, std::move(transform))
      .node;
}

NodePtr inspect_node(const Flow& input, std::string name, Where where, std::function<void(const Records&)> look) {
  const auto pass = [look = std::move(look)](const BlockPtr& block, BlockSink out) {
    look(Records::of(*block));
    out(block);
  };
  // No rule knows it, so none takes records away before it.
  return make_node({input.node}, where, mapping(std::move(name), where, nullptr, Keys::kept, pass));
}

Flow filter_flow(const Flow& input, const char* name, Where where, Choose choose) {
  return filtered(input, name, where, std::move(choose), yielding(input.decode, input.is_keyed, true));
}

Flow filter_keys(const Flow& input, Where where, std::function<bool(std::string_view)> test, Choose choose) {
  if (!choose) {
    choose = [test](const Records& records, Buffer<std::uint32_t>& positions) {
      for (std::uint32_t i = 0; i < records.size(); ++i) {
        if (test(Keyed::of(records).keys[i])) positions.push_back(i);
      }
    };
  }
  PipeMeaning meaning = yielding(input.decode, input.is_keyed, true);
  meaning.key_test = std::move(test);
  return filtered(input, "filter keys", where, std::move(choose), std::move(meaning));
}

StepPtr concatenated(std::vector<StepPtr> inputs, Where where) {
  std::size_t partitions = 0;
  for (const StepPtr& input : inputs) partitions += input->partitions;
  const Operator pass_on = [count = inputs.size()](Task& task) {
    for (std::size_t input = 0; input < count; ++input)
      task.read(input, [&](const BlockPtr& block) { task.emit(block); });
  };
  StepPtr step = source_step("concatenate", where, partitions, 0, inputs[0]->decode, pass_on);
  step->inputs = std::move(inputs);
  step->reading = Reading::in_turn;
  return step;
}

NodePtr concat_node(const Flow& first, const Flow& second, Where where) {
  PipeMeaning meaning = yielding(first.decode, false, true);
  meaning.is_concat = true;
  const auto lower = [where](Planner&, std::vector<StepPtr> inputs) { return concatenated(std::move(inputs), where); };
  return make_flow({first.node, second.node}, where, lower, std::move(meaning)).node;
}

StepPtr take_first(StepPtr input, Where where, std::size_t count) {
  const Decode decode = input->decode;
  const Operator take = [count](Task& task) { take_front(task, count); };
  if (input->partitions > 1) input = stored(apply(std::move(input), "take in each partition", where, decode, take));
  StepPtr step = apply(std::move(input), "take", where, decode, take);
  step->partitions = 1;
  return step;
}

NodePtr take_node(const Flow& input, Where where, std::size_t count) {
  PipeMeaning meaning = yielding(input.decode);
  meaning.taken = count;
  const auto lower = [=](Planner&, std::vector<StepPtr> inputs) {
    return take_first(std::move(inputs[0]), where, count);
  };
  return make_flow({input.node}, where, lower, std::move(meaning)).node;
}

NodePtr sample_node(NodePtr input, Where where, double share, std::uint64_t seed) {
  if (!(share >= 0 && share <= 1)) throw UsageError("the share of a sample is from 0 to 1");
  const Operator draw = [=](Task& task) {
    std::seed_seq start = {seed >> 32, seed & UINT32_MAX, std::uint64_t{task.partition()}};
    std::mt19937_64 random(start);
    task.read(0, [&](const BlockPtr& block) {
      Buffer<std::uint32_t> positions;
      for (std::uint32_t i = 0; i < Records::of(*block).size(); ++i) {
        if (static_cast<double>(random() >> 11) * 0x1p-53 < share) positions.push_back(i);
      }
      emit_chosen(block, positions, [&](const BlockPtr& some) { task.emit(some); });
    });
  };
  return make_node({std::move(input)}, where, [=](Planner&, std::vector<StepPtr> inputs) {
    return apply(inputs[0], "sample", where, inputs[0]->decode, draw);
  });
}

NodePtr shard_node(NodePtr input, Where where, std::size_t partitions) {
  constexpr std::size_t most = 1 << 16;
  if (partitions == 0 || partitions > most) throw UsageError("a pipe has from 1 to 65536 shards");
  const auto deal = [partitions](const BlockPtr& block, RoutedSink send) {
    const Records& records = Records::of(*block);
    const std::size_t first = records.bytes();  // any number that tends to differ between small blocks
    for (std::size_t shard = 0; shard < std::min(partitions, records.size()); ++shard) {
      Buffer<std::uint32_t> positions;
      for (std::size_t i = shard; i < records.size(); i += partitions)
        positions.push_back(static_cast<std::uint32_t>(i));
      send((first + shard) % partitions, records.at(positions));
    }
  };
  return make_node({std::move(input)}, where, [=](Planner&, std::vector<StepPtr> inputs) {
    return shuffled(std::move(inputs[0]), "deal into shards", partitions, deal);
  });
}

NodePtr beside_node(NodePtr input, NodePtr small, const char* name, Where where, Decode decode,
                    std::function<void(const BlockPtr&, const Records*, BlockSink)> use) {
  return make_node({std::move(input), std::move(small)}, where, [=](Planner&, std::vector<StepPtr> inputs) {
    const auto all = std::make_shared<Once<RecordsPtr>>();
    return with_broadcast(std::move(inputs[0]), std::move(inputs[1]), name, where, decode, [all, use](Task& task) {
      const RecordsPtr& side = all->get([&] { return read_whole(task, 1); });
      task.read(0,
                [&](const BlockPtr& block) { use(block, side.get(), [&](const BlockPtr& out) { task.emit(out); }); });
    });
  });
}

NodePtr part_node(NodePtr sifted, std::size_t part, Where where, Decode decode) {
  return map_node(std::move(sifted), part == 0 ? "keep what passed" : "keep the failures", where, decode,
                  [part](const BlockPtr& block, BlockSink out) {
                    const RecordsPtr& records = static_cast<const Sifted&>(*block).parts[part];
                    if (records->size() > 0) out(records);
                  });
}

void throw_no_value(Where where) {
  const std::string place = where.line() == 0 ? "" : fmt::format("{}:{}: ", where.file_name(), where.line());
  throw Error(place + "a single value is needed, and its pipe is empty\n  give it a default with or_else");
}

std::string trapped_message() {
  try {
    throw;
  } catch (const Interrupted&) {
    throw;
  } catch (const SpillError&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  }
}

NodePtr unless_too_many(NodePtr passed, NodePtr errors, std::size_t most, Where where) {
  const Operator check = [most](Task& task) {
    std::string first;
    std::size_t count = 0;
    task.read(0, [&](const BlockPtr& block) {
      if (count == 0) first = Batch<std::string>::of(*block)[0];
      count += Records::of(*block).size();
    });
    if (count > most) throw Error(fmt::format("{} records failed, and {} may\n  the first: {}", count, most, first));
  };
  return make_node({std::move(passed), std::move(errors)}, where, [=](Planner& planner, std::vector<StepPtr> inputs) {
    const StepPtr checked = apply(stored(inputs[1]), "count the failures", where, inputs[1]->decode, check);
    checked->partitions = 1;
    planner.measure(stored(checked));
    return inputs[0];
  });
}

std::vector<BlockPtr> collect_blocks(Planner& planner, const NodePtr& node) {
  return planner.collect(planner.plan(node));
}

NodePtr materialize_node(Planner& planner, const NodePtr& node) { return stored_node(planner.materialize(node)); }

}  // namespace trivet::detail
