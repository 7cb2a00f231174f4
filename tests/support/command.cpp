#include "tests/support/command.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

namespace stoker::test {

Command::Command(const std::vector<std::string>& arguments, const Environment& environment,
                 const Path& folder) {
  const auto in = open_file("/dev/null", O_RDONLY);
  const auto out = open_file(streams_ / "out", O_WRONLY | O_CREAT);
  const auto err = open_file(streams_ / "err", O_WRONLY | O_CREAT);
  std::vector<char*> argv(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) argv[i] = const_cast<char*>(arguments[i].c_str());
  pid_ = ::fork();
  if (pid_ < 0) std::abort();
  if (pid_ > 0) return;
  ::dup2(in->get(), STDIN_FILENO);
  ::dup2(out->get(), STDOUT_FILENO);
  ::dup2(err->get(), STDERR_FILENO);
  ::setenv("STOKER_TUNE", "0", 1);
  ::unsetenv("STOKER_MPS");
  ::setenv("XDG_STATE_HOME", streams_.path().c_str(), 1);
  ::setenv("STOKER_CLAIMS_DIR", (streams_ / "claims").c_str(), 1);
  for (const auto& [name, value] : environment) ::setenv(name.c_str(), value.c_str(), 1);
  if (::chdir(folder.c_str()) == 0) ::execvp(argv[0], argv.data());
  std::perror(argv[0]);
  ::_exit(127);
}

Command::~Command() {
  if (pid_ == 0) return;
  signal(SIGKILL);
  wait();
}

void Command::signal(int number) const {
  if (pid_ > 0) ::kill(pid_, number);
}

bool Command::has_ended() const {
  siginfo_t exit{};
  return ::waitid(P_PID, pid_, &exit, WEXITED | WNOHANG | WNOWAIT) != 0 || exit.si_pid != 0;
}

Finished Command::wait() {
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(pid_, &status, 0));
  pid_ = 0;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), streams_.read("out"),
          streams_.read("err")};
}

bool eventually(const std::function<bool()>& condition) {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::minutes{1};
  while (!condition()) {
    if (std::chrono::steady_clock::now() > limit) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
  return true;
}

}  // namespace stoker::test
