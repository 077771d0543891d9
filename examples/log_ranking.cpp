// Ranks the pages in a web server's log by PageRank. Two requests in a row from one host are an edge, so a page that
// is in no such pair is not listed.
//   log_ranking --input examples/data/access.log --output FILE

#include <ctime>
#include <trivet/matrix.hpp>

using Visit = std::pair<std::int64_t, std::string>;  // seconds since 1970, page
using Request = std::pair<std::string, Visit>;       // host, visit
using Edge = trivet::Entry<std::string, std::string>;

/// Takes the text before the next `end` from `rest`; nothing if there is no such end.
static std::string_view take(std::string_view& rest, std::string_view end) {
  const std::size_t length = rest.find(end);
  const std::string_view taken = rest.substr(0, length == std::string_view::npos ? 0 : length);
  rest = length == std::string_view::npos ? "" : rest.substr(length + end.size());
  return taken;
}

/// Reads a line such as: host - user [09/Mar/2024:10:00:01 +0000] "GET /page?query HTTP/1.1" 200 512
static std::optional<Request> parse(std::string_view rest) {
  const std::string host(take(rest, " "));
  take(rest, "[");
  const std::string stamp(take(rest, "] \""));
  std::string_view request = take(rest, "\" ");
  take(request, " ");
  const std::string_view target = take(request, " ");
  std::tm time = {};
  const char* end = strptime(stamp.c_str(), "%d/%b/%Y:%H:%M:%S %z", &time);
  if (host.empty() || end == nullptr || *end != '\0' || !target.starts_with('/')) return std::nullopt;
  const std::int64_t offset = time.tm_gmtoff;  // timegm clears it
  return Request(host, Visit(timegm(&time) - offset, std::string(target.substr(0, target.find('?')))));
}

static void link_visits(std::string_view /*host*/, trivet::Stream<Visit> visits, trivet::Emit<Edge>& emit) {
  std::string previous;  // a copy, since a value of the stream is valid only until the next
  for (const auto& [time, page] : visits) {
    if (!previous.empty()) emit({previous, std::string(page), 1});
    previous = page;
  }
}

int main(int argc, char** argv) {
  const trivet::Usage usage = {"Ranks pages by how visitors move between them.",
                               {{"input", "FILE", "a web server's log"}, {"output", "FILE", "the pages, best first"}}};
  return trivet::run_job(argc, argv, usage, [](trivet::Job& job) {
    const std::string output = job.args().required("output");
    const trivet::Counter unparsed("lines", "unparsed");
    const auto requests = trivet::read_lines(job.args().required("input")).filter_map([=](std::string_view line) {
      auto request = parse(line);
      if (!request) unparsed.add();
      return request;
    });
    const auto by_time = [](const auto& visit) { return visit.first; };
    const auto edges = requests.group().sort_by(by_time).map_group(link_visits).values();

    // Repeated edges add up to a weight. Persisting keeps later runs from reading, and counting, the lines again.
    const auto rank = trivet::pagerank(job.engine(), trivet::to_matrix(edges).persist());
    if (!rank.converged) throw trivet::Error("PageRank did not converge");
    job.run(rank.scores.write_ranking(output));
  });
}
