#include "io/transcode.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <cerrno>

#include "trivet/base/error.hpp"
#include "trivet/base/parallel.hpp"
#include "trivet/io/shown.hpp"

namespace trivet::detail {

std::uint64_t transcode(ByteStream& text, const std::string& name, const std::string& encoding, const File& out) {
  // After a slash, iconv takes options that drop or replace characters.
  iconv_t converter = ::iconv_open("UTF-8", encoding.contains('/') ? "/" : encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1 || encoding.contains('/'))
    throw UsageError(fmt::format(
        "there is no encoding {}\n  iconv --list names them, such as latin1, cp1252 and UTF-16", in_quotes(encoding)));
  const std::unique_ptr<void, int (*)(iconv_t)> owner(converter, ::iconv_close);

  constexpr std::size_t block = std::size_t{1} << 18;
  Buffer<char> input(block);
  Buffer<char> output(block);
  std::uint64_t written = 0;
  std::uint64_t line = 1;
  for (std::size_t left = 0, last = 0; last == 0;) {
    check_interrupt();
    const std::size_t fresh = text.read(input.data() + left, block - left);
    left += fresh;
    last = left == 0 ? 1 : 0;  // one more call then writes what the converter holds back
    char* from = input.data();
    char* to = output.data();
    std::size_t room = block;
    const bool stopped =
        ::iconv(converter, last == 0 ? &from : nullptr, &left, &to, &room) == static_cast<std::size_t>(-1);
    const bool is_bad = stopped && (errno == EILSEQ || (errno == EINVAL && fresh == 0));
    line += static_cast<std::uint64_t>(std::count(output.data(), to, '\n'));
    if (is_bad) throw Error(fmt::format("{}:{}: this is not {} text\n  check --encoding", name, line, encoding));
    out.write({output.data(), to});
    written += block - room;
    std::memmove(input.data(), from, left);
  }
  return written;
}

}  // namespace trivet::detail
