// A user's program of ten and more operators on pipes and matrices. The benchmark times its compilation.

#include <trivet/matrix.hpp>

int main(int argc, char** argv) {
  return trivet::run_job(argc, argv, [](trivet::Job& job) {
    const auto visits = trivet::read_lines(job.args().required("input"))
                            .filter([](std::string_view line) { return line.contains(' '); })
                            .map([](std::string_view line) {
                              const std::size_t space = line.find(' ');
                              return std::pair(line.substr(0, space), line.substr(space + 1));
                            })
                            .group_by(std::identity{})
                            .size()
                            .map([](const auto& counted) {
                              const auto& [pair, count] = counted;
                              return std::tuple(pair.first, pair.second, static_cast<double>(count));
                            });
    const auto unit = trivet::to_matrix(visits).normalize_rows(trivet::Norm::l2);
    const auto alike = (unit * unit.transpose()).without_diagonal().top_per_row(10);
    job.run(alike.write(job.args().required("output")));
  });
}
