// Lesson 5: graphs as matrices.  tutorial_5_matrices --follows examples/data/follows.tsv --likes
// examples/data/likes.tsv

#include <trivet/matrix.hpp>

int main(int argc, char** argv) {
  return trivet::run_job(argc, argv, [](trivet::Job& job) {
    const auto follows = trivet::read_matrix<std::string, std::string>(job.args().required("follows")).persist();
    const auto likes = trivet::read_matrix<std::string, std::string>(job.args().required("likes"));

    const auto out_degrees = follows.row_sums();
    job.run(out_degrees.write("degrees.tsv"));
    job.run((follows * follows.transpose()).write("both_follow.tsv"));

    // A diagonal factor keeps some rows: here, of those who follow fewer than two.
    const auto choosy = out_degrees.filter_values([](double degree) { return degree < 2; }).pattern();
    job.run((choosy.as_diagonal() * follows).write("choosy.tsv"));

    const auto common = follows.hadamard(likes);
    job.run(common.write("common.tsv"));
    job.run((follows - common).write("only_follows.tsv"));
    job.run((likes - common).write("only_likes.tsv"));
  });
}
