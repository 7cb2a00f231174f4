// Where tasks come from. The local project and each BOINC project are sources behind this one interface.
//
// A source owns what its tasks *are* (programs, files, reports) and offers them to the engine again after
// every restart. The engine owns how far each has got. Reports and controls go through this interface too, so
// nothing above a source knows which kind it is.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "client/engine/outcome.h"
#include "client/engine/source_info.h"
#include "client/runner/job.h"

namespace stoker::client {

/// The last task that a listing has had, by whichever of the two its source keeps them in order. It stays
/// good however the tasks change.
struct TaskPlace {
  std::string name;
  std::optional<TaskId> id;
};

class WorkSource {
 public:
  virtual ~WorkSource() = default;

  // For the engine.

  /// Just before a task starts or `resumes`. False if a file of it has gone: the task is queued again, and
  /// the source holds it until it has the file back.
  [[nodiscard]] virtual bool confirm_files(TaskId /*task*/, bool /*resumes*/) { return true; }

  /// Just after its app has claimed success. False if what it has left in or through `slot` will be refused.
  [[nodiscard]] virtual bool outputs_look_right(TaskId /*task*/, const Path& /*slot*/) { return true; }

  /// Whether a file in its folder is one that it has fetched or expects, and not an app's own doing.
  [[nodiscard]] virtual bool knows_file(const std::string& /*name*/) const { return true; }

  /// What to run, now that the task has its cards. An error fails the task, unless it is a shortage.
  [[nodiscard]] virtual Result<Job> describe(const Assignment& assignment) = 0;

  /// The task has just failed, and its cards have not yet gone to the next. collect() follows.
  virtual void task_failed(TaskId /*task*/) {}

  /// The task has ended, and its outputs are on the disk. `slot` is empty if it never had one. The source
  /// takes what it wants from there and then calls Engine::remove_task(). Until it does, a restart brings
  /// this call again.
  virtual void collect(TaskId task, const Outcome& outcome, const Path& slot) = 0;

  /// The app has left a trickle-up message or an upload request in its slot.
  virtual void app_posted(TaskId /*task*/, const Path& /*slot*/) {}

  // For reports and controls. What is suspended stays so across restarts.

  [[nodiscard]] virtual SourceInfo info() const = 0;
  /// Nothing if it has no server.
  [[nodiscard]] virtual std::optional<ServerInfo> server() const = 0;
  /// All that its tasks name.
  [[nodiscard]] virtual AppList apps() const = 0;
  [[nodiscard]] virtual Result<> set_suspended(bool suspended) = 0;

  /// Those after `place`, which moves on. Fewer than `most` are the last.
  [[nodiscard]] virtual std::vector<TaskInfo> next_tasks(TaskPlace& place, std::size_t most) const = 0;
  /// All in one turn of the loop, so not for what is asked again and again. `visit` must not change the
  /// source.
  void each_task(const std::function<void(const TaskInfo&)>& visit) const;
  /// Those with this TaskInfo::short_name.
  [[nodiscard]] virtual std::vector<TaskInfo> tasks_called(const std::string& /*short_name*/) const {
    return {};
  }
  [[nodiscard]] virtual std::optional<TaskInfo> find_task(const std::string& name) const = 0;
  // These do nothing if there is no such task.
  [[nodiscard]] virtual Result<> suspend_task(const std::string& name, bool suspended) = 0;
  virtual void abort_task(const std::string& name, int exit_status, const std::string& why) = 0;

  /// Expires with the source.
  [[nodiscard]] std::weak_ptr<const void> presence() const { return presence_; }

 private:
  std::shared_ptr<const void> presence_ = std::make_shared<bool>();
};

}  // namespace stoker::client
