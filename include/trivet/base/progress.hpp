#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

namespace trivet {

/// How far one kind of work has come.
struct Progress {
  enum Unit : std::uint8_t { bytes, multiplications, steps };
  Unit unit = bytes;
  std::uint64_t done = 0;
  /// 0 where it is not known. On a grid, the multiplications of a task are added when the task starts.
  std::uint64_t total = 0;
  std::optional<double> change = {};  ///< in an iteration's last step
  bool finished = false;              ///< in the last report on this work, also after an error
};

/// It is called often, from any thread but one call at a time. It must be quick, and must not throw.
using ProgressCallback = std::function<void(const Progress&)>;

namespace detail {
struct ProgressBoard;
[[nodiscard]] std::shared_ptr<ProgressBoard> progress_board(ProgressCallback callback);
}  // namespace detail

/// Reports work to the callback of the engine that the calling thread works for, if there is one. Meters of one unit
/// that live at the same time are added up. Outside a run, get one from `Engine::meter`.
class Meter {
 public:
  Meter(Progress::Unit unit, std::uint64_t total);
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter();

  /// Any thread may call it.
  void advance(std::uint64_t amount, std::optional<double> change = {}) const;

 private:
  std::shared_ptr<detail::ProgressBoard> board_;
  Progress::Unit unit_;
};

}  // namespace trivet
