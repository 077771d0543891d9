// Trivet's side of the rows on Spark:  spark_side --work square|pagerank --input FILE --spark MASTER
// It prints the seconds from a stored matrix to the answer, and the answer.

#include "timing.hpp"

int main(int argc, char** argv) {
  return trivet::run_job(argc, argv, [](trivet::Job& job) {
    const bench::Graph a =
        job.run(trivet::read_matrix<bench::Id, bench::Id>(job.args().required("input")).materialize());
    const bool squares = job.args().required("work") == "square";
    double answer = 0;
    const auto work = [&] {
      if (squares) {
        answer = static_cast<double>(job.run((a * a).count()));
      } else {
        answer = job.run(trivet::pagerank(job.engine(), a, {.steps = 20}).scores.norm(trivet::Norm::max));
      }
    };
    if (squares) work();
    const double seconds = bench::seconds_for(work);
    std::println("{} {}", seconds, answer);
  });
}
