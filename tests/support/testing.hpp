#pragma once

#include <boost/test/unit_test.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>

#include "trivet/base/error.hpp"

namespace testing {

/// A folder that lasts for one test.
class Scratch {
 public:
  Scratch() : folder_((std::filesystem::temp_directory_path() / "trivet-test-XXXXXX").string()) {
    BOOST_REQUIRE(::mkdtemp(folder_.data()) != nullptr);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::string path(const std::string& name = "") const { return folder_ + "/" + name; }
  [[nodiscard]] std::string file(const std::string& name, std::string_view content) const {
    std::ofstream(path(name), std::ios::binary) << content;
    return path(name);
  }
  [[nodiscard]] std::ptrdiff_t files() const { return std::distance(std::filesystem::directory_iterator(folder_), {}); }

 private:
  std::string folder_;
};

inline std::string content_of(const std::string& path) {
  std::ostringstream all;
  all << std::ifstream(path, std::ios::binary).rdbuf();
  return all.str();
}

/// The message of the `trivet::Error` that `action` throws.
template <class F>
std::string error_of(const F& action) {
  try {
    action();
  } catch (const trivet::Error& error) {
    return error.what();
  }
  return "no error";
}

inline boost::test_tools::predicate_result contains(std::string_view text, std::string_view part) {
  boost::test_tools::predicate_result result(text.contains(part));
  result.message() << "looked for \"" << part << "\" in: " << text;
  return result;
}

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  int below(std::size_t limit) { return static_cast<int>(engine_() % limit); }
  /// Small numbers are much more likely.
  int skewed(std::size_t limit) { return below(1 + below(1 + below(limit))); }
  double real() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  std::string text(std::string_view alphabet, std::size_t longest) {
    std::string result(below(longest + 1), ' ');
    for (char& c : result) c = alphabet[below(alphabet.size())];
    return result;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace testing
