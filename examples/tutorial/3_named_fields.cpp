// Lesson 3: columns by name, from a header.  tutorial_3_named_fields --input examples/data/orders.csv

#include <trivet/matrix.hpp>

int main(int argc, char** argv) {
  return trivet::run_job(argc, argv, [](trivet::Job& job) {
    using trivet::Reduction;
    using Row = trivet::Table::Row;
    const trivet::Table orders = job.run(trivet::open_table(job.args().required("input")));
    const auto sales = orders.map("paid", [](const Row& row) { return row.number("price") * row.number("count"); })
                           .group_by({"shop", "item"}, {{Reduction::sum, "paid"}});
    const auto by_shop = [](const Row& row) { return row["shop"]; };
    job.run(sales.pivot("item", "paid", {"tea", "jam", "pot"}, "0").sort_by(by_shop).write("-"));

    // Three columns are a matrix.
    using Sale = trivet::Entry<std::string, std::string>;
    job.run(trivet::to_matrix(sales.records<Sale>({"shop", "item", "paid"})).top_per_row(1).write("-"));

    const auto label = [](const Row& row) { return std::string(row["size"]).append(" ").append(row["item"]); };
    job.run(orders.map("label", label).project({"label", "price"}).take(2).write("-", false));
  });
}
