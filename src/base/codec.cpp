#include "trivet/base/codec.hpp"

#include "trivet/base/error.hpp"

namespace trivet {

// A NUL inside the text is followed by 1, and the closing NUL by 0.
void Encoder::put_text(std::string_view text) {
  for (std::size_t nul = 0; (nul = text.find('\0')) != std::string_view::npos; text.remove_prefix(nul + 1)) {
    put_bytes(text.data(), nul + 1);
    put(true);
  }
  put_bytes(text.data(), text.size());
  put(std::uint16_t{0});
}

std::string Decoder::get_text() {
  std::string text;
  for (;; text += '\0') {
    text += get_bytes(rest_.find('\0'));
    if (get<std::uint16_t>() == 0) return text;
  }
}

void Decoder::fail() {
  throw Error("encoded data ends too early\n  a trivet::Codec must read back exactly what it wrote");
}

void detail::put_texts(Encoder& out, const Texts& texts) {
  put_array(out, texts.joined().data(), texts.joined().size());
  put_array(out, texts.ends().data(), texts.size());
}

detail::Texts detail::get_texts(Decoder& in) { return {get_array<char>(in), get_array<std::uint64_t>(in)}; }

}  // namespace trivet
