// Records from delimited text, by the reader that matrices use.

#include <fmt/format.h>

#include <filesystem>
#include <numeric>

#include "io/delimited.hpp"
#include "io/output_folder.hpp"
#include "io/record_ends.hpp"
#include "io/text_output.hpp"
#include "pipe/sources.hpp"
#include "trivet/base/parallel.hpp"

namespace trivet::detail {
namespace {

struct RecordFile {
  Head head;
  std::vector<std::string> from_path;
  std::vector<Split> splits;
  bool guessed_header = false;
};

std::vector<std::string> folder_fields(const InputFile& file, std::size_t count) {
  std::vector<std::string> fields(count);
  std::filesystem::path folder = std::filesystem::path(file.path).lexically_normal();
  for (std::size_t i = count; i-- > 0;) {
    const std::string name = (folder = folder.parent_path()).filename();
    fields[i] = unescape_name(std::string_view(name).substr(name.find('=') + 1));
  }
  return fields;
}

RecordFile inspect(const InputFile& file, const RecordType& type, TextOptions options, const TextFiles& all) {
  const std::size_t wanted = type.fields - type.from_path;
  if (wanted == 1 && options.fields.empty()) options.separator = options.separator.value_or(separator_for(file.name));
  if (!type.number &&
      std::ranges::all_of(options.fields, [](auto& field) { return plain_integer<int>(field).has_value(); }))
    options.header = options.header.value_or(false);  // nothing would tell one from a record
  Head head = read_head(file, options, {wanted, false, 0, type.number, true});
  Dialect& dialect = head.dialect;
  if (head.account.fields_ignored > 0 && options.fields.empty()) {
    throw Error(fmt::format(
        "{}: its lines have {} fields, and the record has {}\n  pick some with TextOptions::fields; the first has:{}",
        file.name, dialect.width, wanted, head.account.first_fields));
  }
  dialect.demands = Demands::may_be_empty;
  dialect.integer_rows = type.number == 0U && dialect.fields[0] == 0;
  std::vector<Split> splits = cut_between_records(file, head, all.split_bytes, all.least_splits);
  const bool guessed = head.account.header && !options.header && options.fields.empty();
  return {std::move(head), folder_fields(file, type.from_path), std::move(splits), guessed};
}

void count_passed_over(const char* kind, std::size_t lines) {
  if (lines > 0) Counter("Trivet", kind).add(static_cast<std::int64_t>(lines));
}

void count_head(const RecordFile& found) {
  count_passed_over("comment lines", found.head.account.comments);
  count_passed_over("title lines", found.head.account.titles.size());
  count_passed_over("lines taken for a header", found.guessed_header ? 1 : 0);
}

class RecordReader final : public RecordSink {
 public:
  RecordReader(Task& task, const InputFile& file, const RecordFile& found, const Split& split, const RecordType& type,
               bool traps)
      : task_(task),
        file_(file),
        dialect_(found.head.dialect),
        type_(type),
        traps_(traps),
        reader_(file, found.head, split, true, cached_piece_bytes),
        constants_(found.from_path.size()) {
    for (const std::string& field : found.from_path) from_path_.push_back(field);
    for (std::size_t i = 0; i < constants_.size(); ++i)
      constants_[i].fill(from_path_[i].empty() ? std::string_view() : from_path_[i]);
  }

  void run() {
    reader_.read(*this);
    count_passed_over("comment lines", reader_.account().comments);
    count_passed_over("totals dropped", reader_.account().totals);
  }

  void begin_piece(std::size_t slot, std::size_t most_records) override {
    Slot& own = slots_[slot];
    own.records = (own.records ? own.records : type_.fresh())->fresh(most_records);
  }

  void add(std::size_t slot, const RecordBatch& batch) override {
    Records& records = *slots_[slot].records;
    if (!traps_) {
      if (parse(batch, 0, batch.size, records)) add_one_by_one(slot, batch);  // to refuse the first that is bad
    } else if (const auto some = type_.fresh(); parse(batch, 0, batch.size, *some)) {
      add_one_by_one(slot, batch);
    } else {
      records.append(*some);
    }
  }

  void refuse(std::size_t slot, const BadRecord& bad, std::string_view text) override {
    if (!traps_) throw BadRecord(bad);
    while (text.ends_with('\n') || text.ends_with('\r')) text.remove_suffix(1);
    slots_[slot].refused.emplace_back(bad, text);
  }

  void end_piece(std::size_t slot) override {
    Slot& own = slots_[slot];
    if (!traps_) {
      if (own.records->size() > 0) task_.emit(own.records);
      return;
    }
    Column<Failure<std::string>> failures;
    for (auto& [bad, text] : std::exchange(own.refused, {})) {
      const std::string_view cause = std::string_view(bad.message).substr(0, bad.message.find('\n'));
      failures.push(
          Failure<std::string>{std::move(text), line_error(file_.name, reader_.number_of(bad.line), cause).what()});
    }
    task_.emit(std::make_shared<Sifted>(own.records, Batch<Failure<std::string>>::with(std::move(failures))));
  }

 private:
  struct Slot {
    std::shared_ptr<Records> records;
    std::vector<std::pair<BadRecord, std::string>> refused;
  };

