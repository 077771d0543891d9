#include "pipe/table/bad_cells.hpp"

#include <fmt/core.h>

#include "io/text.hpp"

namespace trivet::detail {

void TableSource::open(RefuseField refuse) {
  const std::scoped_lock lock(mutex_);
  refuse_ = std::move(refuse);
}

void TableSource::refuse(std::string_view name, std::string_view text, const std::string& message) const {
  std::unique_lock lock(mutex_);
  const RefuseField search = refuse_;
  lock.unlock();
  const auto field = static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin());
  const bool is_known = field < names_.size();
  if (search && (is_known || !text.empty())) search(is_known ? std::optional(field) : std::nullopt, text, message);
}

BadCell::BadCell(std::string_view field, std::string_view cell, const char* wanted)
    : Error(fmt::format("the field {} is {}, not {}\n  mend the rows where it is, or filter them out", in_quotes(field),
                        cell.empty() ? "empty" : in_quotes(cell), wanted)),
      name(field),
      text(cell) {}

void refuse_cell(const TableSources& sources, const BadCell& cell) {
  for (const auto& source : sources) source->refuse(cell.name, cell.text, cell.what());
  throw Error(cell.what());
}

}  // namespace trivet::detail
