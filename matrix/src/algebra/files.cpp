// Matrices from files.

#include <fmt/core.h>

#include "algebra/assembly.hpp"
#include "algebra/banding.hpp"
#include "algebra/lowering.hpp"
#include "formats/hdf5/files.hpp"
#include "formats/read_text.hpp"
#include "trivet/algebra/sources.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t most_text_per_tile = std::size_t{2} << 30;
constexpr std::string_view missing_counter = "missing ";

/// Reads the files of one path, and gives the account of it.
class FileReading {
 public:
  FileReading(Planner& planner, const InputPath& path, const MatrixType& type, const ReadOptions& options)
      : planner_(planner),
        options_(options),
        files_(path.input().find(planner, options.text.encoding)),
        assembly_{type, options.binary && options.repeats != Repeats::error ? Repeats::first : options.repeats,
                  options.undirected},
        account_{files_.size() == 1 ? files_[0].name : path.input().path(), files_.size()} {
    for (const InputFile& file : files_) {
      if (file.kind == files_[0].kind) continue;
      throw Error(fmt::format("{} and {} are of different formats\n  name the files of one table, as with a glob",
                              files_[0].name, file.name));
    }
  }

  TilePipe lower(Where where) {
    const StepPtr source =
        source_step("read " + account_.file + ", build tiles", where, 1, 0, assembly_.type.decode, {});
    !files_.empty() && files_[0].kind == FileKind::hdf5 ? from_hdf5(*source) : from_text(*source);
    for (const InputFile& file : files_) source->source_bytes += file.usual_bytes();
    TilePipe matrix = assemble(source);
    if (text_ && !planner_.is_dry()) check_entry_counts();
    if (options_.on_read) report(matrix = matrix.stored());
    return matrix;
  }

 private:
  static void emit(Task& task, const Assembly& assembly, Tile tile) {
    for (const Axis axis : {row_axis, col_axis}) {
      for (const std::string& key : keys_that_look_missing(*tile.keys(axis), *assembly.type.keys[axis]))
        task.count(std::string(missing_counter) + key, 1);
    }
    assembly.emit(task, std::move(tile));
  }

  TilePipe assemble(const StepPtr& source) {
    const Meter meter(Progress::bytes, text_size(files_));
    return assembly_.lower(planner_, source, &counted_);
  }

  void from_hdf5(Step& source) {
    if (!options_.text.fields.empty() || options_.text.wide)
      throw UsageError(account_.file + ": --fields, --wide and --nodes read delimited text, and this is an HDF5 file");
    if (options_.on_read) account_.format = planner_.once([&] { return describe_hdf5(files_[0], options_.dataset); });
    source.partitions = files_.size();
    source.run = [files = files_, assembly = assembly_, options = options_,
                  budget = planner_.resources().budget](Task& task) {
      const InputFile& file = files[task.partition()];
      const auto merged = read_hdf5(file, assembly.type, options, budget, task.memory_share(),
                                    [&](Tile tile) { emit(task, assembly, std::move(tile)); });
      if (merged > 0 && options.repeats == Repeats::plus) {
        throw Error(
            file.name +
            ": several rows or columns have one name\n  make the names unique, or merge them with --repeats sum");
      }
      task.count("merged keys", merged);
    };
  }

  void from_text(Step& source) {
    const Resources& resources = planner_.resources();
    const ReadLimits limits{
        resources.budget, std::clamp(resources.share(), PieceReader::usual_piece, most_text_per_tile),
        std::max<std::size_t>(least_bands(resources),
                              std::min(resources.workers, resources.least_tasks(text_size(files_))))};
    text_ = std::make_shared<const TextMatrix>(
        planner_.once([&] { return inspect_texts(files_, assembly_.type, options_, limits); }), assembly_.type,
        options_, limits);
    assembly_.locate = [text = text_](const RepeatedCell& cell) { text->refuse(cell); };
    source.partitions = text_->tasks();
    source.run = [text = text_, assembly = assembly_](Task& task) {
      const auto count = [&](std::size_t file, const TextAccount& lines) {
        for (const auto& [name, member] : line_counts) task.count(name, lines.*member);
        if (text->files()[file].market) task.count(fmt::format("records of {}", file), lines.records);
      };
      text->read(task.partition(), [&](Tile tile) { emit(task, assembly, std::move(tile)); }, count);
    };
  }

  void check_entry_counts() {
    for (std::size_t i = 0; i < files_.size(); ++i) {
      const std::optional<MarketHead>& market = text_->files()[i].market;
      const std::uint64_t found = market ? counted_[fmt::format("records of {}", i)] : 0;
      if (!market || found == market->entries) continue;
      throw line_error(
          files_[i].name, text_->files()[i].head.account.lines,
          fmt::format("the sizes promise {} entries, and the file has {}\n  {}", market->entries, found,
                      found < market->entries ? "it is cut short: copy or download it again" : "mend this line"));
    }
  }

  void add_lines() {
    const TextFile& first = text_->files()[0];
    if (first.market) {
      account_.format = "Matrix Market, " + first.market->banner.text();
      return;
    }
    TextAccount lines = first.head.account;
    for (const TextFile& text : text_->files()) {
      account_.headers += text.head.account.header ? 1 : 0;
      if (&text == &first) continue;
      add_counts(lines, text.head.account);
      lines.titles.append_range(text.head.account.titles);
      if (!lines.header) lines.header = text.head.account.header;
    }
    for (const auto& [name, member] : line_counts) lines.*member += counted_[name];
    account_.text = std::move(lines);
  }

  void report(const TilePipe& matrix) {
    counted_.merge(planner_.measure(matrix.step()).counters);
    if (planner_.is_dry()) return;
    if (text_ && !files_.empty()) add_lines();
    for (const auto& [name, count] : counted_) {
      if (name.starts_with(missing_counter)) account_.missing_keys.push_back(name.substr(missing_counter.size()));
    }
    account_.merged_keys = counted_["merged keys"];
    account_.repeats = counted_["listed"] - counted_["cells"];
    account_.zeros = counted_["zeros"];
    account_.entries = counted_["entries"];
    account_.rows = count_keys(planner_, matrix, row_axis);
    account_.cols = count_keys(planner_, matrix, col_axis);
    planner_.once([&] { options_.on_read(account_); });
  }

  Planner& planner_;
  const ReadOptions& options_;
  std::vector<InputFile> files_;
  Assembly assembly_;
  ReadAccount account_;
  std::shared_ptr<const TextMatrix> text_;
  Counters counted_;
};

}  // namespace

Formula from_file(InputPath path, const MatrixType& type, ReadOptions options, Where where) {
  if (options.undirected && type.keys[row_axis] != type.keys[col_axis])
    throw UsageError("an undirected graph needs row and column keys of one type");
  return make_formula({}, type, where,
                      [=, options = std::move(options), path = std::move(path)](Planner& planner, auto) {
                        return FileReading(planner, path, type, options).lower(where);
                      });
}

}  // namespace trivet::detail

trivet::Execution<std::optional<trivet::StoredType>> trivet::stored_type(InputPath path) {
  return Execution<std::optional<StoredType>>(
      [path = std::move(path)](detail::Planner& planner) -> std::optional<StoredType> {
        const std::vector<detail::InputFile> files = path.input().find(planner);
        if (files.empty() || files[0].kind != detail::FileKind::hdf5) return std::nullopt;
        return planner.once([&] { return detail::native_type(files[0]); });
      });
}