  void add_one_by_one(std::size_t slot, const RecordBatch& batch) {
    for (std::size_t i = 0; i < batch.size; ++i) {
      const auto one = type_.fresh();
      if (const std::optional<BadField> bad = parse(batch, i, 1, *one)) {
        Buffer<char> text;
        LineWriter line(text, dialect_.separator);
        for (std::size_t field = 0; field < dialect_.fields.size(); ++field) {
          const std::string_view cell = batch.fields[field][i];
          line.put(cell.data() == nullptr ? std::nullopt : std::optional(cell));
        }
        refuse(slot, {batch.lines[i], describe(*bad, batch, i)}, {text.data(), text.size() - 1});
      } else if (traps_) {
        slots_[slot].records->append(*one);
      }
    }
  }

  std::optional<BadField> parse(const RecordBatch& batch, std::size_t first, std::size_t count, Records& to) const {
    std::vector<const std::string_view*> fields;
    fields.reserve(type_.fields);
    for (const auto& constant : constants_) fields.push_back(constant.data());
    for (std::size_t i = 0; i < dialect_.fields.size(); ++i) fields.push_back(batch.fields[i].data() + first);
    try {
      type_.parse({fields, count, dialect_.decimal}, to);
      return std::nullopt;
    } catch (const BadField& bad) {
      return bad;
    }
  }

  [[nodiscard]] std::string describe(const BadField& bad, const RecordBatch& batch, std::size_t record) const {
    if (bad.field < constants_.size())
      throw Error(fmt::format("{}: the folder {} is not {}\n  check the key's type", file_.name,
                              in_quotes(from_path_[bad.field]), bad.wanted));
    const std::size_t field = bad.field - constants_.size();
    return describe_field(dialect_.fields[field], batch.fields[field][record], bad.wanted) +
           "\n  mend the line, make the member an optional or a string, or set such lines aside with try_read_records";
  }

  Task& task_;
  const InputFile& file_;
  const Dialect& dialect_;
  const RecordType& type_;
  bool traps_;
  DelimitedReader reader_;
  Texts from_path_;
  std::vector<std::array<std::string_view, RecordBatch::capacity>> constants_;
  std::vector<Slot> slots_{pipeline_slots()};
};

class FieldFinder final : public RecordSink {
 public:
  FieldFinder(std::span<const std::size_t> fields, std::string_view text, const std::string& message)
      : fields_(fields), text_(text), message_(message) {}

  void add(std::size_t /*slot*/, const RecordBatch& batch) override {
    const auto is_same = [](char saved, char read) { return saved == read || (saved == ',' && read == '.'); };
    for (std::size_t i = 0; i < batch.size; ++i) {
      for (const std::size_t field : fields_) {
        if (std::ranges::equal(batch.fields[field][i], text_, is_same)) throw BadRecord{batch.lines[i], message_};
      }
    }
  }

 private:
  std::span<const std::size_t> fields_;
  std::string_view text_;
  const std::string& message_;
};

void refuse_field(const InputFile& file, const Head& head, std::optional<std::size_t> field, std::string_view text,
                  const std::string& message) {
  std::vector<std::size_t> fields(field ? 1 : head.dialect.fields.size());
  std::ranges::iota(fields, field.value_or(0));
  FieldFinder finder(fields, text, message);
  DelimitedReader(file, head, {head.data_start, head.data_start}).read(finder);
}

}  // namespace

NodePtr records_node(InputPath path, RecordType type, TextOptions options, std::optional<Decode> traps, Where where) {
  return records_node(std::move(path), type, std::move(options), traps, where, [](const RefuseField&) {});
}

NodePtr records_node(InputPath path, RecordType type, TextOptions options, std::optional<Decode> traps, Where where,
                     std::function<void(RefuseField)> opened) {
  const std::size_t wanted = type.fields - type.from_path;
  if (options.wide || wanted == 0)
    throw UsageError("records are read from lines with a field for each member\n  read a wide table as a matrix");
  if (!options.fields.empty() && options.fields.size() != wanted)
    throw UsageError(
        fmt::format("the record has {} fields, and TextOptions::fields names {}", wanted, options.fields.size()));
  return make_node(
      {}, where,
      [=, path = std::move(path), options = std::move(options), opened = std::move(opened)](Planner& planner,
                                                                                            const auto&) {
        if (StepPtr stand_in = traps ? nullptr : mocked(planner, path.input().path(), type.decode)) return stand_in;
        const auto text = std::make_shared<const TextFiles>(planner, path, options.encoding);
        const auto found = std::make_shared<const std::vector<RecordFile>>(planner.once([&] {
          std::vector<RecordFile> all(text->files.size());
          parallel_for(all.size(), [&](std::size_t i) { all[i] = inspect(text->files[i], type, options, *text); });
          return all;
        }));
        opened([text, found](auto... sought) {
          for (std::size_t i = 0; i < found->size(); ++i) refuse_field(text->files[i], (*found)[i].head, sought...);
        });
        std::vector<std::pair<std::size_t, Split>> splits;
        for (std::size_t i = 0; i < found->size(); ++i) {
          for (const Split& split : (*found)[i].splits) splits.emplace_back(i, split);
        }
        return text->source("read records of ", where, splits.size(), traps.value_or(type.decode), [=](Task& task) {
          const auto& [file, split] = splits[task.partition()];
          if (task.partition() == 0 || splits[task.partition() - 1].first != file) count_head((*found)[file]);
          RecordReader(task, text->files[file], (*found)[file], split, type, traps.has_value()).run();
        });
      });
}

}  // namespace trivet::detail
