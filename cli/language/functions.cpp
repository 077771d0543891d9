// The functions of the language. Most carry the name of the member of `Matrix` that does the same.

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "algorithms/algorithm.hpp"
#include "summaries.hpp"

namespace trivet::cli {
namespace {

using detail::Axis;
using detail::col_axis;
using detail::row_axis;
using detail::Tile;

Formula ones_at(const Formula& a) { return pattern(a, a.type, a.type.kernels->ones(1), {}); }

Formula extreme(const Call& call, const Formula& a, Axis axis, bool largest) {
  return reduce(a, axis, {}, [largest, zero = call.workspace().zero()](const Tile& tile) {
    return detail::fold_rows<double>(
        tile, zero, [largest](double x, double y) { return largest ? std::max(x, y) : std::min(x, y); });
  });
}

Operand extreme(const Call& call, bool largest) {
  if (call.size() == 1) return {extreme(call, extreme(call, call.formula(0), row_axis, largest), col_axis, largest)};
  if (!call[0].is_scalar() && !call[1].is_scalar()) {
    return largest ? call.zip([](double a, double b, double) { return std::max(a, b); })
                   : call.zip([](double a, double b, double) { return std::min(a, b); });
  }
  const std::size_t limit = call[1].is_scalar() ? 1 : 0;
  return largest ? call.map_with(1 - limit, limit, [](double a, double b) { return std::max(a, b); })
                 : call.map_with(1 - limit, limit, [](double a, double b) { return std::min(a, b); });
}

Formula best(const Call& call, Axis axis, bool largest) {
  const Formula a = call.formula(0);
  if (axis == row_axis) return top_per_row(a, call.count(1), largest, {});
  return transpose(top_per_row(transpose(a, {}), call.count(1), largest, {}), {});
}

/// Rows, except for a column vector, which is taken as a whole.
Axis natural_axis(const Call& call) { return call.formula(0).type.is_unit(col_axis) ? col_axis : row_axis; }

template <class Compare>
Operand filtered(const Call& call) {
  const Formula a = call.formula(0);
  const auto keep = [kernels = a.type.kernels](const Tile& tile, const detail::Values& limit) {
    return detail::filter_values<double>(
        kernels->compressed(tile), [bound = *limit.as<double>()](double value) { return Compare()(value, bound); });
  };
  if (!std::holds_alternative<Constant>(call[1].value)) return {zip_scalar(a, call.scalar(1), a.type, {}, keep)};
  return {filter_strips(a, "filter values", {}, [keep, limit = detail::single(call.number(1))](const Tile& tile) {
    return keep(tile, limit);
  })};
}

Operand selected(const Call& call, Axis axis) {
  const auto keys = std::make_shared<std::set<std::string, std::less<>>>();
  for (std::size_t i = 1; i < call.size(); ++i) keys->insert(call.key(i));
  return {select_keys(call.keyed(0, axis), axis, [keys](std::string_view key) { return keys->contains(key); }, {})};
}

Operand load(const Call& call, bool as_vector) {
  if (call.text(0) == "-")
    call.refuse("a formula cannot load standard input", "with eval, name it on the command line: A=-");
  ReadOptions options;
  try {
    if (call.size() > 1) options = parse_read_options(call.text(1));
  } catch (const UsageError& error) {
    throw Mistake{call[1].offset, error.what(), "these are the options that trivet convert --help lists under Reading"};
  }
  const Formula lazy = call.workspace().load(call.path(0), options, as_vector);
  return {call.loads_at_once() ? stored(call.workspace(), lazy) : lazy};
}

Operand save(const Call& call, const std::string& path) {
  call.workspace().job().engine().run(call.workspace().write(call.formula(0), path));
  return {};
}

class Table {
 public:
  using OnAxis = Operand (*)(const Call&, Axis);

