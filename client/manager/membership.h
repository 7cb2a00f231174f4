// The host's standing with its account manager. It lives in BOINC's two files and nowhere else, so fleets
// join by placing them, and either client takes over from the other. A copy in the store was turned down: the
// two would have to be reconciled at every start.
#pragma once

#include <optional>
#include <string>

#include "base/files.h"
#include "client/manager/reply.h"

namespace stoker::client::manager {

constexpr const char* kUrlFile = "acct_mgr_url.xml";
constexpr const char* kLoginFile = "acct_mgr_login.xml";

/// What `acct_mgr_url.xml` holds.
struct Site {
  std::string url;  ///< Canonical.
  std::string name;
  std::string signing_key;
  // Only whoever places the file sets these.
  bool gets_gui_rpc_password = false;
  bool cookie_required = false;
  std::string cookie_failure_url;
  bool operator==(const Site&) const = default;
};

struct Credentials {
  std::string login;
  std::string password_hash;
  std::string authenticator;  ///< In place of those two, once the manager has issued one.
  bool operator==(const Credentials&) const = default;

  [[nodiscard]] bool complete() const {
    return !authenticator.empty() || (!login.empty() && !password_hash.empty());
  }
};

struct Membership {
  Site site;
  Credentials credentials;
  std::string previous_host_id;
  Time next_call;
  std::string opaque;  ///< Raw text, which the manager wants back.
  Switches switches;
  std::string user_name;
  std::string team_name;
  std::optional<protocol::Keywords> keywords;

  [[nodiscard]] bool in_use() const { return !site.url.empty() && credentials.complete(); }
  [[nodiscard]] const std::string& name() const { return site.name.empty() ? site.url : site.name; }
  /// Takes what a good reply says about the membership itself.
  void take(const Reply& reply);
};

/// Canonical, like a project's.
[[nodiscard]] Result<std::string> manager_url(std::string_view typed);

/// Without the first file it is empty, and without the second it has no credentials.
[[nodiscard]] Result<Membership> load_membership(const Path& data_dir);
/// The files hold `before`.
[[nodiscard]] Result<> save_membership(const Path& data_dir, const Membership& membership,
                                       const Membership& before);
[[nodiscard]] Result<> erase_membership(const Path& data_dir);

}  // namespace stoker::client::manager
