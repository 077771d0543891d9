// The shortest trips of two legs, by a product over the min-plus semiring.

#include <iostream>
#include <trivet/matrix.hpp>

int main() {
  using Leg = trivet::Entry<std::string, std::string>;
  const auto legs = trivet::from_values<Leg>({{"a", "b", 2}, {"b", "d", 5}, {"a", "c", 4}, {"c", "d", 0}});
  const auto lengths = trivet::to_matrix<trivet::MinPlus<double>>(legs);
  for (const auto& [from, to, length] : trivet::Engine().run((lengths * lengths).collect())) {
    std::cout << from << " to " << to << ": " << length << '\n';  // a to d: 4
  }
}
