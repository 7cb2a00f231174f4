// Who this host is to a project, and where the project is: its part of each request and each reply.
#pragma once

#include "client/project/context.h"
#include "client/protocol/reply.h"

namespace stoker::client::remote {

class AccountKeeper {
 public:
  explicit AccountKeeper(ProjectContext& project) : project_(project), on_disk_(project.account) {}

  /// Uses up a sequence number.
  void add_to(protocol::SchedulerRequest& request);
  /// The caller saves the project's state.
  void take(const protocol::Reply& reply);
  void replace_key(std::string key);

 private:
  void take_identity(const protocol::Reply& reply);
  void take_account(const protocol::Reply& reply);
  void take_flags(const protocol::Reply& reply);
  void save_account();

  ProjectContext& project_;
  protocol::Account on_disk_;
};

}  // namespace stoker::client::remote
