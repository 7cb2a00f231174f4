// Where a job ran, for how long, and what it said.
//
// The job API names no host, and breaks on a failed job's stderr, so this reads the project's public pages.
// Where a project has closed or changed those, the answer only has less in it.
#pragma once

#include "client/submission/job_api.h"

namespace stoker::client::submission {

/// What a client has reported with an instance.
struct HostReport {
  std::string message;  ///< Why it failed.
  std::string out;
  std::string err;
};

/// From the HTML in which a server shows it. The launcher's part, if there is one, takes the place of the
/// wrapper's.
[[nodiscard]] HostReport read_host_report(std::string_view html);

class Inquiry {
 public:
  struct Run {
    std::string instance;  ///< Its name. Empty if the server does not say.
    std::string host;      ///< "node3 (host 7)"
    Seconds time{};
    int version = 0;
  };

  explicit Inquiry(Channel& channel) : channel_(channel) {}

  /// Asks about all these instances at once, and forgets earlier ones.
  [[nodiscard]] Result<> prepare(std::span<const std::int64_t> instances);
  [[nodiscard]] Result<Run> run_of(std::int64_t instance);

  [[nodiscard]] Result<HostReport> report_of_failure(std::int64_t instance);
  [[nodiscard]] Result<HostReport> report_of_success(const std::string& job);

 private:
  /// Empty in place of an error, unless the whole server is away.
  [[nodiscard]] Result<std::string> if_offered(const std::function<Result<std::string>()>& ask);
  [[nodiscard]] Result<std::string> host_name(std::int64_t host);

  Channel& channel_;
  std::map<std::int64_t, xml::Element> statuses_;
  std::map<std::int64_t, std::string> hosts_;
};

}  // namespace stoker::client::submission
