// Whether an answer from the account manager counts.
#pragma once

#include "client/manager/membership.h"
#include "client/project/projects.h"

namespace stoker::client::manager {

// BOINC's error numbers.
constexpr int kCannotWrite = -103;
constexpr int kInProgress = -204;
constexpr int kWrongPassword = -206;

/// How a call has gone.
struct Verdict {
  int error_number = 0;  ///< BOINC's, or the manager's own.
  std::string error;
  std::vector<std::string> messages;  ///< The manager's.
  std::vector<std::string> faults;    ///< What could not be carried out of a good reply.
};

/// The reply, if it is whole, states no error and has the key that `membership` holds, or the first one. No
/// message in either outcome holds a secret.
[[nodiscard]] tl::expected<Reply, Verdict> vet_answer(const HttpResponse& response,
                                                      const Membership& membership,
                                                      const remote::Projects& projects);

}  // namespace stoker::client::manager
