#include "client/runner/keeper/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <string_view>
#include <utility>

#include "client/runner/keeper/app.h"

namespace stoker::client::keeper {
namespace {

// Without a client, the gate closes first, which lets a libstoker app checkpoint. Then come these.
constexpr double kSecondsBeforeTerm = 3;
constexpr double kSecondsBeforeKill = 15;

double monotonic_seconds() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

auto this_boot() {
  static decltype(Record::boot_id) id{};
  [[maybe_unused]] static const ssize_t size = ::read(::open(kBootIdFile, O_RDONLY), id.data(), id.size());
  return id;
}

bool has_hardly_any_room(int file) {
  struct statvfs disk {};
  return ::fstatvfs(file, &disk) == 0 && disk.f_blocks > 0 &&
         (disk.f_bavail * disk.f_frsize < (1U << 20) || (disk.f_files > 0 && disk.f_favail < 64));
}

void close_once(int& fd) {
  if (fd >= 0) ::close(std::exchange(fd, -1));
}

/// The socket's name is abstract, so no file mode keeps other users out.
int accept_client(int listener) {
  const int client = ::accept(listener, nullptr, nullptr);
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == ::geteuid())
    return client;
  ::close(client);
  return -1;
}

/// Returns the other end.
int open_pair(int& own) {
  std::array<int, 2> ends{-1, -1};
  ::socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data());
  own = ends[0];
  return ends[1];
}

}  // namespace

bool Keeper::start() {
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  signals_ = ::signalfd(-1, &all, 0);

  AppSockets sockets;
  const std::span<char> words = take_orders(sockets.gate);
  if (words.empty()) return false;
  static std::array<char*, kMaxOrdersBytes> argv;
  auto* next = argv.data();
  for (std::size_t at = 0; at < words.size(); at += std::strlen(&words[at]) + 1) *next++ = &words[at];

  // Landlock binds a process to its first slot for good.
  if (!orders_.confined) sockets.line = open_pair(line_);
  app_ = start_app(orders_, view_, argv.data(), sockets, record_);
  close_once(sockets.gate);
  close_once(sockets.line);
  greet();
  return true;
}

std::span<char> Keeper::take_orders(int& app_gate) {
  static std::array<char, kMaxOrdersBytes + 1> packet;
  client_ = accept_client(listener_);
  const ssize_t size = ::recv(client_, packet.data(), kMaxOrdersBytes, 0);
  if (size <= ssize_t{sizeof orders_} || (app_gate = open_pair(gate_)) < 0) return {};
  std::memcpy(&orders_, packet.data(), sizeof orders_);
  return {&packet[sizeof orders_], &packet[size]};
}

void Keeper::wait_for_app() {
  while (app_ > 0 && !app_has_exited()) {
    const int client_side = stage_ == Stage::kDismissed ? -1 : client_ >= 0 ? client_ : listener_;
    const NamelessFiles& nameless = view_.nameless_files();
    std::array<pollfd, 4> ready{
        {{signals_, POLLIN}, {line_, POLLIN}, {client_side, POLLIN}, {nameless.requests(), POLLIN}}};
    const double wait = std::max(0.0, next_step_at_ - monotonic_seconds());
    if (::poll(ready.data(), ready.size(), next_step_at_ > 0 ? static_cast<int>(wait * 1000) : -1) == 0) {
      take_step_without_client();
    } else if (ready[0].revents != 0) {
      take_signal();
    } else if (ready[1].revents != 0) {
      take_app_packet();
    } else if (ready[2].revents == 0) {
      if (ready[3].revents != 0) nameless.answer();
    } else if (client_ >= 0) {
      take_client_packet();
    } else if ((client_ = accept_client(listener_)) >= 0) {
      greet();
    }
  }
}

