// A project's web site: the master page, and the calls that describe the project and find an account.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace stoker::client::protocol {

/// The schedulers that a master page names, each once.
[[nodiscard]] std::vector<std::string> read_scheduler_urls(std::string_view page);

struct ProjectConfig {
  std::string name;
  std::string master_url;
  std::string web_rpc_url_base;
  int min_password_length = 0;
  bool account_manager = false;
  bool uses_username = false;
  bool account_creation_disabled = false;
  bool client_account_creation_disabled = false;
  std::string terms_of_use;            ///< As the server has written them.
  std::vector<std::string> platforms;  ///< Each once.
  int error = 0;                       ///< BOINC's number.
  std::string error_message;
};

[[nodiscard]] std::string project_config_url(std::string_view master_url);
[[nodiscard]] Result<ProjectConfig> read_project_config(std::string_view text);

/// The terms as BOINC Manager must get them once they are escaped. It takes any text with an escape in it for
/// HTML, and a server escapes its HTML once.
[[nodiscard]] std::string terms_for_manager(std::string_view as_written);

/// What is sent in place of a password.
[[nodiscard]] std::string password_hash(std::string_view address, std::string_view password);

struct AccountAnswer {
  std::string key;
  int error = 0;  ///< BOINC's number.
  std::string message;
};

[[nodiscard]] std::string lookup_account_url(std::string_view base_url, std::string_view address,
                                             std::string_view hash);
[[nodiscard]] Result<AccountAnswer> read_account_answer(std::string_view text);

}  // namespace stoker::client::protocol
