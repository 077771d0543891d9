#include "progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/machine.hpp"

namespace trivet::cli {
namespace {

constexpr std::chrono::milliseconds interval(100);
constexpr std::size_t bar_width = 24;

std::string with_commas(std::uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string describe(const Progress& progress) {
  const std::uint64_t unit = progress.unit == Progress::bytes ? 1'000'000 : 1;
  const std::string count =
      with_commas(progress.done / unit) + (progress.total == 0 ? "" : " of " + with_commas(progress.total / unit));
  if (progress.unit == Progress::steps)
    return fmt::format("step {}, residual {:.2g}", count, progress.change.value_or(0));
  return count + (progress.unit == Progress::bytes ? " MB read" : " multiplications");
}

}  // namespace

bool writes_to_terminal(const Request& request) { return request.output == "-" && ::isatty(STDOUT_FILENO) == 1; }

ProgressCallback ProgressBar::for_request(const Request& request) {
  if (request.quiet || ::isatty(STDERR_FILENO) != 1 || detail::environment("TERM") == "dumb") return {};
  return ProgressBar(request.settings.stopping.tolerance,
                     request.command == Command::algorithm || !writes_to_terminal(request));
}

// An iteration gains about as many digits at each step.
std::optional<double> ProgressBar::share_done(const Progress& progress) const {
  if (progress.total > 0) return static_cast<double>(progress.done) / static_cast<double>(progress.total);
  if (!progress.change || !(*first_change_ > tolerance_ && tolerance_ > 0)) return std::nullopt;
  return std::log(*first_change_ / *progress.change) / std::log(*first_change_ / tolerance_);
}

void ProgressBar::operator()(const Progress& progress) {
  if (progress.unit == Progress::steps) {
    first_change_ =
        progress.finished ? std::nullopt : std::optional(first_change_.value_or(progress.change.value_or(0)));
  } else if (first_change_ || (progress.unit == Progress::multiplications && !shows_products_)) {
    return;
  }
  if (progress.finished) {
    if (std::exchange(is_drawn_, false)) std::fputs("\r\x1b[K", stderr);
    return;
  }
  if (Clock::now() - last_ < interval) return;
  last_ = Clock::now();
  std::string line = describe(progress);
  if (const std::optional<double> share = share_done(progress)) {
    const auto filled = static_cast<std::size_t>(std::fmin(std::fmax(*share, 0), 1) * bar_width);
    line = fmt::format("[{:<{}}] {}", std::string(filled, '#'), bar_width, line);
  }
  winsize window{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) line = line.substr(0, window.ws_col - 1);
  std::fputs(fmt::format("\r{}\x1b[K", line).c_str(), stderr);
  is_drawn_ = true;
}

}  // namespace trivet::cli
