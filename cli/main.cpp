#include "request.hpp"

int main(int argc, char** argv) {
  using namespace trivet::cli;
  Request request;
  if (const std::optional<Status> answered = parse_arguments(argc, argv, request)) return *answered;
  Status status = done;
  const int failure =
      trivet::run_job(argc, argv, request.job, [&](trivet::Job& job) { status = run_command(job, request); });
  return failure != 0 ? failure : status;
}