/// A shell does not wait for the `xz` in `tee >(xz > file)`, and to kill that would cut the file short.
bool Keeper::await_orphans() {
  const double end = monotonic_seconds() + kSecondsForOrphans;
  while (has_children_besides(app_)) {
    if (reap_orphans(app_)) continue;
    pollfd ended{signals_, POLLIN};
    const int wait = static_cast<int>((end - monotonic_seconds()) * 1000);
    if (wait <= 0 || ::poll(&ended, 1, wait) <= 0) return false;
    signalfd_siginfo signal{};
    if (::read(signals_, &signal, sizeof signal) > 0 && signal.ssi_signo == SIGTERM) return false;
  }
  return true;
}

void Keeper::wind_up() {
  if (orders_.awaits_orphans && app_ > 0 && stage_ == Stage::kWorking && record_.wait_status == 0 &&
      !record_.told_to_end)
    record_.killed_orphans = !await_orphans();
  record_.ended_at = monotonic_seconds();
  record_.disk_was_full = has_hardly_any_room(record_file_);
  if (mps_.held() && has_children_besides(app_)) mps_.prepare_for(SIGKILL, app_);
  if (app_ > 0) end_descendants(app_);
  // The app may have died a moment after it began or finished a task.
  while (take_app_packet()) {
  }
  if (stage_ == Stage::kResting || stage_ == Stage::kDismissed) return;
  take_late_requests();
  // A task that the app never took is not to blame, and has not been done.
  if (stage_ == Stage::kHanding) record_.told_to_end = true;
  write_record(0, 0);
}

/// The app may have heard of its end, through its channel or its gate, and obeyed before we read the request.
/// Its exit with 0 would then pass for success.
void Keeper::take_late_requests() {
  pollfd caller{listener_, POLLIN};
  if (client_ < 0 && ::poll(&caller, 1, 0) > 0) client_ = accept_client(listener_);
  for (Signal request; ::recv(client_, &request, sizeof request, MSG_DONTWAIT) > 0;) carry_out(request);
}

/// The arguments are those of a process that is still alive, which getrusage() does not count.
void Keeper::write_record(double cpu_seconds, std::int64_t peak_bytes) {
  rusage used{};
  ::getrusage(RUSAGE_CHILDREN, &used);
  cpu_seconds += static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                 static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
  record_.cpu_seconds = std::max(0.0, cpu_seconds - std::exchange(cpu_seconds_recorded_, cpu_seconds));
  record_.peak_bytes = std::max<std::int64_t>(peak_bytes, used.ru_maxrss * 1024);
  record_.boot_id = this_boot();
  record_.app_pid = app_;
  // If this fails, the client finds no record, and the task resumes from its checkpoint.
  [[maybe_unused]] const ssize_t written = ::pwrite(record_file_, &record_, sizeof record_, 0);
}

/// Leaves the app itself unreaped, for end_descendants().
bool Keeper::app_has_exited() {
  siginfo_t child{};
  while (::waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid != 0) {
    if (child.si_pid == app_) {
      record_.wait_status = child.si_code == CLD_EXITED ? W_EXITCODE(child.si_status, 0) : child.si_status;
      return true;
    }
    ::waitpid(child.si_pid, nullptr, 0);
  }
  return false;
}

void Keeper::greet() {
  Hello hello{::getpid(), app_, stage_ == Stage::kResting};
  if (gate_ >= 0) next_step_at_ = 0;
  send_packet(client_, bytes_of(hello), {&gate_, gate_ >= 0 ? 1U : 0U});
}

void Keeper::carry_out(Signal request) {
  // One that was gone before our signal ended of its own accord, and its status counts.
  const bool gone = record_.ended_at > 0 || app_has_exited();
  record_.told_to_end |= request.ending && (request.number == 0 || !gone);
  if (gone) return;
  if (request.number == SIGTERM || request.number == SIGKILL) mps_.prepare_for(request.number, app_);
  ::kill(-app_, request.number);
  if (request.ending && request.number != 0) ::kill(-app_, SIGCONT);
}

