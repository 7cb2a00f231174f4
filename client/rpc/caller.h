// The command line's side of GUI RPC. It blocks, so it is not for the daemon.
#pragma once

#include <string>

#include "base/files.h"
#include "base/units.h"
#include "base/xml/element.h"
#include "client/rpc/remote_host.h"

namespace stoker::client::rpc {

/// What `--dir` says about itself, for each command that talks to the daemon.
constexpr const char* kDirHelp =
    "The daemon's data directory (default: $STOKER_DIR, else this folder if it is one, else the service's)";

/// How long a daemon on another host may leave a call unanswered.
constexpr Seconds kLongestSilence{60};

/// The data directory that `--dir` stands for when it is `given` so, or is empty.
[[nodiscard]] Path find_data_dir(const std::string& given);

class Caller {
 public:
  /// Connects, and logs in with the stronger of the two passwords that this user can read. In a script,
  /// the line before may have started the daemon, which therefore gets `patience` to open its socket.
  /// A call fails after `silence` without an answer; zero is no limit.
  [[nodiscard]] static Result<Caller> connect(const Path& data_dir, Seconds patience = Seconds{1},
                                              Seconds silence = {});
  /// The same over TCP. Without a password it does not log in.
  [[nodiscard]] static Result<Caller> connect(const RemoteHost& host, Seconds patience = {},
                                              Seconds silence = kLongestSilence);

  /// Sends one operation's element, and returns `boinc_gui_rpc_reply`. A refusal or `<error>` is an error.
  [[nodiscard]] Result<xml::Element> call(std::string_view operation);
  /// The same as it came, a refusal included, for a reply that is too long to parse as a whole.
  [[nodiscard]] Result<std::string> exchange(std::string_view operation);

  /// As this process numbers it; 0 if the daemon is outside this process's container.
  [[nodiscard]] pid_t daemon_pid() const;

 private:
  /// What goes wrong is put differently for a daemon on this host and one on another.
  struct Wording {
    std::string peer;  ///< "the stokerd in /var/lib/stoker"
    std::string if_hung_up;
    std::string if_refused;
  };

  Caller(Wording wording, UniqueFd socket, Seconds silence);
  [[nodiscard]] Result<> log_in(const std::string& secret);

  Wording wording_;
  UniqueFd socket_;
  Seconds silence_;
};

}  // namespace stoker::client::rpc
