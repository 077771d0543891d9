#include "io/signatures.hpp"

#include <array>

#include "io/split_line.hpp"

namespace trivet::detail {
namespace {

using namespace std::string_view_literals;

struct Foreign {
  std::string_view signature;  ///< `?` stands for any byte
  std::string_view kind;
};

constexpr std::string_view utf16 = "UTF-16 text\n  say --encoding UTF-16";
constexpr std::string_view workbook = "a zip archive or a spreadsheet\n  unpack it, or save it as CSV";

constexpr std::array foreign_files = {
    Foreign{"\xff\xfe\0\0"sv, "UTF-32 text\n  say --encoding UTF-32"},
    Foreign{"\xff\xfe", utf16},
    Foreign{"\xfe\xff", utf16},
    Foreign{"\xfd\x37\x7a\x58\x5a", "compressed with xz\n  pipe it in through xzcat"},
    Foreign{"BZh?1AY&SY", "compressed with bzip2\n  pipe it in through bzcat"},
    Foreign{"PK\x03\x04", workbook},
    Foreign{"\xd0\xcf\x11\xe0", workbook},
    Foreign{"PAR1\x15", "a Parquet file\n  save its entries as CSV"},
    Foreign{"\x93NUMPY", "a NumPy file\n  save it with scipy.io.mmwrite, or with h5py"},
    Foreign{"MATLAB 5.0 MAT-file", "a MATLAB file in the format before 7.3\n  save it again with -v7.3"},
};

bool starts_with(std::string_view head, std::string_view signature) {
  return head.size() >= signature.size() &&
         std::equal(signature.begin(), signature.end(), head.begin(),
                    [](char wanted, char found) { return wanted == '?' || wanted == found; });
}

}  // namespace

Compression compression_of(std::string_view head) {
  if (head.starts_with("\x1f\x8b")) return Compression::gzip;
  const bool is_skippable_frame = starts_with(head, "?*M\x18") && (head[0] & 0xf0) == 0x50;
  return head.starts_with("\x28\xb5\x2f\xfd") || is_skippable_frame ? Compression::zstd : Compression::none;
}

bool is_matrix_market(std::string_view head) {
  constexpr std::string_view word = "MatrixMarket";
  head.remove_prefix(std::min(head.find_first_not_of(" \t\r\n"), head.size()));
  return head.starts_with('%') && equal_ignoring_case(head.substr(head.starts_with("%%") ? 2 : 1, word.size()), word);
}

std::string_view foreign_kind(std::string_view head) {
  for (const Foreign& foreign : foreign_files) {
    if (starts_with(head, foreign.signature)) return foreign.kind;
  }
  return {};
}

bool has_signature(std::string_view head) {
  if (head.empty() || !first_bytes_of_signatures.contains(head[0])) return false;
  return compression_of(head) != Compression::none || is_matrix_market(head) || !foreign_kind(head).empty() ||
         head.starts_with(seal_prefix);
}

}  // namespace trivet::detail
