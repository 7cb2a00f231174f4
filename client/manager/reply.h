// An account manager's reply, read in full before any of it is applied.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "client/project/management.h"

namespace stoker::client::manager {

constexpr Bytes kLargestReply = mib(1);
constexpr std::size_t kMostAccounts = 500;
constexpr Seconds kLongestRepeat = std::chrono::years{1};

/// What the manager has to say about one project.
struct Order {
  std::string url;  ///< As it was signed.
  std::string signature;
  std::string key;
  bool detach = false;
  bool detach_when_done = false;
  bool no_new_work = false;
  bool abort_unstarted = false;
  bool update = false;
  std::optional<bool> suspend;
  remote::Management management{.managed = true};

  // From a dynamic manager.
  double user_total_credit = 0;
  double user_average_credit = 0;
  remote::Effort effort;
  int tasks_succeeded = 0;
  int tasks_failed = 0;
};

/// Each reply sets them anew.
struct Switches {
  bool dynamic = false;
  bool send_all_tasks = false;
  bool send_active_tasks = false;
  bool no_project_notices = false;  ///< Only kept for BOINC, as Stoker reads no feeds.

  static void fields(auto& self, auto&& field) {
    field("dynamic", self.dynamic);
    field("send_tasks_all", self.send_all_tasks);
    field("send_tasks_active", self.send_active_tasks);
    field("no_project_notices", self.no_project_notices);
  }
};

struct Reply {
  int error_number = 0;
  std::string error;
  std::vector<std::string> messages;
  std::string signing_key;
  Seconds repeat = std::chrono::days{1};
  Switches switches;
  std::vector<Order> orders;

  // What is empty or absent leaves things as they were.
  std::string name;
  std::string authenticator;
  std::string opaque;       ///< Raw text, as is the next.
  std::string preferences;  ///< Without the element around it.
  std::string venue;
  std::optional<std::string> user_name;
  std::optional<std::string> team_name;
  bool states_keywords = false;
  std::optional<protocol::Keywords> keywords;
};

/// Fails if the text is cut off, or is no such reply. One that only states an error is a reply.
[[nodiscard]] Result<Reply> read_reply(std::string_view text);

}  // namespace stoker::client::manager
