#pragma once

#include "trivet/job/job.hpp"
#include "trivet/pipe/sources.hpp"
#include "trivet/plan/mocks.hpp"

namespace trivet {

/// Runs a job function as it is, with lists in place of its sources. It writes no file and feeds no sink of yours: what
/// it would write is kept here, and the job can read it back. Sources and sinks go by their paths or names.
class JobTest {
 public:
  explicit JobTest(JobFunction function, EngineOptions options = {})
      : function_(std::move(function)), options_(std::move(options)) {}

  /// As `--name value...`.
  JobTest& arg(const std::string& name, const std::vector<std::string>& values = {});
  JobTest& arg(const std::string& name, const std::string& value) { return arg(name, std::vector{value}); }

  /// Records that have a text form also serve readers of other types, such as `read_matrix`.
  template <class T>
  JobTest& source(const std::string& path, std::vector<T> records) {
    const Pipe<T> pipe = from_values(std::move(records));
    detail::Format format = nullptr;
    if constexpr (detail::is_writable<T>())
      format = std::same_as<T, std::string> ? &detail::format_lines : &detail::format_records<T>;
    add_source(path, detail::flow_of<T>(pipe.node()), format);
    return *this;
  }
  /// The content of a file.
  JobTest& source_text(const std::string& path, std::string text);

  /// Throws what the job throws, and `UsageError` for an argument that it did not use.
  JobTest& run();

  /// What a pipe of `T` wrote there. Throws `UsageError` if none did.
  template <class T>
  [[nodiscard]] std::vector<T> sink(const std::string& path) const {
    return Engine(options_).run(Pipe<T>(records_at(path, &detail::Batch<T>::decode)).collect());
  }
  /// The text that the job wrote there. For a matrix in another format, it is the lines of its entries.
  [[nodiscard]] std::string sink_text(const std::string& path) const;
  [[nodiscard]] std::int64_t counter(const std::string& group, const std::string& name) const;

 private:
  void add_source(const std::string& path, const detail::Flow& records, detail::Format format);
  [[nodiscard]] const detail::Mock& mock_at(const std::string& path) const;
  [[nodiscard]] detail::NodePtr records_at(const std::string& path, detail::Decode decode) const;

  JobFunction function_;
  EngineOptions options_;
  std::vector<std::string> words_;
  detail::Mocks sources_;
  detail::Mocks mocks_;  ///< those, and what the last run wrote
  CounterValues counters_;
};

}  // namespace trivet
