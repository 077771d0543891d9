#include "io/pieces.hpp"

#include <fmt/core.h>

#include "trivet/base/error.hpp"
#include "trivet/base/parallel.hpp"

namespace trivet::detail {
namespace {

std::size_t append(Buffer<char>& buffer, std::size_t wanted, FunctionRef<std::size_t(char*, std::size_t)> read) {
  const std::size_t count = read(buffer.extend(wanted), wanted);
  buffer.resize(buffer.size() - wanted + count);
  return count;
}

std::size_t find_byte(const Buffer<char>& buffer, char byte, std::size_t from) {
  return std::string_view(buffer.data(), buffer.size()).find(byte, from);
}

}  // namespace

std::vector<Split> cut_into_splits(const InputFile& file, std::uint64_t start, std::size_t bytes, std::size_t least) {
  if (file.gzip) return {{start, start}};
  const std::uint64_t length = file.size - std::min(start, file.size);
  const std::size_t count = std::max({divide_up(length, bytes), least, std::size_t{1}});
  const std::uint64_t each = divide_up(length, count);
  std::vector<Split> splits;
  splits.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    splits.push_back({start, start + std::min(length, i * each), start + std::min(length, (i + 1) * each)});
  }
  return splits;
}

PieceReader::PieceReader(const InputFile& file, const Split& split, std::size_t piece_bytes)
    : file_(file.open()), split_(split), line_end_(file.line_end), piece_bytes_(piece_bytes), position_(split.begin) {
  if (!file.gzip) {
    split_.end = std::min(split.end, file.size);
    return;
  }
  Buffer<char> skipped(split.begin);
  gzip_.emplace(file_).read(skipped.data(), skipped.size());
}

bool PieceReader::claim(Piece& piece) {
  piece.begin = position_;
  if (gzip_) {
    inflate(piece);
    position_ += piece.text.size();
  } else {
    position_ = std::max(position_, std::min(split_.end, position_ + piece_bytes_));
  }
  piece.end = position_;
  return piece.end > piece.begin;
}

std::size_t PieceReader::read_to_line_end(Buffer<char>& buffer, std::size_t from,
                                          FunctionRef<std::size_t(char*, std::size_t)> read) const {
  constexpr std::size_t usual_line = 256;
  for (std::size_t searched = from;;) {
    if (const std::size_t at = find_byte(buffer, line_end_, searched); at != std::string_view::npos) return at;
    searched = buffer.size();
    if (searched - from > longest_line) {
      throw Error(
          fmt::format("{}: a line is longer than {} GiB\n  is this a text file?", file_.name(), longest_line >> 30));
    }
    const std::size_t wanted = std::clamp(searched - from, usual_line, usual_piece);
    if (append(buffer, wanted, read) == 0) buffer.push_back(line_end_);
  }
}

void PieceReader::inflate(Piece& piece) {
  const auto read = [&](char* out, std::size_t size) { return gzip_->read(out, size); };
  Buffer<char>& buffer = piece.buffer;
  buffer.clear();
  buffer.append(carried_.data(), carried_.size());
  carried_.clear();
  append(buffer, piece_bytes_, read);
  const std::size_t size = buffer.empty() ? 0 : read_to_line_end(buffer, buffer.size() - 1, read) + 1;
  carried_.append(buffer.data() + size, buffer.size() - size);
  piece.text = {buffer.data(), size};
}

void PieceReader::load(Piece& piece) const {
  if (!gzip_) {
    // A line starts behind each line end, so the byte before the range decides whether one starts at its front.
    const std::size_t before = piece.begin == split_.first_line ? 0 : 1;
    std::uint64_t offset = piece.begin - before;
    const auto read = [&](char* out, std::size_t size) {
      const std::size_t count = file_.read_at(offset, out, size);
      offset += count;
      return count;
    };
    Buffer<char>& buffer = piece.buffer;
    buffer.clear();
    buffer.reserve(piece.end - offset + 1024);
    const std::size_t owned = append(buffer, piece.end - offset, read);
    if (offset != piece.end) throw Error(file_.name() + ": the file shrank while it was being read");
    const std::size_t first = before == 0 ? 0 : std::min(find_byte(buffer, line_end_, 0), owned) + 1;
    const std::size_t size = first >= owned ? 0 : read_to_line_end(buffer, owned - 1, read) + 1 - first;
    piece.text = {buffer.data() + first, size};
  }
  if (line_end_ != '\n') std::ranges::replace(piece.text, line_end_, '\n');
}

}  // namespace trivet::detail
