#include "base/process.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace trivet::detail {

Process::Process(Setup setup) {
  const std::size_t own = setup.variables.size();
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view name(*inherited, std::string_view(*inherited).find('=') + 1);
    if (std::none_of(setup.variables.data(), setup.variables.data() + own,
                     [&](const std::string& set) { return set.starts_with(name); }))
      setup.variables.emplace_back(*inherited);
  }
  const std::string program = setup.program.empty() ? setup.words[0] : setup.program;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [there, here] : setup.descriptors) posix_spawn_file_actions_adddup2(&actions, here, there);
  const int failure = posix_spawnp(&id_, program.c_str(), &actions, nullptr, pointers_to(setup.words).data(),
                                   pointers_to(setup.variables).data());
  posix_spawn_file_actions_destroy(&actions);
  errno = failure;
  if (failure != 0) throw_system_error(program, "start");
}

Process::~Process() {
  if (id_ == 0) return;
  ::kill(id_, SIGKILL);
  wait();
}

bool Process::wait() {
  int status = 1;
  if (id_ != 0) TEMP_FAILURE_RETRY(::waitpid(id_, &status, 0));
  id_ = 0;
  return status == 0;
}

std::array<File, 2> socket_pair(const std::string& first_name, const std::string& second_name) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_system_error(first_name, "connect");
  return {File(ends[0], first_name), File(ends[1], second_name)};
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

std::string as_shell_words(const std::vector<std::string>& words) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.=/,:%";
  std::string line;
  for (const std::string& word : words) {
    const char* const quote = word.empty() || word.find_first_not_of(plain) != std::string::npos ? "'" : "";
    line.append(line.empty() ? "" : " ").append(quote);
    for (const char c : word) line += c == '\'' ? "'\\''" : std::string(1, c);
    line += quote;
  }
  return line;
}

}  // namespace trivet::detail
