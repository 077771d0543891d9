// A job with only a mapper. It turns a web server's log into host, path and status:
//
//   tail -f access.log | parse_log --map --under /docs/
//   parse_log --run local logs/ requests/

#include <trivet/pipes.hpp>

namespace {

/// Takes the text before the next `end` from `rest`; nothing if there is no such end.
std::string_view take(std::string_view& rest, std::string_view end) {
  const std::size_t length = rest.find(end);
  const std::string_view taken = rest.substr(0, length == std::string_view::npos ? 0 : length);
  rest = length == std::string_view::npos ? "" : rest.substr(length + end.size());
  return taken;
}

trivet::JobConf configure(const trivet::Args& args) {
  const std::string under = args.optional("under").value_or("");
  const trivet::Counter failures("requests", "failed");
  return {.mapper = trivet::mapper([=](std::string_view line, trivet::Collector& out) {
            std::string_view rest = line;  // host - user [time] "GET /path HTTP/1.1" 200 512
            const std::string_view host = take(rest, " ");
            take(rest, "] \"");
            take(rest, " ");
            const std::string_view path = take(rest, " ");
            take(rest, "\" ");
            const std::optional<int> status = trivet::parse_record<int>(take(rest, " "));
            if (!status || line.find_first_of("\t\r") != std::string_view::npos)
              return out.bad_record(line, "not a request");
            if (*status >= 400) failures.add();
            if (path.starts_with(under)) out(host, path, *status);
          })};
}

}  // namespace

int main(int argc, char** argv) {
  return trivet::run_script(
      argc, argv, {"Lists the requests in a log.", {{"under", "PATH", "only those under this path"}}}, configure);
}
