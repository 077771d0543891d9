#include "trivet/job/job_test.hpp"

#include "engine/engine_state.hpp"

namespace trivet {

JobTest& JobTest::arg(const std::string& name, const std::vector<std::string>& values) {
  words_.push_back("--" + name);
  for (const std::string& value : values) words_.push_back(("--" + name).append("=").append(value));
  return *this;
}

void JobTest::add_source(const std::string& path, const detail::Flow& records, detail::Format format) {
  detail::Mock& mock = sources_[path] = {records.node, records.decode};
  if (format == nullptr) return;
  detail::Buffer<char> text;
  const Execution<std::vector<detail::BlockPtr>> blocks(
      [&](detail::Planner& planner) { return collect_blocks(planner, records.node); });
  for (const detail::BlockPtr& block : Engine(options_).run(blocks))
    format(detail::Records::of(*block), 0, detail::Records::of(*block).size(), detail::separator_for(path), text);
  mock.text.emplace(text.begin(), text.end());
}

JobTest& JobTest::source_text(const std::string& path, std::string text) {
  sources_[path] = {.text = std::move(text)};
  return *this;
}

JobTest& JobTest::run() {
  Job job(options_, Args(words_), false);
  mocks_ = sources_;
  job.state().resources.mocks = &mocks_;
  function_(job);
  counters_ = job.engine().counters();
  if (const std::vector<std::string> unused = job.args().unused(); !unused.empty())
    throw UsageError(unused[0] + " was not used by the job");
  return *this;
}

const detail::Mock& JobTest::mock_at(const std::string& path) const {
  if (const auto found = mocks_.find(path); found != mocks_.end()) return found->second;
  std::string known;
  for (const auto& [name, mock] : mocks_) known += " " + name;
  throw UsageError(path + ": the job wrote nothing there\n  the test has:" + known);
}

detail::NodePtr JobTest::records_at(const std::string& path, detail::Decode decode) const {
  if (mock_at(path).decode != decode)
    throw UsageError(path + ": the job wrote no records of this type there\n  name its type, or use sink_text");
  return mock_at(path).records;
}

std::string JobTest::sink_text(const std::string& path) const {
  if (const std::optional<std::string>& text = mock_at(path).text) return *text;
  throw UsageError(path + ": the job wrote no text there\n  use sink");
}

std::int64_t JobTest::counter(const std::string& group, const std::string& name) const {
  const auto found = counters_.find({group, name});
  return found == counters_.end() ? 0 : found->second;
}

}  // namespace trivet
