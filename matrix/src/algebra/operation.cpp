#include "algebra/operation.hpp"

#include "algebra/banding.hpp"
#include "trivet/kernels/semiring_kernels.hpp"

namespace trivet::detail {

namespace {

bool is_light(const Operation& operation, const std::vector<Formula>& operands) {
  using enum Operation::Kind;
  constexpr std::array plain = {transpose, scale, linear, sum, total, norm};
  return (operation.is_arithmetic || std::ranges::contains(plain, operation.kind)) &&
         std::ranges::all_of(operands, [](const Formula& operand) { return operand.type.has_unit(); });
}

/// The steps from `inputs` to `last`.
void mark_light(Step& last, std::span<const TilePipe> inputs) {
  if (std::ranges::any_of(inputs, [&](const TilePipe& input) { return input.step().get() == &last; })) return;
  last.is_light = true;
  for (const StepPtr& input : last.inputs) mark_light(*input, inputs);
}

}  // namespace

MatrixType real_type() {
  return {{{&key_type<Unit>, &key_type<Unit>}, &kernels_of<PlusTimes<double>>()}, &Tiles::decode<double>};
}

const FormulaMeaning* meaning_of(const Formula& formula) {
  return dynamic_cast<const FormulaMeaning*>(formula.node->meaning.get());
}

Formula make_formula(std::vector<Formula> operands, const MatrixType& type, Where where, TileLowering lower,
                     Operation operation) {
  std::vector<NodePtr> nodes;
  std::vector<std::pair<const Kernels*, bool>> uses;  // and whether the operation holds whole cells of a matrix
  for (const Formula& operand : operands) {
    const bool streams = nodes.empty() && (operation.streams || operation.map.transform);
    uses.emplace_back(operand.type.kernels, !streams && !operand.type.has_unit());
    nodes.push_back(operand.node);
  }
  auto lowering = [uses = std::move(uses), light = is_light(operation, operands), where, lower = std::move(lower)](
                      Planner& planner, std::vector<StepPtr> inputs) {
    std::vector<TilePipe> pipes;
    pipes.reserve(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      TilePipe& pipe = pipes.emplace_back(std::move(inputs[i]), *uses[i].first, where);
      if (uses[i].second) pipe = fitted(planner, pipe);
    }
    StepPtr last = lower(planner, pipes).step();
    if (light) mark_light(*last, pipes);
    return last;
  };
  std::shared_ptr<const Meaning> meaning;
  if (operation.kind != Operation::other || operation.streams || operation.map.transform)
    meaning = std::make_shared<FormulaMeaning>(std::move(operation), std::move(operands), type, where);
  return {make_node(std::move(nodes), where, std::move(lowering), std::move(meaning)), type, where};
}

Formula make_map(const Formula& a, Where where, StripMap map, Operation operation) {
  // A user's function may have large captures, and plans are made at every step of a loop.
  map.transform = [shared = std::make_shared<const Transform>(std::move(map.transform))](const Tile& tile) {
    return (*shared)(tile);
  };
  operation.map = map;
  return make_formula(
      {a}, map.result, where, [map](Planner&, auto in) { return in[0].map(map.name, map.transform).as(map.result); },
      std::move(operation));
}

}  // namespace trivet::detail