void Keeper::take_client_packet() {
  static std::array<char, kMaxOrdersBytes> packet;
  Descriptors files;
  const ssize_t size = receive_packet(client_, packet, files);
  if (size > 0 && files.back() >= 0 && stage_ == Stage::kResting)
    return hand_over({packet.data(), static_cast<std::size_t>(size)}, files);
  if (size > 0) {
    Signal request;
    std::memcpy(&request, packet.data(), std::min<std::size_t>(size, sizeof request));
    return carry_out(request);
  }
  if (stage_ == Stage::kResting) return dismiss();
  close_once(client_);
  first_client_gone_ = true;
  if (gate_ >= 0) next_step_at_ = monotonic_seconds() + orders_.patience_seconds;
}

/// When the host shuts down, everyone gets SIGTERM at once. That is no failure of the app.
void Keeper::take_signal() {
  signalfd_siginfo signal{};
  if (::read(signals_, &signal, sizeof signal) > 0 && signal.ssi_signo == SIGTERM) carry_out({SIGTERM, true});
}

void Keeper::take_step_without_client() {
  carry_out({next_signal_, true});
  close_once(gate_);
  next_step_at_ = monotonic_seconds() + (next_signal_ == 0 ? kSecondsBeforeTerm : kSecondsBeforeKill);
  next_signal_ = next_signal_ == 0 ? SIGTERM : SIGKILL;
}

bool Keeper::take_app_packet() {
  std::array<char, 80> text{};
  if (::recv(line_, text.data(), text.size() - 1, MSG_DONTWAIT) <= 0) {
    close_once(line_);
    return false;
  }
  std::int64_t microseconds = 0;
  std::int64_t peak_bytes = 0;
  if (stage_ == Stage::kHanding && std::string_view{text.data()} == "begun") {
    stage_ = Stage::kWorking;
  } else if (stage_ == Stage::kWorking &&
             std::sscanf(text.data(), "done %" SCNd64 " %" SCNd64, &microseconds, &peak_bytes) == 2) {
    rest(static_cast<double>(microseconds) / 1e6, peak_bytes);
  }
  return true;
}

void Keeper::rest(double cpu_seconds, std::int64_t peak_bytes) {
  const bool reaped = record_.ended_at > 0;
  record_ = {.ended_at = monotonic_seconds()};
  write_record(reaped ? 0 : cpu_seconds, peak_bytes);
  record_ = {};
  // To a client that comes from now on, this task's keeper has exited.
  for (int* fd : {&listener_, &record_file_, &gate_}) close_once(*fd);
  stage_ = Stage::kResting;
  // Another client did not start this process, and so cannot tell which tasks it suits.
  if (first_client_gone_ || reaped) return dismiss();
  greet();
}

void Keeper::hand_over(std::span<const char> variables, const Descriptors& files) {
  close_once(client_);
  listener_ = files[kListenerFd - 1];
  record_file_ = files[kRecordFd - 1];
  std::array<int, 3> for_app{files[0], files[1], -1};
  const std::span<char> words = take_orders(for_app.back());
  if (words.empty()) {
    close_once(listener_);
    return dismiss();
  }
  stage_ = Stage::kHanding;
  put_mark(app_, listener_);
  record_ = {};
  next_signal_ = 0;
  const bool sent = send_packet(line_, variables, for_app) && send_packet(line_, words);
  for (int& fd : for_app) close_once(fd);
  // A request to halt the last task may have crossed its end.
  if (!sent) mps_.prepare_for(SIGKILL, app_);
  ::kill(-app_, sent ? SIGCONT : SIGKILL);
  greet();
}

void Keeper::dismiss() {
  stage_ = Stage::kDismissed;
  close_once(line_);
  next_signal_ = SIGTERM;
  next_step_at_ = monotonic_seconds() + kSecondsBeforeTerm;
}

}  // namespace stoker::client::keeper
