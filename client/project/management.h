// What projects know of an account manager. client/manager/ talks to it; the fields have BOINC's names, so
// that they pass through its state file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/protocol/request.h"

namespace stoker::client::remote {

/// The same for all projects.
struct ManagerFacts {
  std::string url;       ///< Empty if none is in use.
  bool dynamic = false;  ///< It picks the projects, and keeps the accounts there.
  std::string user_name;
  std::string team_name;
  std::optional<protocol::Keywords> keywords;
  bool refuses_password = false;
};

/// What the manager has said about one project.
struct Management {
  bool managed = false;
  std::optional<double> share;       ///< In place of the project's own.
  std::vector<std::string> refused;  ///< "CPU", "NVIDIA", ...

  static void fields(auto& self, auto&& field) {
    field("attached_via_acct_mgr", self.managed);
    field("ams_resource_share_new", self.share);
    field("no_rsc_ams", self.refused);
  }
};

/// What has been done for one project since it was attached, by which a dynamic manager gives credit.
struct Effort {
  Seconds cpu_time{};  ///< Of one CPU, or one card.
  Seconds gpu_time{};
  double cpu_credit = 0;  ///< Estimated from the speed.
  double gpu_credit = 0;

  static void fields(auto& self, auto&& field) {
    field("cpu_time", self.cpu_time);
    field("cpu_ec", self.cpu_credit);
    field("gpu_time", self.gpu_time);
    field("gpu_ec", self.gpu_credit);
  }
};

}  // namespace stoker::client::remote
