// Looks up hosts' names on a thread of its own. The loop's workers were turned down: a silent name server
// would keep them from the disk, and the daemon from exiting.
#pragma once

#include <map>
#include <set>

#include "client/loop/watch.h"

namespace stoker::client::rpc {

using Addresses = std::map<std::string, std::set<std::string>>;  ///< Of IPv4, by name.

/// Destroying it, which its own callback may do, does not wait.
class NameLookUp {
 public:
  /// Null if the host lacks a thread or a descriptor.
  [[nodiscard]] static std::unique_ptr<NameLookUp> start(Loop& loop, std::set<std::string> names,
                                                         std::function<void(Addresses)> then);

 private:
  struct Shared;

  std::shared_ptr<Shared> shared_;
  Watch watch_;
};

}  // namespace stoker::client::rpc
