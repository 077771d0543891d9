#pragma once

#include <tbb/task_arena.h>

#include <memory>

#include "engine/local_backend.hpp"
#include "plan/explanation.hpp"

namespace trivet::detail {

struct EngineState {
  Resources resources;
  std::shared_ptr<BlockStore> store;
  std::unique_ptr<LocalBackend> backend;
  tbb::task_arena arena;
  Explanation* explanation = nullptr;  ///< set during a dry run
};

}  // namespace trivet::detail
