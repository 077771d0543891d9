#pragma once

#include <cstring>
#include <functional>
#include <vector>

#include "trivet/base/error.hpp"
#include "trivet/io/fields.hpp"
#include "trivet/pipe/stream.hpp"

// Mappers, combiners and reducers. Between them, records are lines of tab-separated fields, as in Hadoop Streaming.

namespace trivet {

namespace detail {

/// The input of a phase. A line is valid until the next, and has slack behind it.
class LineInput {
 public:
  /// `more` gives whole lines with slack behind them, and nothing at the end.
  /// `counts` may say how often each of them comes.
  explicit LineInput(FunctionRef<std::string_view()> more, const std::uint64_t* counts = nullptr)
      : more_(more), counts_(counts) {}

  /// Moves on only if the next line is this one again.
  bool repeat() {
    if (repeats_ == 0) return false;
    --repeats_;
    return true;
  }
  bool next() {
    if (repeat()) return true;
    if (at_ == end_ && !refill()) return false;
    const auto* const feed = static_cast<const char*>(std::memchr(at_, '\n', static_cast<std::size_t>(end_ - at_)));
    line_ = {at_, feed != at_ && feed[-1] == '\r' ? feed - 1 : feed};
    at_ = feed + 1;
    if (counts_ != nullptr) repeats_ = counts_[number_] - 1;
    ++number_;
    return true;
  }
  [[nodiscard]] std::string_view line() const { return line_; }
  /// How many lines have been read, not counting repeats.
  [[nodiscard]] std::uint64_t number() const { return number_; }

 private:
  bool refill();

  FunctionRef<std::string_view()> more_;
  const std::uint64_t* counts_;
  std::uint64_t repeats_ = 0;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
  std::string_view line_;
  std::uint64_t number_ = 0;
};

/// Thrown for a line that is not the record that a phase takes. Whoever runs the phase adds where it stands.
class BadLine : public Error {
 public:
  using Error::Error;
};

void split_at_tabs(std::string_view line, std::vector<std::string_view>& fields);
/// Exactly as many as `fields` has, or it throws `BadLine`. An empty one is a null view.
void split_exactly(std::string_view line, std::span<std::string_view> fields);

/// The record in some fields of a line, which has slack behind it. Text alone takes all of them.
template <class T>
auto parse_fields(std::string_view text, std::size_t fields_before = 0) {
  if constexpr (std::same_as<T, std::string>) {
    return text;
  } else {
    std::array<std::string_view, count_fields<T>()> fields;
    std::array<const std::string_view*, fields.size()> columns;
    split_exactly(text, fields);
    for (std::size_t i = 0; i < fields.size(); ++i) columns[i] = &fields[i];
    T record{};
    try {
      parse_members<T>({columns, 1, '.'}, 0, 0, 1, [&](std::size_t) -> T& { return record; });
    } catch (const BadField& bad) {
      throw BadLine(describe_field(fields_before + bad.field, fields[bad.field], bad.wanted));
    }
    return record;
  }
}

/// The lines of a reducer, as runs of equal keys.
class KeyRuns {
 public:
  KeyRuns(LineInput& lines, std::size_t key_fields) : lines_(lines), key_fields_(key_fields), has_line_(lines.next()) {}

  /// Moves on to the next key, past any values that were not read. False at the end.
  bool next_key();
  [[nodiscard]] std::string_view key() const { return {key_.data(), key_.size()}; }
  [[nodiscard]] std::size_t key_fields() const { return key_fields_; }

  [[nodiscard]] bool done() const { return !in_run_; }
  [[nodiscard]] std::string_view value() const {
    return lines_.line().substr(std::min(lines_.line().size(), key_.size() + 1));
  }
  [[nodiscard]] std::uint64_t line_number() const { return lines_.number(); }
  void advance() {
    if (lines_.repeat()) return;
    has_line_ = lines_.next();
    const std::string_view line = lines_.line();
    in_run_ = has_line_ && line.starts_with(key()) && (line.size() == key_.size() || line[key_.size()] == '\t');
  }

 private:
  LineInput& lines_;
  std::size_t key_fields_;
  bool has_line_;
  bool in_run_ = false;
  Buffer<char> key_;
};

}  // namespace detail

/// Takes the output of a phase.
class Collector {
 public:
  /// A line with a field for each number and text in the arguments. Text with a tab or a line end in it is an error.
  template <class... Fields>
  void operator()(const Fields&... fields) {
    detail::LineWriter writer(text_);
    writer.never_quote();
    const std::size_t size = text_.size();
    try {
      (writer.put(fields), ...);
    } catch (...) {
      text_.resize(size);
      throw;
    }
    writer.end_line();
    if (text_.size() >= worth_passing_on) flush();
  }
  /// A line as it stands.
  void line(std::string_view text) {
    char* const out = text_.extend(text.size() + 1);
    *std::copy_n(text.data(), text.size(), out) = '\n';
    if (text_.size() >= worth_passing_on) flush();
  }

  /// Tells Hadoop what the task is doing, and that it is alive.
  void status(std::string_view text) const;
  /// Adds to the counter "bad records" of the group "Trivet", and shows the task's first ten on standard error.
  void bad_record(std::string_view line, std::string_view cause = {});

