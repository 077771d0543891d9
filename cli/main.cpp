#include "progress_bar.hpp"
#include "shell/shell.hpp"

int main(int argc, char** argv) {
  using namespace trivet::cli;
  Request request;
  if (const std::optional<Status> answered = parse_arguments(argc, argv, request)) return *answered;
  if (request.command == Command::shell) request.job.engine.interrupt = &interrupt_requested;
  request.job.engine.progress = ProgressBar::for_request(request);
  Status status = done;
  const int failure =
      trivet::run_job(argc, argv, request.job, [&](trivet::Job& job) { status = run_command(job, request); });
  return failure != 0 ? failure : status;
}
