#include "client/runner/keeper/app.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace stoker::client::keeper {
namespace {

struct Launch {
  const Orders& orders;
  const View& view;
  char* const* argv;
  AppSockets sockets;
  int& start_errno;
  bool private_view = view.wanted();
  bool has_view = false;
};

bool confine(const Launch& launch) {
  launch.view.allow(launch.private_view ? ViewStep::kAllowIfPrivate : ViewStep::kAllowIfShared);
  // It is the same folder. A file cannot be renamed from there into the slot, but a socket's path has at most
  // 107 bytes.
  constexpr std::size_t kLongestForSockets = 64;
  const char* named = std::getenv("TMPDIR");
  if (launch.private_view && (named == nullptr || std::strlen(named) > kLongestForSockets))
    ::setenv("TMPDIR", "/tmp", 1);
  return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         ::syscall(SYS_landlock_restrict_self, kRulesetFd, 0) == 0;
}

int become_app(void* context) {
  Launch& launch = *static_cast<Launch*>(context);
  const Orders& orders = launch.orders;
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  put_mark(0, kListenerFd);

  // A task runs all the same where the host refuses one of these.
  const sched_param no_priority{};
  if (orders.set_niceness) ::setpriority(PRIO_PROCESS, 0, orders.niceness);
  if (orders.idle_priority) ::sched_setscheduler(0, SCHED_IDLE, &no_priority);
  if (CPU_COUNT(&orders.cpus) > 0) ::sched_setaffinity(0, sizeof orders.cpus, &orders.cpus);

  if (launch.private_view && !launch.view.enter()) return 127;
  launch.has_view = true;
  if (!orders.confined || confine(launch)) {
    ::dup2(launch.sockets.gate, kAppGateFd);
    ::closefrom(::dup2(launch.sockets.line, kAppLineFd) < 0 ? kAppLineFd : kAppLineFd + 1);
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::execvp(launch.argv[0], launch.argv);  // Unlike execv, it hands a script without "#!" to the shell.
  }
  launch.start_errno = errno;
  return 127;
}

/// The kernel signals the owner of one end of a pipe when the other closes, as both do when the keeper dies.
/// This needs no client to be alive.
void tie_group_to_keeper(pid_t app) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return;
  for (const int end : ends) {
    if (::fcntl(end, F_SETOWN, -app) == 0 && ::fcntl(end, F_SETSIG, SIGKILL) == 0)
      ::fcntl(end, F_SETFL, O_ASYNC);
  }
}

/// Returns whether `visit` was true for any.
template <class Visit>
bool each_child(Visit visit) {
  FILE* list = std::fopen("/proc/thread-self/children", "re");
  if (list == nullptr) return false;
  bool any = false;
  for (int child = 0; std::fscanf(list, "%d", &child) == 1;) any |= visit(child);
  std::fclose(list);
  return any;
}

}  // namespace

pid_t start_app(const Orders& orders, View& view, char* const* argv, AppSockets sockets, Record& record) {
  // Orphans of the app then become our children, and not init's.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  // execvp() may copy argv to the stack. Only the pages that are touched cost anything.
  alignas(16) static std::array<char, 2 << 20> stack;
  Launch launch{orders, view, argv, sockets, record.start_errno};
  const auto spawn = [&launch] {
    return ::clone(become_app, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | SIGCHLD, &launch);
  };
  pid_t app = spawn();
  // Hosts refuse a namespace in many ways and at any step, so only trying tells.
  if (app > 0 && launch.private_view && !launch.has_view) {
    ::waitpid(app, nullptr, 0);
    launch.private_view = false;
    record.shared_view = true;
    view.fall_back();
    app = spawn();
  }
  if (app < 0) record.start_errno = errno;
  if (app > 0) tie_group_to_keeper(app);
  return app;
}

void put_mark(pid_t process, int listener) {
  sockaddr_un address{};
  socklen_t size = sizeof address;
  rlimit64 limit{};
  if (::getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size) != 0 ||
      ::prlimit64(process, RLIMIT_LOCKS, nullptr, &limit) != 0)
    return;
  limit.rlim_cur = mark_of(std::strtoull(address.sun_path + 1 + std::strlen(kNamePrefix), nullptr, 16));
  ::prlimit64(process, RLIMIT_LOCKS, &limit, nullptr);
}

bool has_children_besides(pid_t app) {
  return each_child([app](pid_t child) { return child != app; });
}

bool reap_orphans(pid_t app) {
  return each_child([app](pid_t child) { return child != app && ::waitpid(child, nullptr, WNOHANG) > 0; });
}

void end_descendants(pid_t app) {
  // Until the app is reaped, its id cannot name anyone else's group.
  ::kill(-app, SIGKILL);
  ::waitpid(app, nullptr, 0);
  for (pid_t reaped = 0; (reaped = ::waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (reaped > 0) continue;
    if (!each_child([](pid_t child) { return ::kill(child, SIGKILL) == 0; })) return;
    ::waitpid(-1, nullptr, 0);
  }
}

}  // namespace stoker::client::keeper
