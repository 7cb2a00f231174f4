// What the client and a keeper say to each other.
//
// A keeper is the parent of one task's process. It outlives a crash of the client, ends whatever the app
// leaves behind, and writes down how the app ended. Running apps as the client's own children was turned
// down: a restarted client could not learn their exit status, and BOINC's library quits when `client_pid`
// is gone.
//
// An app may finish its task and ask for another (docs/app-protocol.md). The keeper then writes the Record
// as if the app had exited, and *rests*. The client either hangs up, or sends it what a new keeper would
// inherit, and carries on as with a new one. So each task has a socket, a gate and a record of its own, and
// recovery after a crash need not know that a process served several. Having the client talk to the app
// itself was turned down: a crash between telling the app and telling the keeper would credit one task with
// another's exit.
//
// The client that adopts a keeper may be a later release, so these layouts only ever grow at the end.
#pragma once

#include <sched.h>

#include <array>
#include <cstdint>

namespace stoker::client::keeper {

// A keeper starts in the app's working folder, with the app's environment and standard streams, and these.
constexpr int kListenerFd = 3;  ///< SOCK_SEQPACKET. One client is served at a time.
constexpr int kRecordFd = 4;    ///< Receives the Record.
constexpr int kRulesetFd = 5;   ///< A Landlock ruleset, if the Orders say `confined`.
constexpr int kMpsLeaseFd = 6;  ///< Open only if the app is under MPS: see mps/wire.h.
constexpr int kViewFd = 7;      ///< Open only if it is confined: see view_wire.h.

// A resting keeper gets descriptors 1 to 4 attached to a packet, which holds the variables that differ for
// the new task, each ending in NUL.

constexpr int kAppGateFd = 3;  ///< Where the app finds its end of the gate.
constexpr int kAppLineFd = 4;  ///< Where one that is not confined finds its line to the keeper.

/// The first client's first packet. The program and its arguments follow, each ending in NUL.
struct Orders {
  std::int32_t patience_seconds = 0;  ///< How long the app may go on without a client.
  std::int32_t niceness = 0;
  bool set_niceness = false;
  bool idle_priority = false;
  bool confined = false;
  bool awaits_orphans = false;  ///< What the app leaves running at a good exit gets kSecondsForOrphans.
  cpu_set_t cpus{};             ///< None for no pinning.
};
constexpr int kSecondsForOrphans = 10;
constexpr std::size_t kMaxOrdersBytes = 128 << 10;

/// Sent to each client, with the client's end of the gate attached unless it has been closed.
struct Hello {
  std::int32_t keeper_pid = 0;
  std::int32_t app_pid = 0;
  bool resting = false;  ///< Sent unasked, once the Record is written.
};

/// Any later packet from a client.
struct Signal {
  std::int32_t number = 0;  ///< For the app's process group, or 0.
  bool ending = false;      ///< The app has been told to end, so its exit status means nothing.
};

/// Written once the app and all that it started are gone, or when it asks for another task.
struct Record {
  std::array<char, 36> boot_id{};  ///< After a reboot, the app's last writes may be lost though this is not.
  std::int32_t wait_status = 0;
  std::int32_t start_errno = 0;  ///< Why the program could not be executed.
  bool told_to_end = false;
  double ended_at = 0;  ///< CLOCK_MONOTONIC
  double cpu_seconds = 0;
  std::int64_t peak_bytes = 0;
  std::int32_t app_pid = 0;     ///< A keeper of the first release writes nothing from here on.
  bool shared_view = false;     ///< The host refused the app temporary folders of its own.
  bool disk_was_full = false;   ///< It may have room again by the time that a client looks.
  bool killed_orphans = false;  ///< They were awaited in vain.
};

/// A keeper's socket has this name, and then its token in hexadecimal.
constexpr const char* kNamePrefix = "stoker-keeper-";

/// An app's soft RLIMIT_LOCKS, by which its processes are found if the keeper is killed. Linux has not
/// enforced that limit since 2.4, and passes it on through every fork and exec.
constexpr std::uint64_t mark_of(std::uint64_t token) { return (token >> 2) | (std::uint64_t{1} << 62); }

constexpr const char* kBootIdFile = "/proc/sys/kernel/random/boot_id";

}  // namespace stoker::client::keeper