  void add(std::string signature, std::string summary, std::function<Operand(const Call&)> apply) {
    all.push_back({std::move(signature), std::move(summary), std::move(apply)});
  }
  /// `{}` stands for the axis, in both texts.
  void add_for_axes(std::string_view signature, std::string_view summary, OnAxis apply) {
    for (const Axis axis : {row_axis, col_axis}) {
      add(fmt::format(fmt::runtime(signature), axis == row_axis ? "row" : "col"),
          fmt::format(fmt::runtime(summary), axis == row_axis ? "row" : "column"),
          [=](const Call& call) { return apply(call, axis); });
    }
  }
  void add_map(const std::string& name, std::string summary, double (*f)(double)) {
    add(name + "(M)", std::move(summary), [f](const Call& call) { return call.map(0, f); });
  }

  std::vector<Function> all;
};

void add_products(Table& table) {
  table.add("transpose(M)", "the same as M'", [](const Call& call) { return apply_operator("'", call); });
  table.add("diag(M)", "the diagonal matrix of a vector, or the diagonal of a matrix as a column vector",
            [](const Call& call) -> Operand {
              return {call.formula(0).type.has_unit() ? diagonal_matrix(call.column(0), {})
                                                      : main_diagonal(call.matrix(0), {})};
            });
  table.add("trace(M)", "the sum of the entries whose row and column keys are equal",
            [](const Call& call) -> Operand { return {total(main_diagonal(call.matrix(0), {}), {})}; });
  table.add("propagate(M, X)", "pattern(M) * X",
            [](const Call& call) -> Operand { return {multiply(ones_at(call.matrix(0)), call.keyed(1, row_axis))}; });
  table.add(
      "cosine(M[, N])", "the cosine of each row of M with each row of N, or of M", [](const Call& call) -> Operand {
        const Formula left = normalize(call.ordinary(0), row_axis, Norm::l2, {});
        const Formula right = call.size() == 1 ? left : normalize(call.keyed(1, col_axis), row_axis, Norm::l2, {});
        static_cast<void>(call.keyed(0, col_axis));
        return {multiply(left, transpose(right, {}))};
      });
}

void add_reductions(Table& table) {
  table.add("sum(M)", "the sum of all entries",
            [](const Call& call) -> Operand { return {total(call.formula(0), {})}; });
  table.add("count(M)", "the number of entries",
            [](const Call& call) -> Operand { return call.adopted(total(cells(call.formula(0), {}), {})); });
  table.add("max(M[, N])",
            "the largest entry; the larger of each two cells, an absent one being zero; or of each entry and a number",
            [](const Call& call) { return extreme(call, true); });
  table.add("min(M[, N])", "the same for the smallest", [](const Call& call) { return extreme(call, false); });
  table.add("norm(M[, norm])", "the norm of all entries: l0, l1, l2 (the default) or max",
            [](const Call& call) -> Operand { return {norm(call.ordinary(0), call.norm(1, Norm::l2), {})}; });
  table.add_for_axes("{}_sums(M)", "the sum of each {}",
                     [](const Call& call, Axis axis) -> Operand { return {sums(call.formula(0), axis, {})}; });
  table.add_for_axes("{}_sizes(M)", "the number of entries in each {}", [](const Call& call, Axis axis) -> Operand {
    return call.adopted(sizes(call.formula(0), axis, {}));
  });
  table.add_for_axes("{}_max(M)", "the largest entry of each {}", [](const Call& call, Axis axis) -> Operand {
    return {extreme(call, call.formula(0), axis, true)};
  });
  table.add_for_axes("{}_min(M)", "the smallest entry of each {}", [](const Call& call, Axis axis) -> Operand {
    return {extreme(call, call.formula(0), axis, false)};
  });
  table.add_for_axes("{}_norms(M[, norm])", "the norm of each {} (default: l2)",
                     [](const Call& call, Axis axis) -> Operand {
                       return {norms(call.ordinary(0), axis, call.norm(1, Norm::l2), {})};
                     });
  table.add_for_axes("{}_means(M)", "the mean of the entries of each {}", [](const Call& call, Axis axis) -> Operand {
    return {moments(call.ordinary(0), axis, detail::Moment::mean, {})};
  });
  table.add_for_axes("{}_deviations(M)", "the population deviation of the entries of each {}",
                     [](const Call& call, Axis axis) -> Operand {
                       return {moments(call.ordinary(0), axis, detail::Moment::deviation, {})};
                     });
}

void add_maps(Table& table) {
  table.add("normalize(M[, norm])", "each row, or a whole vector, divided by its norm (default: l1)",
            [](const Call& call) -> Operand {
              return {normalize(call.ordinary(0), natural_axis(call), call.norm(1, Norm::l1), {})};
            });
  table.add_for_axes("normalize_{}s(M[, norm])", "each {} divided by its norm (default: l1)",
                     [](const Call& call, Axis axis) -> Operand {
                       return {normalize(call.ordinary(0), axis, call.norm(1, Norm::l1), {})};
                     });
  table.add_for_axes("center_{}s(M)", "each entry less the mean of the entries of its {}",
                     [](const Call& call, Axis axis) -> Operand { return {center(call.ordinary(0), axis, {})}; });
  table.add("pattern(M)", "the semiring's one for each entry",
            [](const Call& call) -> Operand { return {ones_at(call.formula(0))}; });
  table.add("shift(M, x)", "x added to each entry",
            [](const Call& call) { return call.map_with(0, 1, [](double a, double b) { return a + b; }); });
  table.add_map("inverse", "1 divided by each entry", [](double value) { return 1 / value; });
  table.add_map("abs", "the magnitude of each entry", [](double value) { return std::abs(value); });
  table.add_map("sqrt", "the square root of each entry", [](double value) { return std::sqrt(value); });
  table.add_map("exp", "e to the power of each entry", [](double value) { return std::exp(value); });
  table.add_map("log", "the natural logarithm of each entry", [](double value) { return std::log(value); });
  table.add_map("log2", "the logarithm of each entry to base 2", [](double value) { return std::log2(value); });
  table.add_map("log1p", "the natural logarithm of 1 plus each entry", [](double value) { return std::log1p(value); });
  table.add_map("round", "each entry rounded to a whole number", [](double value) { return std::round(value); });
}

void add_selections(Table& table) {
  table.add("top(M, k)", "the k largest entries of each row, or of a vector; ties go to the smaller key",
            [](const Call& call) -> Operand { return {best(call, natural_axis(call), true)}; });
  table.add("bottom(M, k)", "the same for the smallest",
            [](const Call& call) -> Operand { return {best(call, natural_axis(call), false)}; });
  table.add_for_axes("top_per_{}(M, k)", "the k largest entries of each {}",
                     [](const Call& call, Axis axis) -> Operand { return {best(call, axis, true)}; });
  table.add_for_axes("bottom_per_{}(M, k)", "the k smallest entries of each {}",
                     [](const Call& call, Axis axis) -> Operand { return {best(call, axis, false)}; });
  table.add("above(M, x)", "the entries greater than x", filtered<std::greater<>>);
  table.add("below(M, x)", "the entries less than x", filtered<std::less<>>);
  table.add("at_least(M, x)", "the entries from x up", filtered<std::greater_equal<>>);
  table.add("at_most(M, x)", "the entries up to x", filtered<std::less_equal<>>);
  table.add("without_diagonal(M)", "the entries whose row and column keys differ",
            [](const Call& call) -> Operand { return {without_diagonal(call.matrix(0), {})}; });
  table.add("strictly_lower(M)", "the entries whose column key is smaller than their row key",
            [](const Call& call) -> Operand { return {triangle(call.matrix(0), true, {})}; });
  table.add("strictly_upper(M)", "the entries whose column key is larger",
            [](const Call& call) -> Operand { return {triangle(call.matrix(0), false, {})}; });
  table.add("keep_cells(M, N)", "the entries of M whose cell N has",
            [](const Call& call) -> Operand { return {mask_cells(call.formula(0), call.like_first(1), true, {})}; });
  table.add("remove_cells(M, N)", "the entries of M whose cell N lacks",
            [](const Call& call) -> Operand { return {mask_cells(call.formula(0), call.like_first(1), false, {})}; });
  table.add_for_axes("keep_{}s(M, v)", "the entries whose {} has an entry in the vector v",
                     [](const Call& call, Axis axis) -> Operand {
                       return {mask_keys(call.keyed(0, axis), axis, call.column(1), true, {})};
                     });
  table.add_for_axes("remove_{}s(M, v)", "the entries whose {} has none", [](const Call& call, Axis axis) -> Operand {
    return {mask_keys(call.keyed(0, axis), axis, call.column(1), false, {})};
  });
}

void add_keys(Table& table) {
  table.add_for_axes(
      "{}(M, key)", "one {}, as a vector; a key is a number, or text in double quotes",
      [](const Call& call, Axis axis) -> Operand { return {slice(call.keyed(0, axis), axis, call.key(1), {})}; });
  table.add("at(M, row, col)", "the value of one cell", [](const Call& call) -> Operand {
    return {slice(slice(call.matrix(0), row_axis, call.key(1), {}), col_axis, call.key(2), {})};
  });
  table.add_for_axes("{}s(M, key...)", "those of these {}s that M has, as a matrix", selected);
  table.add_for_axes(
      "{}_keys(M)", "the semiring's one for each {}, with or without entries",
      [](const Call& call, Axis axis) -> Operand { return {keys(call.formula(0), axis, call.formula(0).type, {})}; });
  table.add("nodes(M)", "the same for the rows and columns together, as a row vector",
            [](const Call& call) -> Operand { return {nodes(call.matrix(0), call.formula(0).type, {})}; });
  table.add_for_axes("rename_{}s(M, N)", "each {} under the column keys that N lists for it; those that meet are added",
                     [](const Call& call, Axis axis) -> Operand {
                       const Formula names = ones_at(call.matrix(1));
                       return {axis == row_axis ? multiply(transpose(names, {}), call.keyed(0, axis))
                                                : multiply(call.keyed(0, axis), names)};
                     });
}

void add_algorithms(Table& table) {
  table.all.insert(table.all.end(), catalog().functions.begin(), catalog().functions.end());
}

void add_actions(Table& table) {
  constexpr std::size_t usual_preview = 10;
  table.add(R"x(load("file"[, "options"]))x", "the matrix in a file, read with options such as \"--fields 3,5\"",
            [](const Call& call) { return load(call, false); });
  table.add(R"x(load_vector("file"[, "options"]))x", "the column vector in a file of keys and values",
            [](const Call& call) { return load(call, true); });
  table.add("store(M)", "M, computed now and kept for later formulas",
            [](const Call& call) -> Operand { return {stored(call.workspace(), call.formula(0))}; });
  table.add("save(M, \"file\")", "writes M, in the format of the file's extension",
            [](const Call& call) { return save(call, call.path(1)); });
  table.add("dump(M)", "prints all entries", [](const Call& call) { return save(call, "-"); });
  table.add(
      "ranking(v[, n])", "prints the keys of a vector with their values, the largest first", [](const Call& call) {
        call.workspace().job().engine().run(
            write_ranking(call.column(0), "-", call.size() > 1 ? std::optional(call.count(1)) : std::nullopt, {}));
        return Operand{};
      });
  table.add("preview(M[, n])", "prints the shape and the first n entries (default: 10)", [](const Call& call) {
    if (call[0].is_scalar()) return save(call, "-");
    print_preview(call.workspace(), call.formula(0), call.size() > 1 ? call.count(1) : usual_preview);
    return Operand{};
  });
  table.add("info(M)", "prints a summary", [](const Call& call) {
    print_info(call.workspace(), call.formula(0), "-");
    return Operand{};
  });
  table.add("spy(M[, \"file.png\"])", "draws where the entries are", [](const Call& call) {
    draw_entries(call.workspace(), call.formula(0), call.size() > 1 ? call.path(1) : "-");
    return Operand{};
  });
}

}  // namespace

const std::vector<Function>& functions() {
  static const std::vector<Function> all = [] {
    Table table;
    for (const auto add :
         {add_products, add_reductions, add_maps, add_selections, add_keys, add_algorithms, add_actions})
      add(table);
    return table.all;
  }();
  return all;
}

}  // namespace trivet::cli
