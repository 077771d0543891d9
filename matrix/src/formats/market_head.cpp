#include <fmt/core.h>

#include "formats/escapes.hpp"
#include "formats/market.hpp"
#include "io/numbers.hpp"
#include "io/pieces.hpp"

namespace trivet::detail {
namespace {

constexpr std::array<std::string_view, 4> field_names = {"real", "integer", "complex", "pattern"};
constexpr std::array<std::string_view, 4> symmetry_names = {"general", "symmetric", "skew-symmetric", "hermitian"};

class HeadReader {
 public:
  HeadReader(const InputFile& file, Head& head) : file_(file), head_(head) {}

  MarketHead read(std::size_t budget) {
    constexpr std::size_t small_piece = std::size_t{1} << 14;
    PieceReader reader(file_, {file_.start, file_.start}, small_piece,
                       [](std::string_view lines) { return lines.size(); });
    head_.data_start = file_.start;
    for (Piece piece; reader.next(piece);) {
      for (std::string_view rest(piece.text.data(), piece.text.size()); !rest.empty(); rest.remove_prefix(words_.end)) {
        words_.split(rest, ' ', false);
        head_.data_start += words_.end;
        ++head_.account.lines;
        if (take_line(rest.substr(0, words_.length))) continue;
        take_sizes(budget);
        return std::move(market_);
      }
    }
    refuse("the file ends before the line with its sizes\n  copy or download the file again");
  }

 private:
  [[noreturn]] void refuse(std::string_view message) const {
    throw line_error(file_.name, head_.account.lines, message);
  }

  /// False for the line with the sizes.
  bool take_line(std::string_view line) {
    if (words_.size() == 0) {
      ++head_.account.blank;
    } else if (!head_.account.header) {
      take_banner(line);
    } else if (words_.texts[0].starts_with('%')) {
      ++head_.account.comments;
      if (line.starts_with(key_comment)) take_key();
      if (line.starts_with(gaps_comment)) take_gaps();
    } else {
      return false;
    }
    return true;
  }

  void take_banner(std::string_view line) {
    head_.account.header = line;
    Banner& banner = market_.banner;
    const bool is_known = words_.size() >= 4 && std::all_of(words_.texts.begin() + 1, words_.texts.end(),
                                                            [&](auto word) { return banner.take(word); });
    if (!is_known || (banner.is_array && banner.field == Banner::Field::pattern)) {
      refuse(
          "this is no banner that Matrix Market allows\n  it must be like %%MatrixMarket matrix coordinate real "
          "general, and has:" +
          words_.numbered());
    }
  }

  void take_key() {
    if (!market_.keys) market_.keys.emplace();
    const auto number =
        words_.size() == 3 || words_.size() == 4 ? plain_integer<std::uint32_t>(words_.texts[2]) : std::nullopt;
    const auto key = percent_decoded(words_.size() == 4 ? words_.texts[3] : "");
    for (const Axis axis : {row_axis, col_axis}) {
      if (number && words_.texts[1] == (axis == row_axis ? "col" : "row")) continue;
      MarketHead::Keys& keys = (*market_.keys)[axis];
      if (!number || !key || *number <= (keys.empty() ? 0 : keys.back().first))
        refuse("this key's comment is damaged\n  write the file again");
      keys.emplace_back(*number, *key);
    }
  }

  void take_gaps() {
    for (std::size_t i = 2; i < words_.size(); ++i) {
      const std::string_view run = words_.texts[i];
      const auto first = plain_integer<std::uint32_t>(run.substr(0, run.find('-')));
      const auto last = plain_integer<std::uint32_t>(run.substr(run.find('-') + 1));
      auto& gaps = market_.gaps[words_.texts[1] == "row" ? row_axis : col_axis];
      if (!first || !last || *last < *first || *first <= (gaps.empty() ? 0 : gaps.back().second))
        refuse("this comment on gaps is damaged\n  write the file again, or remove the line");
      gaps.emplace_back(*first, *last);
    }
  }

