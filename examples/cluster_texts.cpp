// Groups text files by k-means on their TF-IDF weights, and names each group by its heaviest terms.
//   cluster_texts --input FOLDER --clusters 5 --output FILE

#include <trivet/matrix.hpp>

int main(int argc, char** argv) {
  return trivet::run_job(argc, argv, [](trivet::Job& job) {
    const auto counts = trivet::read_term_counts({job.args().required("input")});
    const auto weights = trivet::tfidf(job.engine(), counts, {.max_df = 0.5});
    const auto found = trivet::kmeans(job.engine(), weights, job.args().count("clusters", 5));
    job.run(found.assignment.write(job.args().required("output"), {.values = false}));
    job.run(found.centers.top_per_row(3).write("-", {.best_first = true, .values = false}));
  });
}
