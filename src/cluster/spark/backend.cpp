#include "cluster/spark/backend.hpp"

#include <unistd.h>

namespace trivet::detail {

namespace {

bool is_light(const Step& step) {
  return step.is_barrier() ||
         (step.is_light && std::ranges::all_of(step.inputs, [](const StepPtr& input) { return is_light(*input); }));
}

}  // namespace

SparkBackend::SparkBackend(BlockStore& store, Resources& resources, const SparkSetup& setup)
    : LocalBackend(store), session_(setup), resources_(resources) {
  resources.workers = session_.workers();
  resources.shared_dir = session_.folder();
}

// A shuffle to more partitions may copy its input to each.
bool SparkBackend::runs_here(const Step& last, std::size_t outputs) const {
  constexpr std::size_t most_bytes = std::size_t{64} << 20;
  const std::size_t copies = std::max<std::size_t>(1, outputs / last.partitions);
  return is_light(last) && input_bytes(last) * copies <= std::min(most_bytes, resources_.budget / 8);
}

void SparkBackend::fetch_inputs(Step& last) {
  for (const Step* input : stage_inputs(last)) {
    Dataset& dataset = *input->result;
    if (!dataset.remote || stored_.at(*dataset.remote).is_here) continue;
    session_.send(Frame::Kind::fetch, {}, *dataset.remote);
    std::vector<Frame> frames;  // all are taken first, so that an error leaves none in the channel
    for (Frame frame; (frame = session_.receive()).kind != Frame::Kind::end;) frames.push_back(std::move(frame));
    std::vector<BlockRun> partitions(input->partitions);
    for (const Frame& frame : frames)
      partitions[frame.partition].push_back(blocks().keep(frame.block(input->decode), input->decode));
    dataset.partitions = std::move(partitions);
    stored_.at(*dataset.remote).is_here = true;
  }
}

void SparkBackend::send_inputs(Step& last) {
  for (const Step* input : stage_inputs(last)) {
    const Dataset& dataset = *input->result;
    if (!dataset.remote || stored_.at(*dataset.remote).is_on_spark) continue;
    session_.send(Frame::Kind::keep, encoded(static_cast<std::uint32_t>(input->partitions)), *dataset.remote);
    std::uint64_t label = 0;
    for (std::size_t partition = 0; partition < input->partitions; ++partition) {
      for (const auto& block : dataset.partitions[partition]) session_.send_block(*block->load(), partition, label);
    }
    session_.send(Frame::Kind::end, {});
    stored_.at(*dataset.remote).is_on_spark = true;
  }
}

// The request has the number of tasks and of output partitions. For each stored input it then has its place among the
// stage's, its number, and for each task a list of partitions. An input that another engine stored is not among them:
// replay makes that again.
void SparkBackend::request(Frame::Kind kind, Step& last, std::size_t outputs) {
  std::erase_if(stored_, [&](const auto& known) {
    const bool is_gone = known.second.in_use.expired();
    if (is_gone) session_.send(Frame::Kind::release, {}, known.first);
    return is_gone;
  });
  for (; entries_sent_ < log_.entries().size(); ++entries_sent_)
    session_.send(Frame::Kind::log, log_.entries()[entries_sent_]);
  send_inputs(last);
  TaskOrder order = order_for(last, resources_);
  if (kind == Frame::Kind::deliver) order.folder = session_.folder();
  session_.send(Frame::Kind::order, encoded(order));

  Buffer<char> numbers;
  const auto put = [&](std::size_t number) { Encoder(numbers).put(static_cast<std::uint32_t>(number)); };
  put(last.partitions);
  put(outputs);
  std::vector<std::vector<std::set<std::size_t>>> read(last.partitions);
  for (std::size_t task = 0; task < read.size(); ++task) read[task] = partitions_read(last, task);
  const std::vector<Step*> inputs = stage_inputs(last);
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    if (!inputs[input]->result->remote) continue;
    put(input);
    put(*inputs[input]->result->remote);
    for (const auto& own : read) {
      put(own[input].size());
      for (const std::size_t partition : own[input]) put(partition);
    }
  }
  session_.send(kind, {numbers.data(), numbers.size()}, next_number_);
  count_stage(last);
}

// All answers are taken before any is passed on, so that a receiver's error leaves none in the channel.
Measures SparkBackend::receive_answers(const Step& last, BlockSink consume) {
  Measures measures;
  std::vector<std::pair<BlockRun::value_type, std::string>> outputs;  // a block, or the name of a file of them
  std::exception_ptr error;
  for (std::size_t ended = 0; ended < last.partitions;) {
    const Frame frame = session_.receive();
    try {
      if (frame.kind == Frame::Kind::block && !error)
        outputs.emplace_back(blocks().keep(frame.block(last.decode), last.decode), "");
    } catch (...) {
      error = std::current_exception();
    }
    if (frame.kind == Frame::Kind::file) outputs.emplace_back(nullptr, frame.bytes());
    if (frame.kind != Frame::Kind::end) continue;
    const auto answer = Decoder(frame.bytes()).get<TaskAnswer>();
    add_counts(answer.counts, answer.bytes, measures);
    ++ended;
  }
  if (error) std::rethrow_exception(error);
  for (const auto& [block, path] : outputs) {
    if (block) {
      consume(block->load());
      continue;
    }
    const Channel file(File::open_to_read(path, path + " (--temp-dir must be a folder that the executors share)"));
    ::unlink(path.c_str());
    for (Frame frame; (frame = file.receive()).kind == Frame::Kind::block;) consume(frame.block(last.decode));
  }
  return measures;
}

Dataset SparkBackend::store(Step& barrier) {
  Step& last = *barrier.inputs[0];
  const bool is_here = runs_here(last, barrier.partitions);
  Dataset dataset{std::vector<BlockRun>(barrier.partitions), {}};
  ++next_number_;
  log_.record(&last, [&] {
    if (is_here) {
      fetch_inputs(last);
      dataset = LocalBackend::store(barrier);
    } else {
      request(Frame::Kind::store, last, barrier.partitions);
      dataset.measures = receive_answers(last, [](const BlockPtr&) {});
    }
    return encoded(dataset.measures);
  });
  dataset.remote = std::make_shared<const std::uint64_t>(next_number_);
  stored_[next_number_] = {dataset.remote, is_here, !is_here};
  return dataset;
}

void SparkBackend::deliver(Step& last, Receiver receive) {
  log_.record(&last, [&] {
    if (runs_here(last, 0)) {
      fetch_inputs(last);
      LocalBackend::deliver(last, receive);
    } else {
      receive([&](BlockSink consume) {
        request(Frame::Kind::deliver, last, 0);
        receive_answers(last, consume);
      });
    }
    return std::string();
  });
}

}  // namespace trivet::detail
