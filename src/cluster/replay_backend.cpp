#include "cluster/replay_backend.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "base/machine.hpp"
#include "trivet/base/error.hpp"

namespace trivet::detail {
namespace {

std::string_view line_or_action(const std::vector<std::string>& plan, std::vector<std::string>::const_iterator line) {
  return line == plan.end() ? std::string_view("a call of once()") : *line;
}

/// A piece of an encoded block.
struct Bytes final : Block {
  explicit Bytes(Buffer<char> some) : all(std::move(some)) {}
  static BlockPtr decode(Decoder& in) { return std::make_shared<Bytes>(get_array<char>(in)); }
  [[nodiscard]] std::size_t bytes() const override { return all.size(); }
  void encode(Encoder& out) const override { put_array(out, all.data(), all.size()); }

  Buffer<char> all;
};

/// A block as it arrived, which is decoded when it is read.
struct Arrived final : StoredBlock {
  [[nodiscard]] BlockPtr load() const override {
    Frame whole;
    whole.payload.reserve(size);
    for (const auto& piece : pieces) {
      const auto bytes = std::static_pointer_cast<const Bytes>(piece->load());
      whole.payload.append(bytes->all.data(), bytes->all.size());
    }
    return whole.block(decode);
  }

  BlockRun pieces;
  std::size_t size = 0;
  Decode decode = nullptr;
};

/// An executor that is killed does not take its children along, but it stops reading from them.
void end_with_the_reader() {
  std::thread([] {
    pollfd output{task_out, 0, 0};
    TEMP_FAILURE_RETRY(::poll(&output, 1, -1));
    ::_exit(1);
  }).detach();
}

}  // namespace

std::unique_ptr<Assignment> Assignment::receive() {
  const std::optional<std::size_t> threads = plain_integer<std::size_t>(environment(task_variable));
  if (!threads) return nullptr;
  // A program that the job starts is no task.
  ::unsetenv(task_variable);  // NOLINT(concurrency-mt-unsafe): no thread has started
  constexpr int pipe_bytes = 1 << 20;
  for (const int descriptor : {task_in, task_out}) {
    ::fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    ::fcntl(descriptor, F_SETPIPE_SZ, pipe_bytes);
  }
  end_with_the_reader();
  auto task = std::make_unique<Assignment>(
      Assignment{Channel(File(task_in, "the driver"), File(task_out, "the driver")), *threads});
  Frame frame;
  while ((frame = task->channel.receive()).kind == Frame::Kind::log)
    task->log.push_back(Decoder(frame.bytes()).get<LogEntry>());
  task->order = Decoder(frame.bytes()).get<TaskOrder>();
  task->partition = frame.partition;
  return task;
}

Dataset ReplayBackend::store(Step& barrier) {
  const Stage stage = Stage::before(barrier);
  return {std::vector<BlockRun>(barrier.partitions), Decoder(next_outcome(&stage)).get<Measures>()};
}

void ReplayBackend::deliver(Step& last, Receiver /*receive*/) {
  const Stage stage{last};
  next_outcome(&stage);
}

std::string ReplayBackend::once(FunctionRef<std::string()> /*action*/) { return next_outcome(nullptr); }

std::string ReplayBackend::next_outcome(const Stage* stage) {
  const bool is_ordered = next_ == task_->log.size();
  const std::vector<std::string>& expected = is_ordered ? task_->order.plan : task_->log[next_].plan;
  const std::vector<std::string> plan = stage == nullptr ? std::vector<std::string>() : describe_stage(stage->last);
  if (plan != expected) {
    const auto [logged, found] = std::ranges::mismatch(expected, plan);
    differ(line_or_action(expected, logged), line_or_action(plan, found));
  }
  if (is_ordered && stage != nullptr) {
    try {
      answer(Frame::Kind::end, encoded(run_ordered_task(*stage)));
    } catch (const std::exception& error) {
      answer(Frame::Kind::error, encoded(Fault::of(error)));
    }
  }
  LogEntry& entry = task_->log[next_++];
  if (entry.fault) entry.fault->raise();
  return std::move(entry.outcome);
}

void ReplayBackend::receive_inputs(const Stage& stage) {
  struct Piece {
    std::array<std::uint64_t, 3> place;
    bool is_last;
    std::size_t size;
    BlockRun::value_type bytes;
  };
  std::vector<Piece> pieces;
  for (Frame frame; (frame = task_->channel.receive_piece()).kind != Frame::Kind::end;) {
    const std::size_t size = frame.payload.size();
    pieces.push_back({{frame.input, frame.partition, frame.label},
                      frame.kind == Frame::Kind::block,
                      size,
                      blocks().keep(std::make_shared<Bytes>(std::move(frame.payload)), &Bytes::decode)});
  }
  has_read_all_ = true;
  std::ranges::sort(pieces, {}, &Piece::place);
  const std::vector<Step*> inputs = stage_inputs(stage.last);
  for (Arrived block; Piece& piece : pieces) {
    block.pieces.push_back(std::move(piece.bytes));
    block.size += piece.size;
    if (!piece.is_last) continue;
    block.decode = inputs[piece.place[0]]->decode;
    inputs[piece.place[0]]->result->partitions[piece.place[1]].push_back(
        std::make_shared<Arrived>(std::exchange(block, {})));
  }
}

TaskAnswer ReplayBackend::run_ordered_task(const Stage& stage) {
  constexpr std::size_t most_direct_bytes = std::size_t{1} << 18;
  receive_inputs(stage);
  std::uint64_t label = std::uint64_t{task_->partition} << 40;
  std::uint64_t total = 0;
  BlockPtr previous;  // one that goes to several partitions is encoded once
  Buffer<char> bytes;
  std::optional<Channel> overflow;
  const auto send = [&](std::size_t destination, const BlockPtr& block) {
    if (std::exchange(previous, block) != block) bytes = encoding_of(*block);
    total += block->bytes();
    if (!task_->order.folder.empty() && total > most_direct_bytes && !overflow) {
      overflow.emplace(File::unique_in(task_->order.folder));
      task_->channel.send(Frame::Kind::file, overflow->out().name());
    }
    (overflow ? *overflow : task_->channel).send_block({bytes.data(), bytes.size()}, 0, destination, label);
  };
  Counts counts = run_task(stage, task_->partition, blocks(), send);
  if (overflow) overflow->send(Frame::Kind::end, {});
  return {std::move(counts), total};
}

void ReplayBackend::end_early(std::string_view cause) { differ(task_->order.plan.front(), cause); }

void ReplayBackend::differ(std::string_view logged, std::string_view found) {
  answer(Frame::Kind::error,
         encoded(Fault{fmt::format("{}: the plan differs on replay, which has {}\n  a job must build the same plan "
                                   "each time: pass clocks, seeds and side effects through job.once()",
                                   logged, found)}));
}

void ReplayBackend::answer(Frame::Kind kind, std::string_view payload) {
  try {
    while (!has_read_all_)
      has_read_all_ = task_->channel.receive_piece().kind == Frame::Kind::end;  // the driver listens only then
    task_->channel.send(kind, payload, 0, task_->partition);
  } catch (const Error&) {
    ::_exit(1);  // the driver has gone, and nobody is left to tell
  }
  ::_exit(0);
}

}  // namespace trivet::detail
