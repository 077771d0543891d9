// A script whose mapper passes each line on.

#include <trivet/job/script.hpp>

int main(int argc, char** argv) {
  return trivet::run_script(
      argc, argv, {.mapper = trivet::mapper([](std::string_view line, trivet::Collector& out) { out.line(line); })});
}
