#include "language/interpreter.hpp"

#include <fmt/format.h>

#include <charconv>
#include <ranges>

#include "trivet/io/shown.hpp"

namespace trivet::cli {
namespace {

/// A name whose formula is a longer chain is computed, so that a script can go on for any number of lines.
constexpr std::size_t longest_named_chain = 100;

constexpr std::string_view operators_help = R"(Operators, from the one that binds tightest:
  M'  M^n  M.^x              transpose; power; the power of each entry
  -M                         negation
  M*N  M.*N  M/x  M./N       product, also with a number; Hadamard product; division; the same in the cells of both
  M.*v  M./v                 the same with each row, for a column vector, or with each column
  M+N  M-N                   sum and difference
)";

constexpr std::string_view statements_help = R"(Statements, one a line or between semicolons; # starts a comment:
  NAME = FORMULA             gives it a name; a new matrix is computed where it is used, unless you store(...) it
  FORMULA                    shows it
  explain FORMULA            shows its stages, and what the optimizer chose
  names  help [FUNCTION]  quit
)";

std::string describe(const Function& function) {
  return fmt::format("  {:<26} {}\n", function.signature, function.summary);
}

const Function* function_named(std::string_view name) {
  const auto found = std::ranges::find(functions(), name, &Function::name);
  return found == functions().end() ? nullptr : &*found;
}

/// Those whose name contains `part`, or is contained in it.
std::string suggest_functions(std::string_view part) {
  constexpr std::size_t most = 6;
  std::vector<std::string> names;
  for (const Function& function : functions()) {
    const std::string name = function.name();
    if (names.size() < most && (name.contains(part) || (name.size() > 2 && part.contains(name)))) names.push_back(name);
  }
  return names.empty() ? "trivet eval --help, and help in the shell, list the functions"
                       : fmt::format("perhaps {}", fmt::join(names, ", "));
}

bool takes(const Function& function, std::size_t count) {
  const auto commas = [](std::string_view text) { return static_cast<std::size_t>(std::ranges::count(text, ',')); };
  const std::string_view signature = function.signature;
  return count > commas(signature.substr(0, signature.find('['))) &&
         (count <= commas(signature) + 1 || signature.ends_with("...)"));
}

Operand number_of(const Instruction& instruction) {
  double value = 0;
  if (std::from_chars(instruction.word.data(), instruction.word.data() + instruction.word.size(), value).ec !=
      std::errc{})
    throw Mistake{instruction.offset, "this number is beyond the range of a double"};
  return {Constant{value, instruction.word}};
}

template <class F>
auto pointing_in(std::string_view line, std::string_view source, const F& action) {
  try {
    return action();
  } catch (const Mistake& mistake) {
    throw pointing_at(mistake, line, source);
  }
}

}  // namespace

std::string describe_language() {
  std::string text = fmt::format("{}\nFunctions, where M and N are matrices or vectors:\n", operators_help);
  for (const Function& function : functions()) text += describe(function);
  return text;
}

Interpreter::Interpreter(Workspace& workspace, bool is_shell) : workspace_(workspace), is_shell_(is_shell) {
  const Request& request = workspace.request();
  for (const Binding& binding : request.bindings) {
    Formula formula = workspace.input(binding.path, binding.is_vector);
    formula.name = binding.name;
    names_[binding.name] = {is_shell ? stored(workspace, formula) : formula};
  }
}

Operand Interpreter::look_up(const Instruction& name) const {
  if (const auto known = names_.find(name.word); known != names_.end()) return known->second;
  if (name.word == "inf" || name.word == "Inf") return constant(HUGE_VAL);
  for (const auto& [word, norm] : norm_names()) {
    if (word == name.word) return {word};
  }
  if (const Function* const function = function_named(name.word))
    throw Mistake{name.offset, shown(name.word) + " is a function", "call it as " + function->signature};
  throw Mistake{name.offset, "the name " + shown(name.word) + " is not defined",
                fmt::format(fmt::runtime(is_shell_ ? R"(define it, as in {} = load("FILE"))"
                                                   : "give it after the formula, as {}=FILE"),
                            name.word) +
                    "; a key goes in double quotes"};
}

Operand Interpreter::call(const Instruction& instruction, std::span<const Operand> arguments) const {
  const Call given(workspace_, instruction, arguments, is_shell_);
  try {
    if (!is_name(instruction.word)) {
      if (std::isalpha(instruction.word[0]) != 0)
        given.refuse(shown(instruction.word) + " starts a statement, and is no function");
      return apply_operator(instruction.word, given);
    }
    const Function* const function = function_named(instruction.word);
    if (function == nullptr) {
      given.refuse("there is no function " + shown(instruction.word),
                   names_.contains(instruction.word) ? "a product is written with *, and a slice with row, col or at"
                                                     : suggest_functions(instruction.word));
    }
    if (!takes(*function, arguments.size()))
      given.refuse(fmt::format("{} has {} here", instruction.word, counted(arguments.size(), "argument")),
                   "call it as " + function->signature);
    return function->apply(given);
  } catch (const detail::TooDeep&) {
    given.refuse(fmt::format("the formula is a chain of more than {} operations", detail::deepest_plan),
                 "compute a part of it first, with store(...)");
  }
}

