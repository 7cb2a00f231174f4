#include "client/runner/keeper_link.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <cstddef>
#include <cstdlib>
#include <cstring>

#include "client/runner/detached.h"
#include "client/runner/keeper/packet.h"

namespace stoker::client {
namespace {

std::string keeper_name(KeeperToken token) {
  return fmt::format("{}{:016x}", keeper::kNamePrefix, static_cast<std::uint64_t>(token));
}

/// Of the environment, only what leads into the slot differs from one task of a process to the next.
bool wake(const RestingKeeper& resting, const KeeperSetup& setup, const std::vector<int>& inherited) {
  std::string variables;
  for (const std::string& entry : setup.environment) {
    if (entry.find(setup.slot.native()) != std::string::npos) variables.append(entry).push_back('\0');
  }
  return keeper::send_packet(resting.socket.get(), variables, inherited);
}

}  // namespace

KeeperToken new_keeper_token() {
  KeeperToken token{};
  if (::getentropy(&token, sizeof token) != 0) std::abort();
  return token;
}

Result<int> KeeperLink::spawn(KeeperToken token, const KeeperSetup& setup,
                              std::optional<RestingKeeper> resting) {
  const UniqueFd listener = listen_at(keeper_name(token), 4);
  if (!listener || !connect(token).value_or(false))
    return fail_errno("open a socket to", setup.program.native());
  std::vector<int> inherited{setup.out.get(), setup.err.get(), listener.get(), setup.record};
  if (resting && wake(*resting, setup, inherited)) return child_ = resting->child;
  if (resting) reap(loop_, resting->child);
  inherited.insert(inherited.end(), {setup.ruleset.get(), setup.mps_lease.get(), setup.view.get()});
  const Path& folder = setup.working_folder.empty() ? setup.slot : setup.working_folder;
  return spawn_detached({{setup.program}, folder, setup.environment, inherited}).map([this](int pid) {
    return child_ = pid;
  });
}

Result<> KeeperLink::order(const keeper::Orders& orders, const std::vector<std::string>& argv) {
  std::string packet{reinterpret_cast<const char*>(&orders), sizeof orders};
  for (const std::string& word : argv) packet.append(word).push_back('\0');
  if (packet.size() > keeper::kMaxOrdersBytes) return fail("its command line is longer than 128 KiB");
  if (::send(socket_.get(), packet.data(), packet.size(), MSG_NOSIGNAL) >= 0) return {};
  // A keeper that has died already is noticed in the usual way.
  return errno == EPIPE || errno == ECONNRESET ? Result<>{} : fail_errno("start", argv.front());
}

Result<bool> KeeperLink::connect(KeeperToken token) {
  socket_ = packet_socket(SOCK_NONBLOCK);
  if (socket_) room_for_gate_ = UniqueFd{::fcntl(socket_.get(), F_DUPFD_CLOEXEC, 0)};
  if (!socket_ || !room_for_gate_) return fail_errno("open a socket to", "a task's keeper");
  if (!connect_to(socket_, keeper_name(token))) {
    socket_.reset();
    return false;
  }
  watch();
  return true;
}

void KeeperLink::watch() {
  watch_ = watch_fd(loop_, socket_.get(), {.read = true}, [this](Readiness) { read_packet(); });
}

void KeeperLink::send(keeper::Signal signal) { ::send(socket_.get(), &signal, sizeof signal, MSG_NOSIGNAL); }

void KeeperLink::hang_up() {
  watch_.reset();
  socket_.reset();
  room_for_gate_.reset();
  reap(loop_, std::exchange(child_, 0));
}

std::optional<RestingKeeper> KeeperLink::take_resting() {
  if (!std::exchange(resting_, false)) return std::nullopt;
  watch_.reset();
  return RestingKeeper{std::exchange(child_, 0), std::move(socket_)};
}

void KeeperLink::hold(RestingKeeper resting) {
  child_ = resting.child;
  socket_ = std::move(resting.socket);
  resting_ = true;
  watch();
}

void KeeperLink::dismiss() {
  resting_ = false;
  ::shutdown(socket_.get(), SHUT_WR);
}

void KeeperLink::read_packet() {
  keeper::Hello hello;
  keeper::Descriptors attached;
  room_for_gate_.reset();
  const ssize_t size = keeper::receive_packet(socket_.get(), keeper::bytes_of(hello), attached);
  if (size < 0 && errno == EAGAIN) return;
  if (size > 0 && !hello.resting) return events_.greeted(hello, UniqueFd{attached.front()});
  resting_ = hello.resting;
  resting_ ? watch_.reset() : hang_up();
  const auto gone = events_.gone;
  gone();
}

std::optional<keeper::Record> read_keeper_record(const UniqueFd& file) {
  static const std::string this_boot = read_file(keeper::kBootIdFile).value_or("");
  keeper::Record record;
  if (::pread(file.get(), &record, sizeof record, 0) < ssize_t{offsetof(keeper::Record, app_pid)})
    return std::nullopt;
  if (!this_boot.starts_with(std::string_view{record.boot_id.data(), record.boot_id.size()}))
    return std::nullopt;
  return record;
}

}  // namespace stoker::client
