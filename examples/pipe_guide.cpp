// The examples of docs/pipes.md and docs/jobs.md. Each prints its result.

#include <iostream>
#include <trivet/pipes.hpp>

namespace {

struct Order {
  std::string shop;
  std::string item;
  double price;
};

void groups(trivet::Engine& engine, const trivet::Pipe<Order>& orders) {
  namespace agg = trivet::agg;
  const auto by_shop = orders.group_by(std::mem_fn(&Order::shop));
  const auto summary = by_shop.aggregate(agg::zip(agg::size(), agg::mean().of(std::mem_fn(&Order::price)),
                                                  agg::approximate_distinct().of(std::mem_fn(&Order::item))));
  engine.run(summary.sorted().write("-"));

  const auto dearest = by_shop.sort_by(std::mem_fn(&Order::price)).reverse().take(1);
  engine.run(dearest.values().sorted().write("-"));
}

void daily_report(trivet::Job& job) {
  const auto days = trivet::dated_paths("orders/%Y-%m-%d.csv", job.args().dates("date"));
  const auto orders = trivet::try_read_records<Order>(days);
  const auto takings = orders.passed.map([](const Order& order) { return std::pair(order.shop, order.price); });
  job.run(takings.sum_by_key().write_parts("takings").zip(orders.failed.write("bad_lines.tsv")));
}

void test_the_report() {
  trivet::JobTest test(daily_report);
  test.arg("date", "2024-03-09").source_text("orders/2024-03-09.csv", "north,tea,3\nnorth,jam,4\nsouth,tea,?\n").run();
  const auto takings = test.sink<std::pair<std::string, double>>("takings");  // north, 7
  std::cout << takings.at(0).first << ' ' << takings.at(0).second << '\n' << test.sink_text("bad_lines.tsv");
}

}  // namespace

int main() {
  trivet::Engine engine;
  groups(engine, trivet::from_values<Order>({{"north", "tea", 3}, {"north", "jam", 4}, {"south", "tea", 5}}));
  test_the_report();
}
