// Which other hosts may connect: those in `remote_hosts.cfg`, or all with `allow_remote_gui_rpc`.
//
// The file is read for each peer, so an edit counts at once. Names are looked up aside, and remembered.
// Looking them up for each peer was turned down: a slow name server would then hold up the cards.
#pragma once

#include <memory>
#include <set>

#include "base/diagnostic.h"
#include "base/files.h"
#include "base/log.h"
#include "client/rpc/name_look_up.h"

namespace stoker::client::rpc {

constexpr std::string_view kHostsName = "remote_hosts.cfg";

struct HostList {
  std::set<std::string> addresses;
  std::set<std::string> names;
  std::vector<Diagnostic> mistakes;  ///< Such a line admits nobody.
};

[[nodiscard]] HostList read_host_list(std::string_view text);

class AllowList {
 public:
  AllowList(Loop& loop, const Path& data_dir, Log log);

  /// Logs the file's mistakes. True if any other host may connect.
  [[nodiscard]] bool configure(bool allow_all, bool has_password);
  [[nodiscard]] bool admits(const std::string& address);

 private:
  /// While the host lacks descriptors, the list stays as it was.
  Result<> read();
  void look_up();
  void take(Addresses found);

  Loop& loop_;
  Path file_;
  Log log_;
  HostList list_;
  bool allow_all_ = false;
  Addresses known_;
  std::unique_ptr<NameLookUp> look_up_;  ///< While one is under way.
  std::set<std::string> looked_up_;
  Instant next_look_up_;
  Instant next_complaint_;
};

}  // namespace stoker::client::rpc
