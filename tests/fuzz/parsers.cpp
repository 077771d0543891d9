// The libFuzzer target for Trivet's own parsers. The first byte of an input picks the parser and its options.

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "formats/hdf5/filters.hpp"
#include "language/syntax.hpp"
#include "trivet/matrix.hpp"

using namespace trivet;

namespace {

struct Folder {
  std::filesystem::path path = std::filesystem::temp_directory_path() / ("trivet-fuzz-" + std::to_string(::getpid()));

  Folder() { std::filesystem::create_directory(path); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
};

/// A file is refused, or gives a matrix that comes back unchanged from each text format.
void read_file(std::string_view content, const ReadOptions& options) {
  static const Folder folder;
  static Engine engine({.threads = 1, .memory = 64 << 20});
  const std::string input = folder.path / "in";
  std::ofstream(input, std::ios::binary) << content;
  std::optional<Matrix<Key, Key>> matrix;
  try {
    matrix = engine.run(read_matrix(input, options).materialize());
  } catch (const Error&) {
    return;
  }
  const auto entries = engine.run(matrix->collect());
  if (std::ranges::any_of(entries, [](const auto& entry) { return std::isnan(entry.value); })) return;
  const std::string output = folder.path / std::array{"out.tsv", "out.csv", "out.mtx"}[content.size() % 3];
  if (output.ends_with(".mtx") && entries.empty()) return;
  engine.run(matrix->write(output));
  if (engine.run(read_matrix(output).collect()) != entries) throw std::logic_error(output + " reads back changed");
}

void parse_formula(std::string_view line) {
  try {
    static_cast<void>(cli::parse(line));
  } catch (const cli::Mistake& mistake) {
    static_cast<void>(cli::pointing_at(mistake, line, "formula"));
  }
}

void undo_filters(std::string_view bytes) {
  if (bytes.size() < 2) return;
  const std::array<int, 4> filters = {detail::shuffle_filter, detail::deflate_filter, detail::lzf_filter,
                                      detail::fletcher_filter};
  const auto skipped = static_cast<std::uint8_t>(bytes[0]);
  const std::size_t size = static_cast<std::uint8_t>(bytes[1]);
  detail::Buffer<char> chunk(bytes.size() - 2);
  std::ranges::copy(bytes.substr(2), chunk.begin());
  if (detail::undo_filters(chunk, filters, skipped, 1 + skipped / 32, size) && chunk.size() != size)
    throw std::logic_error("a chunk has the wrong size");
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string_view content(reinterpret_cast<const char*>(data) + 1, size - 1);
  switch (data[0]) {
    case 'f': parse_formula(content); break;
    case 'c': undo_filters(content); break;
    case 'w': read_file(content, {.text = {.wide = true}}); break;
    case 'n': read_file(content, {.text = {.fields = {"b", "a"}}}); break;
    case 'q': read_file(content, {.text = {.quotes = Quotes::trusted}, .binary = true}); break;
    default: read_file(content, {});
  }
  return 0;
}
