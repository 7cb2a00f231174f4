// One project's apps and their versions, from its server or from the user's `app_info.xml`.
#pragma once

#include <map>
#include <string>

#include "client/project/project_files.h"

namespace stoker::client::remote {

/// The first release kept a single one, without a name: the least of each figure.
struct StoredModel : sched::SentFor {
  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("memory", self.memory);
    field("compute_capability", self.compute_capability);
    field("double_precision", self.double_precision);
    field("integrated", self.integrated);
    field("peak_flops", self.peak_flops);
    field("flops", self.flops);
    field("pooled", self.pooled);
  }
};

struct RemoteVersion {
  protocol::AppVersion info;
  std::vector<StoredModel> sent_for;  ///< For a GPU version from the server. Tasks refer to them by place.
  Time needed;                        ///< When the server last sent it, or a task last had it.

  // Not stored.
  Instant needed_at;
  std::optional<sched::AppVersion> published;  ///< As the engine knows it.
  bool outdated = false;                       ///< The engine has yet to hear of a change.
  int tasks = 0;
  std::string build_stamp;  ///< For the user's own build, which may change and keep its number.

  static void fields(auto& self, auto&& field) {
    field("app_version", self.info);
    field("sent_for", self.sent_for);
    field("last_needed", self.needed);
  }
};

using RemoteVersions = std::map<std::string, RemoteVersion>;  ///< By version_key().

/// The key of the version that a task names, or of the app's newest if it names no platform.
[[nodiscard]] std::optional<std::string> choose_version(const RemoteVersions& versions,
                                                        const std::string& app,
                                                        const protocol::TaskOrder& task, bool anonymous);

/// What is wrong with these references, if anything: a name that is not safe, or a file that is not known.
[[nodiscard]] Result<> check_refs(std::span<const protocol::FileRef> refs, const ProjectFiles& files);

class Catalog {
 public:
  Catalog(const ProjectContext& project, ProjectFiles& files);

  /// Reads `app_info.xml` for an anonymous project, and the record store otherwise.
  [[nodiscard]] Result<> load();

  void put(const protocol::App& app);
  [[nodiscard]] Result<> put(const protocol::AppVersion& info);

  /// Notes that a task of this version was sent for the card, and returns the model's place in `sent_for`.
  [[nodiscard]] std::optional<std::size_t> note_sending(RemoteVersion& version, const coproc::Device* card);

  /// As choose_version() says, or null.
  [[nodiscard]] RemoteVersion* find(const std::string& app, const protocol::TaskOrder& task);

  /// Tells the engine of what is new or has changed.
  [[nodiscard]] Result<> publish();
  /// Drops each version that has no tasks, if it has a successor or has not been needed for a month, or with
  /// `all`. An app goes with its last version.
  void prune(bool all = false);

  [[nodiscard]] const std::map<std::string, protocol::App>& apps() const { return apps_; }
  [[nodiscard]] const RemoteVersions& versions() const { return versions_; }

 private:
  [[nodiscard]] Result<> load_app_info();
  [[nodiscard]] sched::AppVersion for_scheduler(const RemoteVersion& version) const;
  [[nodiscard]] bool has_successor(const protocol::AppVersion& info) const;
  void note_need(const std::string& key, RemoteVersion& version);
  [[nodiscard]] Result<> drop(const std::string& key);

  const ProjectContext& project_;
  ProjectFiles& files_;
  Table<protocol::App> app_table_;
  Table<RemoteVersion> version_table_;
  std::map<std::string, protocol::App> apps_;
  RemoteVersions versions_;
};

}  // namespace stoker::client::remote
