// Operations on the keys of a matrix. They work on its dictionaries, and so meet each key once for a cell.

#include <fmt/core.h>

#include "algebra/assembly.hpp"
#include "algebra/lowering.hpp"
#include "trivet/io/shown.hpp"
#include "trivet/kernels/selection.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

constexpr const char* key_counter = "keys";

Tile rekey(const Tile& tile, Axis axis, const DictionaryPtr& keys) {
  return rekey(tile, axis == row_axis ? keys : tile.rows, axis == row_axis ? tile.cols : keys);
}

/// The matrix under the keys whose ids `choose` gives. Their entries are picked strip by strip.
TilePipe lower_selection(const TilePipe& matrix, Axis axis, const char* name,
                         std::function<Buffer<std::uint32_t>(const Dictionary&)> choose) {
  return matrix.map_prepared(
      name, [=, kernels = &matrix.kernels(), choose = std::move(choose)](const Tile& first) -> Transform {
        const Array<std::uint32_t> ids = choose(*first.keys(axis));
        const DictionaryPtr keys = subset(first.keys(axis), ids);
        if (axis == col_axis) static_cast<void>(first.cols->ids_in(*keys));  // once, and not by each strip's thread
        return [=](const Tile& strip) { return select_keys(kernels->compressed(strip), axis, keys, ids); };
      });
}

/// Its last stage counts them.
TilePipe lower_keys(const TilePipe& matrix, Axis axis, const MatrixType& values) {
  const auto vector_of = [axis, kernels = values.kernels](const DictionaryPtr& keys) {
    const Tile column = dense_tile(keys, Dictionary::unit(), kernels->ones(keys->size()));
    return axis == row_axis ? column : transpose(column);
  };
  return matrix.map_runs("take the keys", [=](std::span<const Tile> strips) { return vector_of(strips[0].keys(axis)); })
      .as(values)
      .group_by(group_by_band[axis], along(axis, matrix.grid()), [=](Task& task) {
        std::optional<Tile> all;
        read_strips(task, 0,
                    [&](const Tile& tile) { all = all ? vector_of(unite(all->keys(axis), tile.keys(axis))) : tile; });
        task.count(key_counter, all.value().size());
        return all.value();
      });
}

}  // namespace

std::uint64_t count_keys(Planner& planner, const TilePipe& matrix, Axis axis) {
  return planner.measure(lower_keys(matrix, axis, real_type()).stored().step()).counters[key_counter];
}

std::vector<bool> has_keys(Planner& planner, const Formula& a, Axis axis, const std::vector<std::string>& wanted) {
  const Operator look = [axis, wanted](Task& task) {
    DictionaryPtr seen;
    read_strips(task, 0, [&](const Tile& strip) {
      if (std::exchange(seen, strip.keys(axis)) == strip.keys(axis)) return;
      for (const std::string& key : wanted) task.count("has " + key, seen->find(key) == no_id ? 0 : 1);
    });
  };
  const StepPtr step = apply(planner.plan(a.node), "look for keys", a.where, a.type.decode, look);
  Counters found = planner.measure(stored(step)).counters;
  std::vector<bool> has;
  has.reserve(wanted.size());
  for (const std::string& key : wanted) has.push_back(planner.is_dry() || found["has " + key] > 0);
  return has;
}

Formula keys(const Formula& a, Axis axis, const MatrixType& values, Where where) {
  return make_formula(
      {a}, a.type.along(axis).with_values_of(values), where,
      [=](Planner&, auto in) { return lower_keys(in[0], axis, values); },
      {.kind = Operation::keys, .streams = true, .axis = axis, .on_factor = [=](const Formula& factor, Axis its) {
         return keys(factor, its, values, where);
       }});
}

Formula nodes(const Formula& a, const MatrixType& values, Where where) {
  const auto both = [kernels = values.kernels](const Tile& x, const Tile& y) {
    const DictionaryPtr all = unite(x.cols, y.cols);
    return std::vector{all == x.cols ? x : all == y.cols ? y : dense_tile(x.rows, all, kernels->ones(all->size()))};
  };
  const Formula cols = keys(a, col_axis, values, where);
  return zip(transpose(keys(a, row_axis, values, where), where), cols, cols.type, where, both);
}

Formula with_keys(const Formula& a, Axis axis, const Formula& column, Where where) {
  return make_formula({a, column}, a.type, where, [axis, kernels = a.type.kernels](Planner&, auto in) {
    const auto [matrix, side] = beside_bands(in[0], axis, in[1]);
    return matrix.join_cells(
        "join on the band, add the keys", side, [=](Task&, std::span<const Tile> tiles, StripSink emit) {
          const Tile& tile = tiles[0];
          const DictionaryPtr keys = unite(tiles[1].rows, tile.keys(axis));
          if (!tile.is_dense() || tile.keys(across(axis))->size() != 1)
            return emit({rekey(kernels->compressed(tile), axis, keys)});
          emit({axis == row_axis ? kernels->dense(tile, keys, tile.cols) : kernels->dense(tile, tile.rows, keys)});
        });
  });
}

