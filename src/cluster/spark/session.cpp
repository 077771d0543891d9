#include "cluster/spark/session.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <unistd.h>

#include <climits>
#include <filesystem>
#include <ranges>

#include "base/machine.hpp"
#include "cluster/protocol.hpp"

namespace trivet::detail {
namespace {

namespace fs = std::filesystem;

constexpr const char* how_to_get_spark =
    "get Spark 4 and Java 17, as with `pip install pyspark`, and set SPARK_HOME or put spark-submit on the PATH";

std::string output_of(std::vector<std::string> words) {
  auto [ours, theirs] = socket_pair(words[0], "the driver");
  Process process({std::move(words), {}, {}, {{STDOUT_FILENO, theirs.descriptor()}}});
  theirs = File();
  std::string text(PATH_MAX, '\0');
  text.resize(ours.read(text.data(), text.size()));
  return process.wait() ? text : "";
}

/// Spark's own script knows where pip and conda put it.
std::string find_spark_home() {
  std::string home = environment("SPARK_HOME");
  const std::string path = environment("PATH");
  for (const auto folder : std::views::split(path, ':')) {
    const fs::path submit = fs::path(folder.begin(), folder.end()) / "spark-submit";
    if (!home.empty() || ::access(submit.c_str(), X_OK) != 0) continue;
    home = output_of(
        {"bash", "-c", R"(source "${0%/*}/find-spark-home" && printf %s "$SPARK_HOME")", fs::canonical(submit)});
  }
  if (home.empty()) throw Error(fmt::format("--spark needs Apache Spark, and none was found\n  {}", how_to_get_spark));
  if (!fs::exists(home + "/bin/spark-submit"))
    throw Error(fmt::format("{}: SPARK_HOME has no bin/spark-submit\n  {}", home, how_to_get_spark));
  return home;
}

bool is_on_this_machine(const SparkSetup& setup) { return setup.master.starts_with("local"); }

void write_file(const fs::path& path, std::string_view content) {
  File(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), path, "create").write(content);
}

/// The C library and its loader belong to each machine.
std::vector<fs::path> loaded_libraries() {
  std::vector<fs::path> paths;
  ::dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* all) {
        static_cast<std::vector<fs::path>*>(all)->emplace_back(info->dlpi_name);
        return 0;
      },
      &paths);
  std::erase_if(paths, [](const fs::path& path) {
    constexpr std::array own = {"ld-",      "libc.so",       "libm.so",      "libmvec.so", "libdl.so",
                                "librt.so", "libpthread.so", "libresolv.so", "libutil.so"};
    return !path.is_absolute() ||
           std::ranges::any_of(own, [&](const char* start) { return path.filename().native().starts_with(start); });
  });
  return paths;
}

/// The driver ships all that is in `folder`, and runs the script for each task. Java can hand a child only the standard
/// descriptors, so the script moves them to where nothing that the job prints can get in.
void gather_program(const fs::path& folder, const std::vector<std::string>& words) {
  fs::create_directory(folder);
  fs::copy_file("/proc/self/exe", folder / "trivet-program");
  for (const fs::path& library : loaded_libraries())
    fs::copy_file(library, folder / library.filename(), fs::copy_options::skip_existing);
  write_file(folder / "trivet-task", fmt::format(R"(here=$(cd "${{0%/*}}" && pwd)
export LD_LIBRARY_PATH="$here"
cd {} 2>/dev/null
exec "$here/trivet-program" {} {}<&0 {}>&1 </dev/null >/dev/null
)",
                                                 as_shell_words({fs::current_path()}),
                                                 as_shell_words({words.begin() + 1, words.end()}), task_in, task_out));
}

std::string prepare_jar(const std::string& folder, const std::string& spark_home) {
  const std::string jar = folder + "/trivet-driver.jar";
  const bool is_built = embedded_driver().starts_with("PK");
  write_file(is_built ? jar : folder + "/Driver.java", embedded_driver());
  if (is_built) return jar;
  const std::string tools = environment("JAVA_HOME").empty() ? "" : environment("JAVA_HOME") + "/bin/";
  try {
    if (Process({{tools + "javac", "-proc:none", "-nowarn", "-cp", spark_home + "/jars/*", "-d", folder + "/classes",
                  folder + "/Driver.java"}})
            .wait() &&
        Process({{tools + "jar", "cf", jar, "-C", folder + "/classes", "."}}).wait())
      return jar;
  } catch (const Error& error) {
    throw Error(fmt::format("{}\n  this Trivet was built without Spark, so it needs a JDK to compile its driver",
                            error.what()));
  }
  throw Error(fmt::format("{}: Trivet's driver does not compile with this Spark\n  {}", spark_home, how_to_get_spark));
}

}  // namespace

SparkSession::Folder::Folder(const SparkSetup& setup) {
  const fs::path parent = !setup.temp_dir.empty()     ? fs::path(setup.temp_dir)
                          : is_on_this_machine(setup) ? fs::temp_directory_path()
                                                      : ".";
  path = fs::absolute(parent / ".trivet-spark-XXXXXX").lexically_normal();
  if (::mkdtemp(path.data()) == nullptr)
    throw_system_error(fmt::format("a folder in {} (--temp-dir picks the place)", parent.native()), "create");
}

SparkSession::Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

SparkSession::SparkSession(const SparkSetup& setup)
    : spark_home_(find_spark_home()), folder_(setup), log_(File::temporary(folder())) {
  for (const std::string& setting : setup.settings) {
    if (!setting.starts_with("spark.") || !setting.contains('='))
      throw UsageError(setting + ": this is no setting of Spark's\n  write it like spark.executor.cores=4");
  }
  gather_program(folder() + "/shipped", setup.words);
  Process::Setup start = {{spark_home_ + "/bin/spark-submit", "--master", setup.master, "--deploy-mode", "client",
                           "--class", "trivet.Driver", "--name", fs::path(setup.words[0]).filename()}};
  std::vector<std::string> settings = setup.settings;
  if (is_on_this_machine(setup)) {  // then nothing needs to listen beyond it
    settings.insert(settings.begin(),
                    {"spark.driver.host=127.0.0.1", "spark.driver.bindAddress=127.0.0.1", "spark.ui.enabled=false"});
    start.variables = {"SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=127.0.0.1"};
  }
  start.variables.push_back("SPARK_HOME=" + spark_home_);
  start.variables.push_back("SPARK_SUBMIT_OPTS=-XX:TieredStopAtLevel=1 -XX:MaxNewSize=128m " +
                            environment("SPARK_SUBMIT_OPTS"));  // as for executors
  for (const std::string& setting : settings) start.words.insert(start.words.end(), {"--conf", setting});
  start.words.insert(start.words.end(),
                     {prepare_jar(folder(), spark_home_), folder(), std::to_string(setup.budget >> 20)});

  auto [ours, theirs] = socket_pair("Spark", "the driver");
  start.descriptors = {
      {STDIN_FILENO, theirs.descriptor()}, {STDOUT_FILENO, log_.descriptor()}, {STDERR_FILENO, log_.descriptor()}};
  process_.emplace(std::move(start));
  theirs = File();
  channel_.emplace(std::move(ours));
  workers_ = receive().partition;
}

SparkSession::~SparkSession() {
  channel_.reset();  // which tells it to stop
  if (process_) process_->wait();
}

void SparkSession::use_channel(FunctionRef<void(const Channel&)> use) {
  try {
    use(channel_.value());
  } catch (const Error&) {
    fail();
  }
}

void SparkSession::send(Frame::Kind kind, std::string_view payload, std::size_t number) {
  use_channel([&](const Channel& channel) { channel.send(kind, payload, 0, number); });
}

void SparkSession::send_block(const Block& block, std::size_t partition, std::uint64_t& label) {
  const Buffer<char> bytes = encoding_of(block);
  use_channel([&](const Channel& channel) { channel.send_block({bytes.data(), bytes.size()}, 0, partition, label); });
}

Frame SparkSession::receive() {
  Frame frame;
  use_channel([&](const Channel& channel) { frame = channel.receive(); });
  if (frame.kind != Frame::Kind::error) return frame;
  if (frame.input == 0) Decoder(frame.bytes()).get<Fault>().raise();
  throw Error(std::string(frame.bytes()));  // Spark's own
}

void SparkSession::fail() {
  constexpr std::size_t most_read = std::size_t{1} << 16;
  constexpr std::ptrdiff_t lines_shown = 6;
  const auto size = static_cast<std::size_t>(::lseek(log_.descriptor(), 0, SEEK_END));
  std::string text(std::min(size, most_read), '\0');
  text.resize(log_.read_at(size - text.size(), text.data(), text.size()));
  std::vector<std::string> lines;
  for (const auto range : std::views::split(text, '\n')) {
    const std::string line(range.begin(), range.end());
    if (!line.empty() && line[0] != '\t' && !line.contains(" INFO ")) lines.push_back(line);
  }
  throw Error(fmt::format("Spark has ended; its last words were:\n  {}",
                          fmt::join(lines.end() - std::min(lines_shown, std::ssize(lines)), lines.end(), "\n  ")));
}

}  // namespace trivet::detail