  void take_sizes(std::size_t budget) {
    const Banner& banner = market_.banner;
    const std::size_t axes = banner.is_vector ? 1 : 2;
    std::vector<std::uint64_t> sizes;
    for (const std::string_view word : words_.texts) {
      if (const auto size = parse_integer(word, '.'); size >= 0) sizes.push_back(static_cast<std::uint64_t>(*size));
    }
    if (sizes.size() != words_.size() || sizes.size() != axes + (banner.is_array ? 0 : 1)) {
      refuse(fmt::format("expected the sizes: {}{}\n  mend the line; it has:{}",
                         banner.is_vector ? "length" : "rows, columns", banner.is_array ? "" : ", entries",
                         words_.numbered()));
    }
    const auto [rows, cols] = market_.shape = {sizes[0], banner.is_vector ? 1 : sizes[1]};
    if (banner.symmetry != Symmetry::general && rows != cols)
      refuse("a matrix with a symmetry must be square\n  mend the sizes or the banner");
    // The product may wrap only where the keys are then refused.
    market_.entries = !banner.is_array ? sizes.back()
                      : banner.symmetry == Symmetry::general
                          ? rows * cols
                          : rows * (rows + 1) / 2 - (banner.symmetry == Symmetry::skew ? rows : 0);
    constexpr std::uint64_t most_compression = 30'000;
    if (market_.entries / (file_.is_compressed() ? most_compression : 1) > file_.size)
      refuse(fmt::format("the file states {} entries, and is too short for them\n  copy or download the file again",
                         market_.entries));
    for (const Axis axis : {row_axis, col_axis}) {
      check_stated_keys(market_.shape[axis], market_.entries, budget,
                        fmt::format("{}:{}", file_.name, head_.account.lines));
      if (market_.keys && !(*market_.keys)[axis].empty() && (*market_.keys)[axis].back().first > market_.shape[axis])
        refuse("the comments list more keys than these sizes allow\n  write the file again");
    }
  }

  const InputFile& file_;
  Head& head_;
  MarketHead market_;
  Fields words_;
};

}  // namespace

bool Banner::take(std::string_view word) {
  const auto is = [word](std::string_view name) { return equal_ignoring_case(word, name); };
  if (const auto* const found = std::ranges::find_if(field_names, is); found != field_names.end()) {
    field = static_cast<Field>(found - field_names.begin());
  } else if (const auto* const kind = std::ranges::find_if(symmetry_names, is); kind != symmetry_names.end()) {
    symmetry = static_cast<Symmetry>(kind - symmetry_names.begin());
  } else if (is("double") || is("unsigned-integer")) {
    field = is("double") ? Field::real : Field::integer;
  } else if (is("matrix") || is("vector")) {
    is_vector = is("vector");
  } else if (is("coordinate") || is("array")) {
    is_array = is("array");
  } else {
    return false;
  }
  return true;
}

std::string Banner::text() const {
  return fmt::format("{} {} {}", is_array ? "array" : "coordinate", field_names[static_cast<std::size_t>(field)],
                     symmetry_names[static_cast<std::size_t>(symmetry)]);
}

MarketHead read_market_head(const InputFile& file, bool reads_values, std::size_t budget, Head& head) {
  MarketHead market = HeadReader(file, head).read(budget);
  const Banner& banner = market.banner;
  const std::uint32_t keys = banner.is_array ? 0 : banner.is_vector ? 1 : 2;
  const std::uint32_t width = keys + (banner.field == Banner::Field::pattern   ? 0
                                      : banner.field == Banner::Field::complex ? 2
                                                                               : 1);
  head.dialect = {.separator = ' ', .quotes = false, .comment = "%", .width = width, .demands = Demands::fixed};
  for (std::uint32_t field = 0; field < (reads_values || banner.is_array ? width : keys); ++field)
    head.dialect.fields.push_back(field);
  head.account.separator = ' ';
  return market;
}

}  // namespace trivet::detail