Formula with_keys_of(const Formula& a, Axis axis, const Formula& other, Where where) {
  return with_keys(a, axis, as_column(keys(other, axis, real_type(), where), axis, where), where);
}

Formula select_keys(const Formula& a, Axis axis, std::function<bool(std::string_view)> keep, Where where) {
  const auto choose = [keep](const Dictionary& keys) {
    return ids_where(keys.size(), [&, &all = keys.keys()](std::size_t id) { return keep(all[id]); });
  };
  const auto on_factor = [where, keep = std::move(keep)](const Formula& factor, Axis its) {
    return select_keys(factor, its, keep, where);
  };
  return make_formula({a}, a.type, where,
                      [=](Planner&, auto in) { return lower_selection(in[0], axis, "select keys", choose); },
                      {.kind = Operation::on_axis, .streams = true, .axis = axis, .on_factor = on_factor});
}

Formula slice(const Formula& a, Axis axis, std::string key, Where where) {
  const auto lower = [=, type = a.type](Planner& planner, auto in) {
    const auto find = [key](const Dictionary& keys) {
      const std::uint32_t id = keys.find(key);
      return Buffer<std::uint32_t>(id == no_id ? 0 : 1, id);
    };
    const TilePipe picked =
        lower_selection(in[0], axis, axis == row_axis ? "pick a row" : "pick a column", find).stored();
    if (count_keys(planner, picked, axis) == 0 && !planner.is_dry()) {
      throw Error(fmt::format("the matrix has no {} {}\n  keys must match exactly, in case and spelling",
                              axis == row_axis ? "row" : "column", in_quotes(type.keys[axis]->spell(key))));
    }
    const auto drop_key = [axis](Tile tile) {
      if (tile.keys(axis)->size() == 0) return rekey(tile, axis, Dictionary::unit());
      (axis == row_axis ? tile.rows : tile.cols) = Dictionary::unit();
      return tile;
    };
    return picked.map_cells("drop its key", drop_key).in_whole(across(axis));
  };
  const auto on_factor = [where, key = std::move(key)](const Formula& factor, Axis its) {
    return slice(factor, its, key, where);
  };
  return make_formula({a}, a.type.along(across(axis)), where, lower,
                      {.kind = Operation::on_axis, .streams = true, .axis = axis, .on_factor = on_factor});
}

Formula rename_keys(const Formula& a, Axis axis, const KeyType* type,
                    std::function<void(std::string_view, Texts&)> rename, Where where) {
  const Assembly assembly{a.type.with_key(axis, type), Repeats::plus};
  const auto renamed = [=](const Tile& tile) {
    const Texts& old = tile.keys(axis)->keys();
    std::vector<Texts> parts(divide_up(old.size(), light_grain));
    parallel_ranges(old.size(), [&](std::size_t begin, std::size_t end) {
      Texts own;
      own.reserve_like(end - begin, old);
      for (std::size_t id = begin; id < end; ++id) rename(old[id], own);
      parts[begin / light_grain] = std::move(own);
    });
    std::array<Dictionary::Numbering, 2> numberings;
    numberings[axis] = Dictionary::of(Texts::concatenate(parts));
    if (assembly.type.is_unit(axis)) numberings[axis].dictionary = Dictionary::unit();
    const DictionaryPtr& kept = tile.keys(across(axis));
    numberings[across(axis)] = {
        kept, tabulate<std::uint32_t>(kept->size(), [](std::size_t id) { return static_cast<std::uint32_t>(id); })};
    return detail::rename(assembly.type.kernels->compressed(tile), numberings[row_axis], numberings[col_axis]);
  };
  const auto lower = [=](Planner& planner, auto in) {
    const auto run = [=](Task& task) { assembly.emit(task, renamed(read_cell(task, 0, *assembly.type.kernels).tile)); };
    return assembly.lower(planner, apply(in[0].step(), "rename keys", where, assembly.type.decode, run));
  };
  const auto on_factor = [type, where, rename = std::move(rename)](const Formula& factor, Axis its) {
    return rename_keys(factor, its, type, rename, where);
  };
  return make_formula({a}, assembly.type, where, lower,
                      {.kind = Operation::on_axis, .axis = axis, .on_factor = on_factor});
}

}  // namespace trivet::detail
