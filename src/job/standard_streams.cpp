// One phase between standard input and standard output, in Hadoop Streaming's protocol.

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/tally.hpp"
#include "io/pieces.hpp"
#include "io/signatures.hpp"
#include "io/split_line.hpp"
#include "job/streaming.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t read_bytes = std::size_t{1} << 17;

/// Gives the whole lines that have come so far, and waits only when there is none.
class StandardInput {
 public:
  std::string_view more() {
    std::copy(buffer_.begin() + given_, buffer_.end(), buffer_.begin());
    buffer_.resize(buffer_.size() - given_);
    for (given_ = 0; given_ == 0 && !ended_;) read_some();
    std::string_view lines(buffer_.data(), given_);
    if (!std::exchange(is_first_, false)) return lines;
    if (compression_of(lines) != Compression::none)
      throw Error("standard input: this is compressed\n  unpack it on the way in, or use --run local");
    if (const std::string_view kind = foreign_kind(lines); !kind.empty())
      throw Error(fmt::format("standard input: this is {}\n  convert it to UTF-8 text on the way in",
                              kind.substr(0, kind.find('\n'))));
    if (ended_ && lines.find('\n') + 1 == lines.size() && lines.find('\r') + 2 < lines.size() && lines.contains('\r'))
      throw Error(
          "standard input: its lines end with a carriage return alone\n  pass it through tr '\\r' '\\n', or use --run "
          "local");
    return lines.substr(lines.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  }

 private:
  void read_some() {
    const std::size_t before = buffer_.size();
    if (before > longest_line)
      throw Error(fmt::format("standard input: a line is longer than {} MiB\n  is this text?", longest_line >> 20));
    const ssize_t count = TEMP_FAILURE_RETRY(::read(STDIN_FILENO, buffer_.extend(read_bytes), read_bytes));
    if (count < 0) throw_system_error("standard input", "read");
    buffer_.resize(before + static_cast<std::size_t>(count));
    ended_ = count == 0;
    if (ended_ && before > 0) buffer_.push_back('\n');
    const std::size_t last = std::string_view(buffer_.data() + before, buffer_.size() - before).rfind('\n');
    if (last != std::string_view::npos) given_ = before + last + 1;
  }

  Buffer<char> buffer_;
  std::size_t given_ = 0;
  bool ended_ = false;
  bool is_first_ = true;
};

void report(const CounterValues& counters) {
  for (const auto& [name, amount] : counters)
    fmt::print(stderr, "reporter:counter:{},{},{}\n", on_one_line(name.first, ","), on_one_line(name.second, ","),
               amount);
}

}  // namespace

// Output goes out before each read, which may wait. Counters go at most once a second, and show that the task is alive.
void stream_phase(const Phase& phase) {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO}) ::fcntl(descriptor, F_SETPIPE_SZ, 2 * read_bytes);
  const File output(::dup(STDOUT_FILENO), "standard output");
  const auto write = [&](const Buffer<char>& text) { output.write({text.data(), text.size()}); };
  Collector out(write, true);
  StandardInput input;
  Tally tally;
  auto reported = std::chrono::steady_clock::now();
  const auto more = [&] {
    out.flush();
    if (const auto now = std::chrono::steady_clock::now(); now - reported > std::chrono::seconds(1)) {
      report(tally.take());
      reported = now;
    }
    return input.more();
  };
  run_phase(phase, more, out, [](std::uint64_t line) { return fmt::format("standard input:{}", line); });
  report(tally.take());
}

}  // namespace trivet::detail
