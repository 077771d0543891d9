#include "cluster/process_backend.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/process.hpp"

namespace trivet::detail {

Dataset ProcessBackend::store(Step& barrier) {
  Dataset dataset;
  log_.record(barrier.inputs[0].get(), [&] {
    dataset = LocalBackend::store(barrier);
    return encoded(dataset.measures);
  });
  return dataset;
}

void ProcessBackend::deliver(Step& last, Receiver receive) {
  log_.record(&last, [&] {
    LocalBackend::deliver(last, receive);
    return std::string();
  });
}

void ProcessBackend::send_task(const Channel& channel, const Stage& stage, std::size_t partition) const {
  for (const std::string& entry : log_.entries()) channel.send(Frame::Kind::log, entry);
  channel.send(Frame::Kind::order, encoded(order_for(stage.last, blocks().resources())), 0, partition);
  const std::vector<Step*> inputs = stage_inputs(stage.last);
  const auto read = partitions_read(stage.last, partition);
  std::uint64_t label = 0;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    for (const std::size_t p : read[input]) {
      for (const auto& block : inputs[input]->result->partitions[p]) {
        const Buffer<char> bytes = encoding_of(*block->load());
        channel.send_block({bytes.data(), bytes.size()}, input, p, label);
      }
    }
  }
  channel.send(Frame::Kind::end, {});
}

Counts ProcessBackend::call(const Stage& stage, std::size_t partition, RoutedSink output) {
  auto [ours, theirs] =
      socket_pair(fmt::format("the process of task {} ({})", partition, stage.last.name), "the driver");
  // What the job function prints while it is replayed, the driver has printed already.
  const File nothing(::open("/dev/null", O_RDWR | O_CLOEXEC), "/dev/null");
  const Process child({arguments_,
                       "/proc/self/exe",
                       {fmt::format("{}=2", task_variable)},
                       {{STDIN_FILENO, nothing.descriptor()},
                        {STDOUT_FILENO, nothing.descriptor()},
                        {task_in, theirs.descriptor()},
                        {task_out, task_in}}});
  theirs = File();
  const Channel channel(std::move(ours));
  send_task(channel, stage, partition);
  for (;;) {
    const Frame frame = channel.receive();
    if (frame.kind == Frame::Kind::end) return Decoder(frame.bytes()).get<TaskAnswer>().counts;
    if (frame.kind == Frame::Kind::error) Decoder(frame.bytes()).get<Fault>().raise();
    output(frame.partition, frame.block(stage.last.decode));
  }
}

}  // namespace trivet::detail
