#include "trivet/job/phase.hpp"

#include <fmt/core.h>

#include "job/streaming.hpp"
#include "trivet/base/counter.hpp"
#include "trivet/base/parallel.hpp"
#include "trivet/io/shown.hpp"

namespace trivet {
namespace detail {

bool LineInput::refill() {
  check_interrupt();
  const std::string_view lines = more_();
  at_ = lines.data();
  end_ = at_ + lines.size();
  if (lines.empty()) line_ = {};
  return !lines.empty();
}

std::string_view first_fields(std::string_view line, std::size_t count) {
  for (std::size_t end = 0;; ++end) {
    end = line.find('\t', end);
    if (--count == 0 || end == std::string_view::npos) return line.substr(0, end);
  }
}

void split_at_tabs(std::string_view line, std::vector<std::string_view>& fields) {
  fields.clear();
  for (std::size_t at = 0; at <= line.size(); at += fields.back().size() + 1)
    fields.push_back(first_fields(line.substr(at), 1));
}

void split_exactly(std::string_view line, std::span<std::string_view> fields) {
  std::size_t count = 0;
  for (std::size_t at = 0; at <= line.size() && !fields.empty(); ++count) {
    const std::string_view field = first_fields(line.substr(at), 1);
    if (count < fields.size()) fields[count] = field.empty() ? std::string_view() : field;
    at += field.size() + 1;
  }
  if (count != fields.size())
    throw BadLine(fmt::format("{} has {} tab-separated fields, not {}", in_quotes(line), count, fields.size()));
}

bool KeyRuns::next_key() {
  while (in_run_) advance();
  if (!has_line_) return false;
  const std::string_view key = first_fields(lines_.line(), key_fields_);
  key_.clear();
  key_.reserve(key.size() + 1);
  copy_padded(key, key_.extend(key.size()));
  return in_run_ = true;
}

void run_phase(const Phase& phase, FunctionRef<std::string_view()> more, Collector& out,
               FunctionRef<std::string(std::uint64_t)> place, const std::uint64_t* counts) {
  LineInput in(more, counts);
  try {
    phase.run(in, out);
  } catch (const BadLine& bad) {
    throw Error(fmt::format("{}: {}\n  mend the line, or take it as text and try parse_record", place(in.number()),
                            bad.what()));
  } catch (const std::logic_error& error) {  // as from std::stoi or at()
    throw Error(fmt::format("{}: the job's function threw \"{}\"\n  mend the line, or pass it to bad_record",
                            place(in.number()), error.what()));
  }
  out.flush();
}

std::string on_one_line(std::string_view text, std::string_view also_replaced) {
  std::string line(text);
  std::ranges::replace_if(line, [&](char c) { return c == '\n' || c == '\r' || also_replaced.contains(c); }, ' ');
  return line;
}

}  // namespace detail

void Collector::status(std::string_view text) const {
  if (reports_) fmt::print(stderr, "reporter:status:{}\n", detail::on_one_line(text));
}

void Collector::bad_record(std::string_view line, std::string_view cause) {
  constexpr std::size_t most_shown = 10;
  Counter("Trivet", "bad records").add();
  if (++bad_records_ <= most_shown)
    fmt::print(stderr, "bad record {}{}{}\n", detail::in_quotes(line), cause.empty() ? "" : ": ",
               detail::on_one_line(cause));
}

void Collector::flush() {
  if (!text_.empty()) take_(text_);
  text_.clear();
}

}  // namespace trivet
