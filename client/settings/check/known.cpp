#include "client/settings/check/known.h"

#include "client/protocol/account.h"
#include "client/protocol/url.h"
#include "client/store/store.h"
#include "config/app_info.h"

namespace stoker::client {
namespace {

std::string tag_text(std::string_view text, std::string_view tag) {
  return std::string{between(text, fmt::format("<{}>", tag), fmt::format("</{}>", tag)).value_or("")};
}

/// BOINC's state file need not be XML, so it is only scanned.
void add_versions(std::string_view text, KnownProject& known) {
  constexpr std::string_view kOpen = "<app_version>";
  for (auto at = text.find(kOpen); at != std::string_view::npos; at = text.find(kOpen, at + 1)) {
    const std::string version = tag_text(text.substr(at), "app_version");
    known.classes[tag_text(version, "app_name")].insert(tag_text(version, "plan_class"));
  }
}

void add_from_boinc(std::string_view state, KnownProject& known) {
  constexpr std::string_view kOpen = "<project>";
  for (auto at = state.find(kOpen); at != std::string_view::npos; at = state.find(kOpen, at + 1)) {
    // What follows a project's record is the project's, up to the next.
    const std::string_view own = state.substr(at, state.find(kOpen, at + 1) - at);
    if (sched::matches(tag_text(own, "master_url"), known.project)) add_versions(own, known);
  }
}

void add_from_store(const Path& file, const std::string& folder, KnownProject& known) {
  auto db = Database::open(file);
  if (!db) return;
  (void)db->query("SELECT body FROM remote_record WHERE project = ? AND kind = 'version'", {folder},
                  [&](Row& row) { add_versions(row.text(), known); });
}

std::vector<std::string> former_urls_in_store(const Path& file, const std::string& folder) {
  std::vector<std::string> urls;
  auto db = Database::open(file);
  if (!db) return urls;
  (void)db->query("SELECT body FROM remote_record WHERE project = ? AND kind = 'project'", {folder},
                  [&](Row& row) {
                    constexpr std::string_view kOpen = "<former_url>";
                    const std::string body{row.text()};
                    for (auto at = body.find(kOpen); at != std::string::npos; at = body.find(kOpen, at + 1))
                      urls.push_back(tag_text(std::string_view{body}.substr(at), "former_url"));
                  });
  return urls;
}

}  // namespace

std::vector<KnownProject> read_known_projects(const Path& data_dir) {
  const bool has_store = path_exists(data_dir / kStoreName);
  const std::string boinc_state = has_store ? "" : read_file(data_dir / "client_state.xml").value_or("");
  std::vector<KnownProject> projects;
  for (const Path& file : list_folder(data_dir)) {
    if (!file.filename().native().starts_with("account_") || file.extension() != ".xml") continue;
    const auto account = read_file(file).and_then(protocol::read_account);
    if (!account) continue;
    KnownProject& known =
        projects.emplace_back(KnownProject{{.url = account->master_url, .name = account->project_name}});
    const std::string folder = protocol::escaped_url(account->master_url);
    if (has_store) known.project.former_urls = former_urls_in_store(data_dir / kStoreName, folder);
    if (const Path own = data_dir / "projects" / folder / "app_info.xml";
        config::has_app_info(own.parent_path())) {
      const config::AppInfo info = config::load_app_info(own);
      // A version with a mistake is missing from it.
      if (!info.mistakes.empty()) continue;
      for (const auto& version : info.versions) known.classes[version.app_name].insert(version.plan_class);
    } else if (has_store) {
      add_from_store(data_dir / kStoreName, folder, known);
    } else {
      add_from_boinc(boinc_state, known);
    }
  }
  return projects;
}

}  // namespace stoker::client
