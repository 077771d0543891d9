// Lesson 6: cosine, Jaccard and TF-IDF as formulas. The library has each ready-made too.
//   tutorial_6_similarity --follows examples/data/follows.tsv --text examples/data/kitchen.txt

#include <trivet/matrix.hpp>

using Occurrence = trivet::Entry<std::int64_t, std::string>;

static void occurrences(std::pair<std::int64_t, std::string_view> line, trivet::Emit<Occurrence>& emit) {
  trivet::for_each_word(line.second, [&](std::string_view word) { emit({line.first, std::string(word), 1}); });
}

int main(int argc, char** argv) {
  return trivet::run_job(argc, argv, [](trivet::Job& job) {
    const auto follows = trivet::read_matrix<std::string, std::string>(job.args().required("follows")).persist();
    const auto unit = follows.normalize_rows(trivet::Norm::l2);
    job.run((unit * unit.transpose()).strictly_upper().write("cosine.tsv"));

    const auto sizes = follows.row_sums();
    const auto jaccard = [](double both, double left, double right) { return both / (left + right - both); };
    job.run((follows * follows.transpose())
                .zip_both(sizes, sizes.transpose(), jaccard)
                .strictly_upper()
                .write("jaccard.tsv"));

    // Each line is a document. A word weighs more the fewer documents have it.
    const auto counts =
        trivet::to_matrix(trivet::read_lines_with_offsets(job.args().required("text")).flat_map(occurrences)).persist();
    const double documents = job.run(counts.row_keys().sum());
    const auto rarity =
        counts.pattern().col_sums().map_values([=](double having) { return std::log2(documents / having); });
    job.run((counts * rarity.as_diagonal()).top_per_row(1).write("top_words.tsv"));
  });
}
