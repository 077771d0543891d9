#include "io/pieces.hpp"

#include <fmt/core.h>

#include "io/text.hpp"
#include "trivet/base/error.hpp"
#include "trivet/base/parallel.hpp"

namespace trivet::detail {
namespace {

std::string_view view_of(const Buffer<char>& buffer) { return {buffer.data(), buffer.size()}; }

}  // namespace

std::vector<Split> cut_into_splits(const InputFile& file, std::uint64_t start, std::size_t bytes, std::size_t least) {
  if (file.is_compressed()) return {{start, start}};
  const std::uint64_t length = file.size - std::min(start, file.size);
  const std::size_t count = std::max({divide_up(length, bytes), least, std::size_t{1}});
  const std::uint64_t each = divide_up(length, count);
  std::vector<Split> splits;
  splits.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    splits.push_back({start, start + std::min(length, i * each), start + std::min(length, (i + 1) * each)});
  return splits;
}

std::uint64_t count_lines(const InputFile& file, std::uint64_t first_line, std::uint64_t end) {
  std::uint64_t lines = 0;
  if (end <= first_line) return 0;
  PieceReader reader(file, {first_line, first_line, end});
  for (Piece piece; reader.next(piece);) lines += static_cast<std::uint64_t>(std::ranges::count(piece.text, '\n'));
  return lines;
}

PieceReader::PieceReader(const InputFile& file, const Split& split, std::size_t piece_bytes, RecordEnds record_ends)
    : file_(file.open()),
      split_(split),
      file_end_(file.size),
      line_end_(file.line_end),
      piece_bytes_(piece_bytes),
      record_ends_(std::move(record_ends)),
      position_(split.begin) {
  if (!file.is_compressed()) split_.end = std::min(split.end, file.size);
  if (file.is_compressed() || record_ends_)
    stream_ = ByteStream::open(file_, file.compression, split_.begin, split_.end);
}

bool PieceReader::claim(Piece& piece) {
  piece.offset = piece.begin = position_;
  if (stream_) {
    read_on(piece);
    position_ += piece.text.size();
  } else {
    position_ = std::max(position_, std::min(split_.end, position_ + piece_bytes_));
  }
  piece.end = position_;
  piece.ends_record = record_ends_ || at_end();
  return piece.end > piece.begin;
}

std::size_t PieceReader::append(Buffer<char>& buffer, std::size_t wanted, ByteStream& stream) const {
  char* const fresh = buffer.extend(wanted);
  const std::size_t count = stream.read(fresh, wanted);
  if (line_end_ != '\n') std::replace(fresh, fresh + count, line_end_, '\n');
  buffer.resize(buffer.size() - wanted + count);
  return count;
}

void PieceReader::check_length(std::size_t line_bytes) const {
  if (line_bytes > longest_line)
    throw Error(fmt::format("{}: a line is longer than {} MiB\n  is this a text file with a line for each entry?",
                            file_.name(), longest_line >> 20));
}

void PieceReader::read_on(Piece& piece) {
  Buffer<char>& buffer = piece.buffer;
  buffer.clear();
  buffer.append(carried_.data(), carried_.size());
  std::size_t size = 0;
  for (bool ended = false; size == 0 && !ended;) {
    check_length(buffer.size());
    const std::size_t wanted = std::min(std::max(piece_bytes_, buffer.size()), longest_line + 1 - buffer.size());
    ended = append(buffer, wanted, *stream_) < wanted;
    if (ended && !buffer.empty() && buffer.back() != '\n') buffer.push_back('\n');
    size = view_of(buffer).rfind('\n') + 1;
    if (!ended && size > 0 && record_ends_) size = record_ends_(view_of(buffer).substr(0, size));
  }
  carried_.clear();
  carried_.append(buffer.data() + size, buffer.size() - size);
  piece.text = {buffer.data(), size};
}

void PieceReader::load(Piece& piece) const {
  if (stream_) return;
  // A line starts behind each line end, so the byte before the range decides whether one starts at its front.
  const std::size_t before = piece.begin == split_.first_line ? 0 : 1;
  const std::size_t owned = piece.end - piece.begin + before;
  const auto bytes = ByteStream::open(file_, Compression::none, piece.begin - before, file_end_);
  Buffer<char>& buffer = piece.buffer;
  buffer.clear();
  buffer.reserve(owned + 1024);
  if (append(buffer, owned, *bytes) != owned) throw Error(file_.name() + ": the file shrank while it was being read");
  const std::size_t first = before == 0 ? 0 : std::min(view_of(buffer).find('\n'), owned) + 1;
  piece.text = {};
  if (first >= owned) return;

  constexpr std::size_t usual_line = 256;
  std::size_t last = npos;
  for (std::size_t searched = owned - 1; (last = view_of(buffer).find('\n', searched)) == npos;) {
    searched = buffer.size();
    check_length(searched - owned);
    if (append(buffer, std::clamp(searched - owned, usual_line, usual_piece), *bytes) == 0) buffer.push_back('\n');
  }
  piece.text = {buffer.data() + first, last + 1 - first};
  piece.offset = piece.begin - before + first;
}

}  // namespace trivet::detail