  // For Trivet's own use.
  Collector(detail::FunctionRef<void(detail::Buffer<char>&)> take, bool reports) : take_(take), reports_(reports) {}
  void flush();

 private:
  static constexpr std::size_t worth_passing_on = std::size_t{1} << 17;

  detail::FunctionRef<void(detail::Buffer<char>&)> take_;
  bool reports_;
  detail::Buffer<char> text_;
  std::size_t bad_records_ = 0;
};

/// The values of one key in a reducer: a range that can be read once. Text is valid until the next.
template <class V>
class Values {
 public:
  explicit Values(detail::KeyRuns& runs) : runs_(&runs) {}

  [[nodiscard]] bool empty() const { return runs_->done(); }
  [[nodiscard]] auto front() const {
    const auto parsed = [this] { return detail::parse_fields<V>(runs_->value(), runs_->key_fields()); };
    if constexpr (std::is_arithmetic_v<V>) {
      if (last_.first != runs_->line_number()) last_ = {runs_->line_number(), parsed()};
      return last_.second;
    } else {
      return parsed();
    }
  }
  void pop() const { runs_->advance(); }

  [[nodiscard]] auto begin() const { return detail::OnePass<Values>(*this); }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

 private:
  detail::KeyRuns* runs_;
  /// A line's number and its value, for the repeats of that line.
  mutable std::pair<std::uint64_t, std::conditional_t<std::is_arithmetic_v<V>, V, bool>> last_ = {};
};

/// What `mapper` and `reducer` make.
struct Phase {
  std::function<void(detail::LineInput&, Collector&)> run = {};
  std::size_t key_fields = 1;
  bool has_state = false;

  explicit operator bool() const { return static_cast<bool>(run); }
};

/// The fields of a line, for a mapper that takes any number.
using FieldList = std::span<const std::string_view>;

namespace detail {

template <class F>
concept HasBefore = requires(F& f, Collector& out) { f.before(out); };
template <class F>
concept HasAfter = requires(F& f, Collector& out) { f.after(out); };

template <class F, class Loop>
Phase make_phase(F f, std::size_t key_fields, bool is_const, Loop loop) {
  const auto run = [f = std::move(f), loop](LineInput& in, Collector& out) {
    F own = f;
    if constexpr (HasBefore<F>) own.before(out);
    loop(own, in, out);
    if constexpr (HasAfter<F>) own.after(out);
  };
  return {run, key_fields, !is_const || HasBefore<F> || HasAfter<F>};
}

template <class F, class T, class... More>
concept TakesView = std::same_as<T, std::string> && std::is_invocable_v<F&, std::string_view, More...>;

/// What `F` gets for a `T` before `More`: text is copied only if it must be.
template <class F, class T, class... More>
using Taken = std::conditional_t<TakesView<F, T, More...>, std::string_view, T>;

}  // namespace detail

/// `f(record, Collector&)` for each line. `Record` is the line itself, a `FieldList`, or a tuple or a struct with a
/// member for each field.
///
/// Here and in `reducer`, each task works on a copy of `f`, which may change itself and may have the members
/// `before(Collector&)` and `after(Collector&)`. A local run gives all its input to one copy of such a function, as a
/// shell pipe would, and runs any other on all threads. A combiner gets a new copy for each batch.
template <class Record = std::string, class F>
Phase mapper(F f) {
  using Taken = detail::Taken<F, Record, Collector&>;
  return detail::make_phase(std::move(f), 1, std::is_invocable_v<const F&, Taken, Collector&>,
                            [](F& own, detail::LineInput& in, Collector& out) {
                              if constexpr (std::same_as<Record, FieldList>) {
                                for (std::vector<std::string_view> fields; in.next(); own(FieldList(fields), out))
                                  detail::split_at_tabs(in.line(), fields);
                              } else {
                                while (in.next()) own(Taken(detail::parse_fields<Record>(in.line())), out);
                              }
                            });
}

/// `f(key, Values<V>, Collector&)` for each run of lines that start with the same fields of a `K`. The rest of a line
/// is a `V`. As a combiner, it runs any number of times, also on its own output, so it must emit lines of that same
/// form.
template <class K, class V, class F>
Phase reducer(F f) {
  using Taken = detail::Taken<F, K, Values<V>&, Collector&>;
  constexpr std::size_t key_fields = detail::count_fields<K>();
  static_assert(key_fields > 0, "A reducer's key has at least one field");
  return detail::make_phase(std::move(f), key_fields, std::is_invocable_v<const F&, Taken, Values<V>&, Collector&>,
                            [](F& own, detail::LineInput& in, Collector& out) {
                              for (detail::KeyRuns runs(in, key_fields); runs.next_key();) {
                                Values<V> values(runs);
                                own(Taken(detail::parse_fields<K>(runs.key())), values, out);
                              }
                            });
}

/// The record in a line of tab-separated fields, if it is one.
template <class T>
std::optional<T> parse_record(std::string_view line) {
  detail::Texts padded;
  padded.push_back(line);
  try {
    return T(detail::parse_fields<T>(padded[0]));
  } catch (const detail::BadLine&) {
    return std::nullopt;
  }
}

}  // namespace trivet
