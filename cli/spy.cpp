// The keys of each axis, in order, are cut into bins of equal size. Renaming each key to its bin adds up the entries of
// each pixel. Shades follow the logarithm of that count, so that a lone entry shows beside a crowd.

#include <fmt/core.h>
#include <png.h>

#include "io/text_output.hpp"
#include "summaries.hpp"
#include "trivet/matrix.hpp"

namespace trivet::cli {
namespace {

constexpr std::size_t usual_characters = 72;
constexpr std::size_t usual_pixels = 1024;

/// The first key of each bin.
struct Bins {
  std::shared_ptr<const std::vector<Key>> firsts;
  std::size_t keys;
  std::string range;

  /// The keys pass by in order, and only those that are needed are held.
  Bins(Engine& engine, const ColVector<Key>& all, std::size_t most)
      : keys(static_cast<std::size_t>(engine.run(all.sum()))) {
    const std::size_t count = std::min(most, keys);
    const Pipe<Key> in_order = all.pairs().map([](const auto& pair) { return pair.first; }).sorted();
    std::vector<Key> chosen = engine.run(Execution<std::vector<Key>>([&](detail::Planner& planner) {
      std::vector<Key> found;
      std::size_t place = 0;
      const auto pick = [&](const detail::BlockPtr& block) {
        const auto& batch = detail::Batch<Key>::of(*block);
        for (std::size_t i = 0; i < batch.size(); ++i, ++place) {
          if (place == detail::divide_up(found.size() * keys, count)) found.push_back(batch[i]);
          if (place + 1 == keys) found.push_back(batch[i]);
        }
      };
      planner.deliver(planner.plan(in_order.node()), "pick the first key of each bin",
                      [&](detail::BlockStream stream) { stream(pick); });
      return planner.once([&] { return found; });
    }));
    if (keys > 0) range = fmt::format(", from {} to {}", shown(chosen.front()), shown(chosen.back()));
    chosen.resize(count);
    firsts = std::make_shared<const std::vector<Key>>(std::move(chosen));
  }
  [[nodiscard]] std::size_t size() const { return firsts->size(); }
  std::size_t operator()(const Key& key) const {
    return static_cast<std::size_t>(std::ranges::upper_bound(*firsts, key) - firsts->begin()) - 1;
  }
};

/// From 0 for no entry to 1 for the fullest pixel, row by row.
struct Picture {
  std::size_t height, width;
  std::vector<double> shades;
};

Picture picture_of(Engine& engine, const Matrix<Key, Key>& cells, const Bins& rows, const Bins& cols) {
  Picture picture{rows.size(), cols.size(), std::vector<double>(rows.size() * cols.size())};
  const auto counts = engine.run(cells.map_row_keys(rows).map_col_keys(cols).collect());
  double fullest = 0;
  for (const auto& pixel : counts) fullest = std::max(fullest, pixel.value);
  for (const auto& [row, col, count] : counts)
    picture.shades[row * picture.width + col] = std::log1p(count) / std::log1p(fullest);
  return picture;
}

std::string as_text(const Picture& picture, std::size_t characters_per_bin) {
  constexpr std::array<std::string_view, 5> blocks = {" ", "░", "▒", "▓", "█"};
  const std::size_t width = picture.width * characters_per_bin;
  std::string text = fmt::format("┌{:─<{}}┐\n", "", width);
  for (std::size_t row = 0; row < picture.height; ++row) {
    text += "│";
    for (std::size_t x = 0; x < width; ++x)
      text +=
          blocks[static_cast<std::size_t>(std::ceil(4 * picture.shades[row * picture.width + x / characters_per_bin]))];
    text += "│\n";
  }
  return text + fmt::format("└{:─<{}}┘\n", "", width);
}

/// A small picture is enlarged by a whole factor.
std::string as_png(const Picture& picture, std::size_t side) {
  constexpr double lightest = 200;
  const std::size_t zoom = side / std::max<std::size_t>({picture.height, picture.width, 1});
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.format = PNG_FORMAT_GRAY;
  image.height = static_cast<png_uint_32>(zoom * std::max<std::size_t>(picture.height, 1));
  image.width = static_cast<png_uint_32>(zoom * std::max<std::size_t>(picture.width, 1));
  std::vector<png_byte> pixels(std::size_t{image.height} * image.width, 255);
  for (std::size_t i = 0; i < pixels.size() && !picture.shades.empty(); ++i) {
    const double shade = picture.shades[i / image.width / zoom * picture.width + i % image.width / zoom];
    if (shade > 0) pixels[i] = static_cast<png_byte>(lightest * (1 - shade));
  }
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string file(size, '\0');
  if (png_image_write_to_memory(&image, file.data(), &size, 0, pixels.data(), 0, nullptr) == 0)
    throw Error(fmt::format("cannot make the picture: {}", image.message));
  file.resize(size);
  return file;
}

}  // namespace

void draw_entries(const Workspace& workspace, const Formula& matrix, const std::string& path) {
  const bool is_png = detail::extension_of(path) == ".png";
  if (!is_png) require_text_name(path, "a picture is a .png file, or text in a .txt file");
  Engine& engine = workspace.job().engine();
  const Matrix<Key, Key> cells = cells_of(stored_with_keys(workspace, matrix));
  const ColVector<Key> row_keys = cells.row_keys().persist();
  const ColVector<Key> col_keys = cells.col_keys().transpose().persist();
  const ColVector<Key> nodes = (row_keys + col_keys).pattern();
  // Where most keys are on both axes, both get all of them, so that the diagonal is straight.
  const bool is_graph = 2 * engine.run(row_keys.hadamard(col_keys).sum()) >= engine.run(nodes.sum());

  const std::size_t side = workspace.request().size.value_or(is_png ? usual_pixels : usual_characters);
  const Bins rows(engine, is_graph ? nodes : row_keys,
                  is_png ? side : side / 2);  // a character is twice as tall as wide
  const Bins cols(engine, is_graph ? nodes : col_keys, side);
  const Picture picture = picture_of(engine, cells, rows, cols);
  if (is_png) {
    workspace.print(as_png(picture, side), path);
    return;
  }
  workspace.print(as_text(picture, 2 * cols.size() <= side ? 2 : 1) +
                      fmt::format("down: {}{}\nacross: {}{}\n", counted(rows.keys, "key"), rows.range,
                                  counted(cols.keys, "key"), cols.range),
                  path);
}

}  // namespace trivet::cli
