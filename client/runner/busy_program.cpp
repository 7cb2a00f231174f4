#include "client/runner/busy_program.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>
#include <ctime>
#include <thread>

namespace stoker::client {

void await_last_writer(const Path& file) {
  constexpr std::time_t kSecondsFresh = 10;
  constexpr int kMostLooks = 200;
  struct stat status {};
  if (::lstat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || (status.st_mode & S_IXUSR) == 0 ||
      status.st_ctime + kSecondsFresh < std::time(nullptr))
    return;
  const auto open = open_file(file, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
  // A lease is refused while there is a writer. The usual signal for its breach would end this process.
  if (!open || ::fcntl(open->get(), F_SETSIG, SIGURG) != 0) return;
  for (int look = 0; look < kMostLooks && ::fcntl(open->get(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
       ++look)
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  ::fcntl(open->get(), F_SETLEASE, F_UNLCK);
}

}  // namespace stoker::client
