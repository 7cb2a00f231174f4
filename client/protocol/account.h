// `account_*.xml`, whose presence attaches a project, and the preferences that a project's web site keeps.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "client/protocol/records.h"

namespace stoker::client::protocol {

struct Account {
  std::string master_url;  ///< Canonical.
  std::string key;
  std::string project_name;
  // Raw text from the server, without the element around it.
  std::string project_preferences;
  std::string gui_urls;
  bool operator==(const Account&) const = default;
};

/// Whether it could be one: it is not empty, and is printable ASCII without spaces.
[[nodiscard]] bool is_account_key(std::string_view text);

[[nodiscard]] std::string account_file_name(std::string_view master_url);
[[nodiscard]] Result<Account> read_account(std::string_view text);
[[nodiscard]] std::string write_account(const Account& account);

struct ProjectPreferences {
  double resource_share = 100;
  std::vector<std::string> refused;  ///< "CPU", "NVIDIA", ...
  std::string for_apps;              ///< The raw content of `project_specific`.
  std::vector<FileInfo> app_files;   ///< Files that the user wants the project's apps to have.
  std::vector<FileRef> app_file_refs;
};

/// The block for `venue` if there is one, with the outer share and `project_specific` where it has none.
[[nodiscard]] ProjectPreferences read_project_preferences(std::string_view raw, std::string_view venue);

struct WebLink {
  std::string name;
  std::string description;
  std::string url;
};

[[nodiscard]] std::vector<WebLink> read_web_links(std::string_view gui_urls, bool in_team);

/// The `mod_time` of global preferences.
[[nodiscard]] Time preferences_time(std::string_view raw);
/// Whether those `offered` are to replace those `held`.
[[nodiscard]] bool preferences_are_newer(std::string_view offered, std::string_view held, Time now);
/// Whether they name this canonical URL as their source.
[[nodiscard]] bool preferences_come_from(std::string_view raw, std::string_view url);

/// The text of `global_prefs.xml` for preferences that a project has sent.
[[nodiscard]] std::string global_preferences_file(std::string_view raw, std::string_view master_url,
                                                  std::string_view scheduler_url);

}  // namespace stoker::client::protocol
