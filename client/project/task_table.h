// A project's task, and its rows in the store.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/project/record_store.h"
#include "client/protocol/records.h"

namespace stoker::client::remote {

struct RemoteVersion;

struct ProjectTask {
  protocol::TaskOrder order;
  protocol::Workunit workunit;
  Time received;
  std::optional<std::size_t> sent_for;  ///< A place in RemoteVersion::sent_for.
  bool suspended = false;
  std::optional<protocol::Ending> ending;
  Time completed;
  std::optional<TaskId> id;  ///< While the engine has it.
  bool reportable = false;   ///< It has ended, and its uploads have too.

  // Not stored.
  RemoteVersion* version = nullptr;  ///< Null if `app_info.xml` lacks it, or the task was refused.
  Instant ended_at;
  int unsaved_changes = 0;  ///< It takes no step while there are any.
  bool downloading = true;

  [[nodiscard]] protocol::TaskState state() const;
};

/// One project's tasks.
class TaskTable {
 public:
  TaskTable(RecordStore& records, std::string project) : records_(records), project_(std::move(project)) {}

  void insert(const ProjectTask& task) const;
  /// Writes only what can change after a task has arrived.
  void update(const ProjectTask& task) const;
  void erase(const std::string& name) const;

  // In the order in which they were inserted.
  [[nodiscard]] Result<> load(const std::function<void(ProjectTask&&)>& each) const;
  [[nodiscard]] Result<std::vector<ProjectTask>> load_on(Bookmark& bookmark, int most) const;
  /// One task, or none.
  [[nodiscard]] Result<std::vector<ProjectTask>> load_named(const std::string& name) const;
  /// Fails, and names the record, if one was too damaged to be migrated.
  [[nodiscard]] Result<> check() const;

 private:
  [[nodiscard]] Result<std::vector<ProjectTask>> select(std::string_view sql, Parameters parameters,
                                                        std::int64_t& last_row) const;

  RecordStore& records_;
  std::string project_;
};

}  // namespace stoker::client::remote
