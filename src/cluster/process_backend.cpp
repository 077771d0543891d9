#include "cluster/process_backend.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <set>

#include "trivet/base/error.hpp"

namespace trivet::detail {
namespace {

/// This program, started again with its channel on `task_descriptor`. It does not outlive this object.
class Child {
 public:
  Child(std::vector<std::string> arguments, const File& channel) {
    std::string mark = fmt::format("{}=1", task_variable);
    std::vector<char*> argv;
    argv.reserve(arguments.size() + 1);
    for (std::string& argument : arguments) argv.push_back(argument.data());
    argv.push_back(nullptr);
    std::vector<char*> envp = {mark.data()};
    for (char** variable = environ; *variable != nullptr; ++variable) envp.push_back(*variable);
    envp.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, channel.descriptor(), task_descriptor);
    // What the job function prints while it is replayed, the driver has printed already.
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    errno = posix_spawn(&id_, "/proc/self/exe", &actions, nullptr, argv.data(), envp.data());
    posix_spawn_file_actions_destroy(&actions);
    if (errno != 0) throw_system_error("a task process", "start");
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    ::kill(id_, SIGKILL);
    ::waitpid(id_, nullptr, 0);
  }

 private:
  pid_t id_ = 0;
};

/// The partitions that one task reads of each step.
using Shares = std::map<const Step*, std::set<std::size_t>>;

void find_shares(const Step& step, std::size_t partition, Shares& shares) {
  if (!shares[&step].insert(partition).second || step.is_barrier()) return;
  for (std::size_t input = 0; input < step.inputs.size(); ++input) {
    const auto [first, count] = share_of(step, input, partition);
    for (std::size_t p = first; p < first + count; ++p) find_shares(*step.inputs[input], p, shares);
  }
}

}  // namespace

std::string ProcessBackend::logged(std::vector<std::string> plan, FunctionRef<std::string()> action) {
  log_.push_back({std::move(plan)});
  try {
    return log_.back().outcome = action();
  } catch (const std::exception& error) {  // the job may catch it and go on, so replay must meet it too
    log_.back().failed = true;
    log_.back().outcome = error.what();
    throw;
  }
}

Dataset ProcessBackend::store(Step& barrier) {
  Dataset dataset;
  logged(describe_stage(*barrier.inputs[0]), [&] {
    dataset = LocalBackend::store(barrier);
    return encoded(dataset.measures);
  });
  return dataset;
}

void ProcessBackend::deliver(Step& last, Receiver receive) {
  logged(describe_stage(last), [&] {
    LocalBackend::deliver(last, receive);
    return std::string();
  });
}

void ProcessBackend::send_task(const Channel& channel, const Stage& stage, std::size_t partition) const {
  const Resources& resources = blocks().resources();
  channel.send(Frame::Kind::order, encoded(TaskOrder{log_, partition, resources.budget, resources.least_partitions}));
  const std::vector<Step*> inputs = stage_inputs(stage.last);
  Shares shares;
  find_shares(stage.last, partition, shares);
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    for (const std::size_t p : shares[inputs[input]]) {
      for (const auto& block : inputs[input]->result->partitions[p]) channel.send(*block->load(), input, p);
    }
  }
  channel.send(Frame::Kind::end, {});
}

Counts ProcessBackend::call(const Stage& stage, std::size_t partition, RoutedSink output) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_system_error("a task", "connect");
  const Channel channel(File(ends[0], fmt::format("the process of task {} ({})", partition, stage.last.name)));
  const Child child(arguments_, File(ends[1], "the driver"));
  send_task(channel, stage, partition);
  for (;;) {
    const Frame frame = channel.receive();
    if (frame.kind == Frame::Kind::end) return Decoder(frame.bytes()).get<Counts>();
    if (frame.kind == Frame::Kind::error) throw Error(std::string(frame.bytes()));
    output(frame.partition, frame.block(stage.last.decode));
  }
}

}  // namespace trivet::detail
