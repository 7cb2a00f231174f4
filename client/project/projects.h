// All the BOINC projects that this host is attached to: one for each `account_*.xml` in the data directory.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "client/project/host_record.h"
#include "client/project/project.h"
#include "client/project/trail.h"

namespace stoker::client::remote {

class Projects {
 public:
  /// Gives the engine the projects' first tasks. A project that cannot be read is named in the log and left
  /// as it is.
  [[nodiscard]] static Result<std::unique_ptr<Projects>> open(Loop& loop, Store& store, Engine& engine,
                                                              const Path& data_dir, RemoteSettings settings,
                                                              Log log);
  /// The engine must have stopped.
  ~Projects();

  /// Reads the rest of each long queue, in slices, for as long as `between` returns true. Until that is
  /// done, only configure() and stop() may be called.
  void load_rest(const std::function<bool()>& between);

  void configure(RemoteSettings settings);
  void set_manager(ManagerFacts manager) { manager_ = std::move(manager); }
  [[nodiscard]] const ManagerFacts& manager() const { return manager_; }
  /// No server is contacted before this, which is to be called once the engine knows the cards.
  void start();
  /// No further request is made.
  void stop();
  /// To be called when the cards or the scheduler's rules have changed.
  void reconsider();

  [[nodiscard]] Result<Project*> attach(std::string_view url, std::string_view key,
                                        std::string_view name = {});
  /// Discards its tasks, its account file and its folder, apart from `app_info.xml` and what that lists.
  [[nodiscard]] Result<> detach(Project& project);

  /// By its URL, however it is spelt, or by its name.
  [[nodiscard]] Project* find(std::string_view url_or_name) const;
  [[nodiscard]] const std::vector<std::unique_ptr<Project>>& all() const { return projects_; }

  [[nodiscard]] HostRecord& host() { return host_; }
  [[nodiscard]] Http& http() { return http_; }
  [[nodiscard]] const RemoteSettings& settings() const { return settings_; }
  [[nodiscard]] protocol::NetStats net_stats() const;

  /// `global_prefs.xml` has been replaced, or a project has given this host another venue.
  std::function<void()> on_preferences = [] {};
  /// A project has taken in a reply, and may have new apps.
  std::function<void(const ProjectContext&)> on_reply = [](auto&&) {};
  /// A server has acknowledged this task.
  std::function<void(const ProjectContext&, const TaskInfo&)> on_reported = [](auto&&...) {};
  /// No project has a task here, and none is about to be asked for one.
  std::function<void()> on_idle = [] {};

 private:
  Projects(Loop& loop, Store& store, Engine& engine, const Path& data_dir, RemoteSettings settings, Log log);

  [[nodiscard]] Result<> open_accounts();
  void open_account(const Path& file);
  [[nodiscard]] Result<Project*> add(protocol::Account account);
  [[nodiscard]] Result<> drop(Project& project);
  [[nodiscard]] Result<> follow_move(Project& project);
  void leave_finished();
  void spread_identity();
  void look();
  void take_preferences(const ProjectContext& from, const protocol::Reply& reply,
                        const std::string& scheduler_url);

  RemoteSettings settings_;
  ManagerFacts manager_;
  Log log_;
  RecordStore records_;
  Http http_;
  TransferPool transfers_;
  HostRecord host_;
  Trail trail_;
  RemoteServices services_;
  Timer look_timer_;
  Instant last_look_;
  bool loaded_ = false;
  bool started_ = false;
  std::map<std::string, std::string> venues_;  ///< By project folder, as on_preferences last saw them.
  std::vector<std::unique_ptr<Project>> projects_;
  Lifeline lifeline_;
};

}  // namespace stoker::client::remote
