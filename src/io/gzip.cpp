#include "io/gzip.hpp"

#include <isa-l/igzip_lib.h>

#include "trivet/base/error.hpp"

namespace trivet::detail {
namespace {

std::uint8_t* as_bytes(const char* data) { return reinterpret_cast<std::uint8_t*>(const_cast<char*>(data)); }

}  // namespace

GzipReader::GzipReader(const File& file) : file_(file), input_(std::size_t{1} << 17), state_(new inflate_state) {
  isal_inflate_init(state_.get());
  state_->crc_flag = ISAL_GZIP;
}

GzipReader::~GzipReader() = default;

std::size_t GzipReader::read(char* out, std::size_t size) {
  inflate_state& state = *state_;
  state.next_out = as_bytes(out);
  state.avail_out = static_cast<std::uint32_t>(size);
  while (state.avail_out > 0) {
    if (state.avail_in == 0) {
      state.next_in = as_bytes(input_.data());
      state.avail_in = static_cast<std::uint32_t>(file_.read_at(offset_, input_.data(), input_.size()));
      offset_ += state.avail_in;
    }
    const bool starved = state.avail_in == 0;
    if (state.block_state == ISAL_BLOCK_FINISH) {
      if (starved) break;
      if (*state.next_in == 0) {  // archivers pad with zeros
        ++state.next_in;
        --state.avail_in;
        continue;
      }
      isal_inflate_reset(&state);
    }
    const std::uint32_t room = state.avail_out;
    if (isal_inflate(&state) != ISAL_DECOMP_OK) {
      throw Error(file_.name() + ": the gzip data is damaged\n  copy or download the file again");
    }
    if (starved && state.avail_out == room && state.block_state != ISAL_BLOCK_FINISH) {
      throw Error(file_.name() + ": the gzip data is cut short\n  copy or download the file again");
    }
  }
  return size - state.avail_out;
}

Buffer<char> gzip_member(std::string_view bytes) {
  constexpr std::size_t framing = 1024;  // at worst, the bytes are stored as they are
  Buffer<char> member(bytes.size() + bytes.size() / 256 + framing);
  Buffer<char> scratch(ISAL_DEF_LVL2_DEFAULT);
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->end_of_stream = 1;
  stream->level = 2;
  stream->level_buf = as_bytes(scratch.data());
  stream->level_buf_size = static_cast<std::uint32_t>(scratch.size());
  stream->next_in = as_bytes(bytes.data());
  stream->avail_in = static_cast<std::uint32_t>(bytes.size());
  stream->next_out = as_bytes(member.data());
  stream->avail_out = static_cast<std::uint32_t>(member.size());
  if (isal_deflate_stateless(stream.get()) != COMP_OK) throw Error("gzip compression failed");
  member.resize(stream->total_out);
  return member;
}

}  // namespace trivet::detail
