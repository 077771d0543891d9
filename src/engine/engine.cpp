#include "trivet/engine/engine.hpp"

#include <tbb/global_control.h>

#include "base/handover.hpp"
#include "base/machine.hpp"
#include "base/restore.hpp"
#include "engine/engine_state.hpp"

namespace trivet {
namespace {

using detail::environment;

/// Free memory that an idle engine keeps mapped, so that the next step of a loop meets no page faults.
constexpr std::size_t idle_pool_bytes = std::size_t{64} << 20;

detail::Resources resources_for(const EngineOptions& options) {
  detail::Resources resources{options.memory, options.partitions, options.temp_dir, options.optimize};
  if (resources.budget == 0) resources.budget = detail::usable_memory() / 4 * 3;
  if (resources.least_partitions == 0) {
    resources.least_partitions = detail::plain_integer<std::size_t>(environment("TRIVET_TEST_PARTITIONS")).value_or(1);
  }
  if (resources.temp_dir.empty()) resources.temp_dir = environment("TMPDIR");
  if (resources.temp_dir.empty()) resources.temp_dir = "/tmp";
  return resources;
}

}  // namespace

Engine::Engine(const EngineOptions& options) : state_(std::make_unique<detail::EngineState>()) {
  state_->resources = resources_for(options);
  const bool spill = options.spill_everything || !environment("TRIVET_TEST_SPILL").empty();
  state_->store = std::make_shared<detail::BlockStore>(state_->resources, spill);
  state_->store->memory().interrupt = options.interrupt;
  state_->store->memory().progress = detail::progress_board(options.progress);
  state_->backend = std::make_unique<detail::LocalBackend>(*state_->store);
  const std::size_t allowed = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  const std::size_t wanted = options.threads == 0 ? detail::usable_threads() : options.threads;
  state_->arena.initialize(static_cast<int>(std::min(wanted, allowed)));
}

Engine::~Engine() { state_->store->memory().trim(0); }

void Engine::enter(detail::FunctionRef<void(detail::Planner&)> work) {
  detail::Memory& memory = state_->store->memory();
  std::exception_ptr error;
  detail::Handover caller;  // a full arena gives the work to one of its own threads
  caller.give();
  state_->arena.execute([&] {
    const detail::Handover::Turn turn(caller);
    const detail::Memory::Scope scope(&memory);
    detail::Planner planner(*state_->backend, state_->resources, state_->explanation);
    try {
      work(planner);
    } catch (...) {
      error = std::current_exception();
    }
  });
  caller.take();
  memory.trim(std::min(std::max(idle_pool_bytes, memory.used()), state_->resources.budget / 4));
  if (error) std::rethrow_exception(error);
}

std::string Engine::explain_all(detail::FunctionRef<void()> program, PlanFormat format) {
  detail::Explanation explanation;
  const detail::Restore outer(state_->explanation);
  state_->explanation = &explanation;
  program();
  return format == PlanFormat::text ? explanation.text() : explanation.graph();
}

EngineStats Engine::stats() const {
  return {state_->backend->stages(), state_->backend->tasks(), state_->backend->bytes_stored(),
          state_->store->bytes_spilled(), state_->store->memory().peak()};
}

Meter Engine::meter(Progress::Unit unit, std::uint64_t total) {
  const detail::Memory::Scope scope(&state_->store->memory());
  return {unit, total};
}

ThreadLimit::ThreadLimit(std::size_t threads)
    : control_(std::make_shared<tbb::global_control>(tbb::global_control::max_allowed_parallelism, threads)) {}

}  // namespace trivet