Operand Interpreter::compute(std::span<const Instruction> formula) const {
  std::vector<Operand> stack;
  for (const Instruction& instruction : formula) {
    const std::size_t first = stack.size() - instruction.arguments;
    Operand result = instruction.kind == Instruction::number ? number_of(instruction)
                     : instruction.kind == Instruction::text ? Operand{instruction.word}
                     : instruction.kind == Instruction::name ? look_up(instruction)
                                                             : call(instruction, std::span(stack).subspan(first));
    result.offset = first < stack.size() ? std::min(instruction.offset, stack[first].offset) : instruction.offset;
    stack.resize(first);
    stack.push_back(std::move(result));
  }
  return stack.back();
}

void Interpreter::assign(const Statement& statement) {
  Operand value = compute(statement.formula);
  if (std::holds_alternative<std::monostate>(value.value))
    throw Mistake{value.offset, "this action has no value to assign"};
  if (auto* const formula = std::get_if<Formula>(&value.value)) {
    const bool is_step = std::ranges::any_of(statement.formula, [&](const Instruction& part) {
      return part.kind == Instruction::name && part.word == statement.name;
    });
    if ((is_shell_ && (is_step || formula->type.has_unit())) || formula->node->depth > longest_named_chain)
      *formula = stored(workspace_, *formula);
    formula->name = statement.name;
  }
  names_[statement.name] = std::move(value);
}

void Interpreter::execute(const Statement& statement, bool previews) {
  const auto show = [&](const char* how) {
    const Operand value = compute(statement.formula);
    if (const auto* const text = std::get_if<std::string>(&value.value)) return workspace_.print(*text + "\n");
    if (!std::holds_alternative<std::monostate>(value.value))
      static_cast<void>(call({Instruction::call, how, statement.offset}, {&value, 1}));
  };
  if (statement.kind == Statement::assign) {
    assign(statement);
  } else if (statement.kind == Statement::show) {
    show(previews ? "preview" : "dump");
  } else if (statement.kind == Statement::explain) {
    workspace_.print(workspace_.job().engine().explain_all([&] { show("dump"); }));
  } else if (statement.kind == Statement::names) {
    for (const auto& [name, value] : names_) workspace_.print(fmt::format("{}\t{}\n", name, value.kind()));
  } else if (!is_name(statement.name)) {
    workspace_.print(fmt::format("{}\n{}", describe_language(), statements_help));
  } else if (const Function* const function = function_named(statement.name)) {
    workspace_.print(describe(*function));
  } else {
    throw Mistake{statement.offset, "there is no function " + shown(statement.name), suggest_functions(statement.name)};
  }
}

bool Interpreter::run(std::string_view line, std::string_view source, bool previews) {
  std::vector<std::string> unfinished = assigned_names(line);
  try {
    return pointing_in(line, source, [&] {
      for (const Statement& statement : parse(line)) {
        if (statement.kind == Statement::quit) return false;
        execute(statement, previews);
        if (statement.kind == Statement::assign) unfinished.erase(unfinished.begin());
      }
      return true;
    });
  } catch (...) {
    for (const std::string& name : previews ? std::vector<std::string>() : unfinished) names_.erase(name);
    throw;
  }
}

std::optional<Formula> Interpreter::evaluate(std::string_view text) {
  std::vector<std::string_view> lines;
  for (const auto line : std::views::split(text, '\n')) lines.emplace_back(line.begin(), line.end());
  const auto source = [&](std::size_t i) {
    return lines.size() == 1 ? "the formula" : fmt::format("line {} of the formula", i + 1);
  };
  std::vector<std::pair<std::size_t, Statement>> statements;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    for (Statement& statement : pointing_in(lines[i], source(i), [&] { return parse(lines[i]); }))
      statements.emplace_back(i, std::move(statement));
  }
  if (statements.empty()) throw UsageError("the formula is empty\n  try: trivet eval \"top(A * A', 10)\" A=FILE");

  for (const auto& [i, statement] : statements) {
    const bool is_last = &statement == &statements.back().second;
    std::optional<Formula> result =
        pointing_in(lines[i], source(i), [&, &each = statement]() -> std::optional<Formula> {
          if (each.kind == Statement::assign) {
            assign(each);
          } else if (each.kind != Statement::show || !is_last) {
            throw Mistake{each.offset, "eval takes assignments and then one formula",
                          "use trivet shell for more, and --explain for the stages"};
          }
          if (!is_last) return std::nullopt;
          const Operand value = each.kind == Statement::assign ? names_.at(each.name) : compute(each.formula);
          if (std::holds_alternative<std::monostate>(value.value)) return std::nullopt;
          return Call(workspace_, {Instruction::call, "eval", each.offset}, {&value, 1}, false).formula(0);
        });
    if (result) return result;
  }
  return std::nullopt;
}

std::vector<std::string> Interpreter::completions(std::string_view prefix) const {
  std::vector<std::string> words = keywords();
  for (const auto& [name, value] : names_) words.push_back(name);
  for (const Function& function : functions()) words.push_back(function.name() + "(");
  std::erase_if(words, [&](const std::string& word) { return !word.starts_with(prefix); });
  std::ranges::sort(words);
  return words;
}

}  // namespace trivet::cli
