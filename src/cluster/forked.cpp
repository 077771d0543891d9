#include "cluster/forked.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "base/memory.hpp"
#include "base/process.hpp"

namespace trivet::detail {
namespace {

constexpr int own_descriptor = 3;

void confine(int socket, rlim_t address_space) {
  ::dup2(socket, own_descriptor);
  ::closefrom(own_descriptor + 1);
  const int nothing = ::open("/dev/null", O_RDWR);
  for (int standard = 0; standard < own_descriptor; ++standard) ::dup2(nothing, standard);
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF, SIGINT, SIGTERM})
    std::signal(number, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  const rlimit no_core = {0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  if (rlimit limit{}; ::getrlimit(RLIMIT_AS, &limit) == 0 && address_space < limit.rlim_cur) {
    limit.rlim_cur = address_space;
    ::setrlimit(RLIMIT_AS, &limit);
  }
}

}  // namespace

Forked::Forked(std::size_t most_bytes, FunctionRef<void(const Channel&)> serve) {
  auto [own, other] = socket_pair("a helper process", "a helper process");
  constexpr int room = 1 << 22;  // so that the copy can work ahead
  ::setsockopt(other.descriptor(), SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;

  id_ = ::fork();
  if (id_ < 0) throw_system_error("a helper process", "start");
  if (id_ == 0) {
    confine(other.descriptor(),
            pages == 0 ? RLIM_INFINITY : pages * static_cast<std::size_t>(::getpagesize()) + most_bytes);
    const Memory::Scope no_pool(nullptr);
    try {
      serve(Channel(File(own_descriptor, "the main process")));
    } catch (...) {
      ::_exit(1);
    }
    ::_exit(0);
  }
  channel_.emplace(std::move(own));
}

Forked::~Forked() {
  if (::waitpid(id_, nullptr, WNOHANG) != 0) return;  // it has ended, and its id may be another's by now
  ::kill(id_, SIGKILL);
  while (::waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Forked::allow_seconds(std::uint64_t seconds) {
  const itimerval limit = {{}, {static_cast<time_t>(seconds), 0}};
  ::setitimer(ITIMER_PROF, &limit, nullptr);
}

}  // namespace trivet::detail
