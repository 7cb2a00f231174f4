#include "client/cli/export.h"

#include <grp.h>
#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "client/rpc/caller.h"
#include "client/store/lock.h"
#include "client/switching/switching.h"

namespace stoker::client {
namespace {

/// BOINC could not write to slots that `sudo stoker export` had made as root.
Result<> act_as_owner_of(const Path& store) {
  struct stat status {};
  if (::stat(store.c_str(), &status) != 0) {
    if (errno != ENOENT) return fail_errno("read", store.native());
    return fail(
        "Stoker has never worked in {}, so there is nothing to export; name its data directory with --dir",
        store.parent_path().native());
  }
  if (::geteuid() == status.st_uid) return {};
  if (::geteuid() != 0)
    return fail("{} belongs to another user; run this as that user, or with sudo", store.native());
  if (::setgroups(0, nullptr) != 0 || ::setgid(status.st_gid) != 0 || ::setuid(status.st_uid) != 0) {
    return fail_errno("act as the owner of", store.native());
  }
  return {};
}

void print_exported(const switching::Exported& exported, bool as_json) {
  const std::vector<std::string> backups{exported.backups.begin(), exported.backups.end()};
  if (as_json) {
    const nlohmann::ordered_json report{
        {"file", exported.file.native()},  {"backups", backups},
        {"projects", exported.projects},   {"tasks", exported.tasks},
        {"half_done", exported.half_done}, {"unreported", exported.unreported}};
    return fmt::print("{}\n", report.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace));
  }
  fmt::print("Wrote {}: {} and {} ({} half done, {} to report).\n", exported.file.native(),
             count_of(exported.projects, "project"), count_of(exported.tasks, "task"), exported.half_done,
             exported.unreported);
  if (!backups.empty()) fmt::print("BOINC's earlier state is kept as {}.\n", join(backups, " and "));
  fmt::print("BOINC can be started now. If stokerd runs first, export again.\n");
}

Result<int> export_to_boinc(const std::string& dir, bool as_json) {
  const Path data_dir = std::filesystem::absolute(rpc::find_data_dir(dir)).lexically_normal();
  STOKER_TRY(act_as_owner_of(data_dir / kStoreName));
  const auto lock = lock_data_dir(data_dir);
  STOKER_TRY(lock);
  Loop loop;
  const auto store = Store::open(loop, data_dir / kStoreName);
  STOKER_TRY(store);
  const Log log{[](const LogEntry& entry) {
    if (entry.severity == Severity::kNotice) fmt::print(stderr, "{}\n", entry.text);
  }};
  return switching::export_state(loop, **store, data_dir, log).map([&](const switching::Exported& exported) {
    print_exported(exported, as_json);
    return 0;
  });
}

}  // namespace

Command export_command() {
  const auto dir = std::make_shared<std::string>();
  const auto as_json = std::make_shared<bool>();
  return {
      .name = "export",
      .help = "Write a client_state.xml, so that BOINC can go on with the projects' tasks",
      .options = {{"--dir", dir.get(), rpc::kDirHelp, "PATH"}, {"--json", as_json.get(), "Report in JSON"}},
      .run = [dir, as_json] { return export_to_boinc(*dir, *as_json); },
      .footer = "Stop stokerd first. BOINC's earlier state file is kept under a numbered name."};
}

}  // namespace stoker::client
