#include "io/compression.hpp"

#include <fmt/core.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "trivet/base/error.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t input_bytes = std::size_t{1} << 17;

std::uint8_t* as_bytes(const char* data) { return reinterpret_cast<std::uint8_t*>(const_cast<char*>(data)); }

[[noreturn]] void refuse(const File& file, std::string_view format, std::string_view fault) {
  throw Error(fmt::format("{}: the {} data is {}\n  copy or download the file again", file.name(), format, fault));
}

class PlainStream final : public ByteStream {
 public:
  PlainStream(const File& file, std::uint64_t begin, std::uint64_t end)
      : file_(file), offset_(begin), end_(std::max(begin, end)) {}

  std::size_t read(char* out, std::size_t size) override {
    const std::size_t count = file_.read_at(offset_, out, std::min(size, end_ - offset_));
    offset_ += count;
    return count;
  }

 private:
  const File& file_;
  std::uint64_t offset_, end_;
};

class GzipStream final : public ByteStream {
 public:
  explicit GzipStream(const File& file) : file_(file), source_(file, 0, UINT64_MAX) {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP;
  }

  std::size_t read(char* out, std::size_t size) override {
    state_.next_out = as_bytes(out);
    state_.avail_out = static_cast<std::uint32_t>(size);
    while (state_.avail_out > 0) {
      if (state_.avail_in == 0) {
        state_.next_in = as_bytes(input_.data());
        state_.avail_in = static_cast<std::uint32_t>(source_.read(input_.data(), input_.size()));
      }
      const bool starved = state_.avail_in == 0;
      if (state_.block_state == ISAL_BLOCK_FINISH) {
        if (starved) break;
        if (*state_.next_in == 0) {  // archivers pad with zeros
          ++state_.next_in;
          --state_.avail_in;
          continue;
        }
        isal_inflate_reset(&state_);
      }
      const std::uint32_t room = state_.avail_out;
      if (isal_inflate(&state_) != ISAL_DECOMP_OK) refuse(file_, "gzip", "damaged");
      if (starved && state_.avail_out == room && state_.block_state != ISAL_BLOCK_FINISH)
        refuse(file_, "gzip", "cut short");
    }
    return size - state_.avail_out;
  }

 private:
  const File& file_;
  PlainStream source_;
  Buffer<char> input_{input_bytes};
  inflate_state state_{};
};

class ZstdStream final : public ByteStream {
 public:
  explicit ZstdStream(const File& file) : file_(file), source_(file, 0, UINT64_MAX) {
    if (!context_) throw std::bad_alloc();
  }

  std::size_t read(char* out, std::size_t size) override {
    ZSTD_outBuffer output{out, size, 0};
    while (output.pos < size) {
      if (in_.pos == in_.size) in_ = {input_.data(), source_.read(input_.data(), input_.size()), 0};
      if (in_.size == 0 && between_frames_) break;
      const std::size_t before = output.pos;
      const std::size_t result = ZSTD_decompressStream(context_.get(), &output, &in_);
      if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        throw Error(file_.name() +
                    ": the zstd data needs a window of more than 128 MiB\n  pipe it in through zstdcat --long=31");
      if (ZSTD_isError(result) != 0) refuse(file_, "zstd", "damaged");
      between_frames_ = result == 0;
      if (in_.size == 0 && output.pos == before && !between_frames_) refuse(file_, "zstd", "cut short");
    }
    return output.pos;
  }

 private:
  const File& file_;
  PlainStream source_;
  Buffer<char> input_{input_bytes};
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  ZSTD_inBuffer in_{};
  bool between_frames_ = false;
};

Buffer<char> deflate(std::string_view bytes, std::uint16_t wrapping, std::uint32_t level) {
  constexpr std::size_t framing = 1024;  // at worst, the bytes are stored as they are
  Buffer<char> packed(bytes.size() + bytes.size() / 256 + framing);
  Buffer<char> scratch(ISAL_DEF_LVL2_DEFAULT);
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = wrapping;
  stream->end_of_stream = 1;
  stream->level = level;
  stream->level_buf = as_bytes(scratch.data());
  stream->level_buf_size = static_cast<std::uint32_t>(scratch.size());
  stream->next_in = as_bytes(bytes.data());
  stream->avail_in = static_cast<std::uint32_t>(bytes.size());
  stream->next_out = as_bytes(packed.data());
  stream->avail_out = static_cast<std::uint32_t>(packed.size());
  if (isal_deflate_stateless(stream.get()) != COMP_OK) throw Error("compression failed");
  packed.resize(stream->total_out);
  return packed;
}

Buffer<char> zstd_frame(std::string_view bytes) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  Buffer<char> packed(ZSTD_compressBound(bytes.size()));
  const std::size_t size = ZSTD_compress2(context.get(), packed.data(), packed.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw Error("compression failed");
  packed.resize(size);
  return packed;
}

}  // namespace

std::unique_ptr<ByteStream> ByteStream::open(const File& file, Compression compression, std::uint64_t begin,
                                             std::uint64_t end) {
  if (compression == Compression::none) return std::make_unique<PlainStream>(file, begin, end);
  std::unique_ptr<ByteStream> stream;
  if (compression == Compression::gzip) {
    stream = std::make_unique<GzipStream>(file);
  } else {
    stream = std::make_unique<ZstdStream>(file);
  }
  Buffer<char> skipped(std::min(begin, input_bytes));
  for (std::uint64_t left = begin; left > 0; left -= std::min(left, input_bytes))
    stream->read(skipped.data(), std::min(left, input_bytes));
  return stream;
}

Buffer<char> compress(std::string_view bytes, Compression compression) {
  return compression == Compression::gzip ? deflate(bytes, IGZIP_GZIP, 2) : zstd_frame(bytes);
}

Buffer<char> zlib_compress(std::string_view bytes) { return deflate(bytes, IGZIP_ZLIB, 1); }

std::size_t zlib_decompress(std::string_view bytes, std::span<char> out) {
  const auto state = std::make_unique_for_overwrite<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = ISAL_ZLIB;
  state->next_in = as_bytes(bytes.data());
  state->avail_in = static_cast<std::uint32_t>(bytes.size());
  state->next_out = as_bytes(out.data());
  state->avail_out = static_cast<std::uint32_t>(out.size());
  return isal_inflate_stateless(state.get()) == ISAL_DECOMP_OK ? state->total_out : 0;
}

std::size_t zstd_decompress(std::string_view bytes, std::span<char> out) {
  const std::size_t size = ZSTD_decompress(out.data(), out.size(), bytes.data(), bytes.size());
  return ZSTD_isError(size) != 0 ? 0 : size;
}

}  // namespace trivet::detail
