// The latest exchange with each project, in the files that volunteers and project staff ask for when
// something is wrong. They hold the account key, so only the owner may read them.
//
// Nothing is read back from them. So a worker writes them without a sync, and skips what is outdated by then.
#pragma once

#include <memory>
#include <string>

#include "base/files.h"
#include "base/log.h"
#include "client/loop/lifeline.h"
#include "client/loop/loop.h"

namespace stoker::client::remote {

class Trail {
 public:
  enum class Part { kMasterPage, kRequest, kReply };
  using Text = std::shared_ptr<const std::string>;

  Trail(Loop& loop, Path data_dir, Log log);

  /// `project` is the name of its folder. Without a text, the file is removed.
  void keep(const std::string& project, Part part, Text text);
  /// The same for another file of the data directory.
  void keep_as(const std::string& name, Text text);
  void forget(const std::string& project);

 private:
  struct Backlog;

  Loop& loop_;
  Path data_dir_;
  Log log_;
  std::shared_ptr<Backlog> backlog_;  ///< Shared with the worker.
  bool has_complained_ = false;
  Lifeline lifeline_;
};

}  // namespace stoker::client::remote
