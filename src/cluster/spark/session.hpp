#pragma once

#include <optional>

#include "base/process.hpp"
#include "cluster/channel.hpp"

namespace trivet::detail {

struct SparkSetup {
  std::string master;
  std::vector<std::string> settings;  ///< as `NAME=VALUE`
  std::vector<std::string> words;     ///< this program's command line
  std::size_t budget;                 ///< of each task
  std::string temp_dir;               ///< empty for the default
};

/// Driver.java, running under `spark-submit`, with a folder that the executors can reach. Both end with this object, or
/// with this process.
class SparkSession {
 public:
  /// Throws `Error` if there is no Spark, or it does not start.
  explicit SparkSession(const SparkSetup& setup);
  SparkSession(const SparkSession&) = delete;
  SparkSession& operator=(const SparkSession&) = delete;
  ~SparkSession();

  /// How many tasks the cluster runs at once.
  [[nodiscard]] std::size_t workers() const { return workers_; }
  [[nodiscard]] const std::string& folder() const { return folder_.path; }

  // These throw `Error`, with the end of its log, if Spark has ended. `receive` also throws what a task reported.
  void send(Frame::Kind kind, std::string_view payload, std::size_t number = 0);
  void send_block(const Block& block, std::size_t partition, std::uint64_t& label);
  [[nodiscard]] Frame receive();

 private:
  struct Folder {
    explicit Folder(const SparkSetup& setup);
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder();
    std::string path;
  };
  void use_channel(FunctionRef<void(const Channel&)> use);
  [[noreturn]] void fail();

  std::string spark_home_;
  Folder folder_;
  File log_;
  std::optional<Process> process_;
  std::optional<Channel> channel_;
  std::size_t workers_ = 0;
};

/// Driver.java as the build embedded it: a jar, or where that build found no Spark, its source.
[[nodiscard]] std::string_view embedded_driver();

}  // namespace trivet::detail
