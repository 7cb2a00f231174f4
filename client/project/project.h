// One attached project. It owns the parts, and hands each event to the one that deals with it.
//
// A task goes through them in one direction: Intake, Staging, the engine (job.h), Collector, Uploader, and at
// last reports.h. Between two steps it is saved, and TaskList announces it to advance().
#pragma once

#include <memory>

#include "client/project/account_keeper.h"
#include "client/project/app_posts.h"
#include "client/project/effort_meter.h"
#include "client/project/intake.h"
#include "client/project/kept_files.h"
#include "client/project/scheduler_rpc.h"
#include "client/project/uploader.h"

namespace stoker::client::remote {

class Project : public WorkSource {
 public:
  /// Reads what is stored about it, and gives the engine the tasks that have started and the head of the
  /// queue. The cards need not wait the seconds that a long queue takes.
  [[nodiscard]] static Result<std::unique_ptr<Project>> open(const RemoteServices& services,
                                                             protocol::Account account, const Log& log);

  /// Reads on. False if there is no more that can be read.
  bool load_more();
  /// Otherwise it is not contacted, and none of its files is deleted.
  [[nodiscard]] bool loaded() const { return files_.loaded() && tasks_.loaded() && unreadable_.empty(); }

  /// `request` holds what is said about the host, and gets the project's own part here.
  void ask(RequestReason reason, const sched::WorkRequest& wanted, protocol::SchedulerRequest request);
  /// Until the reply is on the disk, and the engine has its tasks.
  [[nodiscard]] bool in_contact() const { return rpc_.busy() || settling_; }

  bool confirm_files(TaskId id, bool resumes) override;
  bool outputs_look_right(TaskId id, const Path& slot) override;
  [[nodiscard]] bool knows_file(const std::string& name) const override;
  Result<Job> describe(const Assignment& assignment) override;
  void collect(TaskId id, const Outcome& outcome, const Path& slot) override;
  void app_posted(TaskId id, const Path& slot) override { posts_.take(id, slot); }

  [[nodiscard]] SourceInfo info() const override;
  [[nodiscard]] std::optional<ServerInfo> server() const override;
  [[nodiscard]] AppList apps() const override;
  Result<> set_suspended(bool suspended) override;
  [[nodiscard]] std::vector<TaskInfo> next_tasks(TaskPlace& place, std::size_t most) const override;
  [[nodiscard]] std::optional<TaskInfo> find_task(const std::string& name) const override;
  Result<> suspend_task(const std::string& name, bool suspended) override;
  void abort_task(const std::string& name, int exit_status, const std::string& why) override;

  /// Aborts the unstarted tasks of that version, if it is this project's.
  void give_back(const sched::GiveBack& broken);
  /// Contacts the project at once, whatever the waits.
  void update();
  void set_no_new_work(bool no_new_work);
  void set_detach_when_done(bool detach);
  /// Nothing goes back to the account's.
  void set_own_share(std::optional<double> share);
  /// For what an account manager has to say. The change is saved, and put into effect.
  void change_state(const std::function<void(ProjectState&)>& change);
  void replace_key(std::string key) { account_.replace_key(std::move(key)); }
  /// Brings ProjectState::effort up to now.
  void count_effort() { meter_.count_all(); }
  /// Discards every task, version and file that came from the server.
  [[nodiscard]] Result<> reset();
  void set_share_fraction(double fraction) { context_.share_fraction = fraction; }

  [[nodiscard]] const ProjectContext& context() const { return context_; }
  [[nodiscard]] SchedulerRpc& rpc() { return rpc_; }
  [[nodiscard]] const SchedulerRpc& rpc() const { return rpc_; }
  [[nodiscard]] ProjectFiles& files() { return files_; }
  [[nodiscard]] const ProjectFiles& files() const { return files_; }
  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] const TaskList& tasks() const { return tasks_; }

 private:
  explicit Project(ProjectContext context);
  [[nodiscard]] Result<> load();
  [[nodiscard]] Result<> take_up_head();
  void tidy_after_loading();
  void note_unreadable(const Error& error);
  void take_reply(const protocol::Reply& reply, const std::string& scheduler_url,
                  const sched::WorkRequest& wanted, std::span<const protocol::GpuOffer> cards);
  void advance(std::span<const std::string> names);
  void count_ending(const protocol::Ending& ending);
  /// Puts into effect a change of name, preferences, venue or suspension.
  void refresh();

  ProjectContext context_;
  SchedulerRpc rpc_{context_};
  AccountKeeper account_{context_};
  EffortMeter meter_{context_};
  ProjectFiles files_{context_};
  KeptFiles kept_files_{context_, files_};
  Catalog catalog_{context_, files_};
  TaskList tasks_{context_, files_, catalog_};
  AppMailbox mailbox_{context_, tasks_};
  Trickles trickles_{context_, mailbox_};
  Uploader uploader_{context_, files_, tasks_};
  Collector collector_{context_, files_, tasks_, trickles_};
  AppPosts posts_{context_, files_, tasks_, collector_, trickles_, mailbox_};
  Staging staging_{context_, files_, catalog_, tasks_, collector_};
  Intake intake_{context_, files_, catalog_, tasks_, staging_};
  bool settling_ = false;
  std::string unreadable_;  ///< Why some of its records cannot be read.
  bool read_failed_ = false;
  Lifeline lifeline_;
};

}  // namespace stoker::client::remote
