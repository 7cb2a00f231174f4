// Gets tasks ready to run: has their files downloaded, offers them to the engine, and tells it what changes.
//
// A task is offered at once and held until its files are there, so that work fetch counts on it meanwhile.
#pragma once

#include "client/project/collector.h"

namespace stoker::client::remote {

class Staging {
 public:
  Staging(const ProjectContext& project, ProjectFiles& files, Catalog& catalog, TaskList& tasks,
          Collector& collector)
      : project_(project), files_(files), catalog_(catalog), tasks_(tasks), collector_(collector) {}

  /// Takes the next step for those of the tasks that have not ended.
  void advance(std::span<const std::string> names);

  /// As WorkSource::confirm_files() says.
  [[nodiscard]] bool confirm_files(const ProjectTask& task, bool resumes);

  void set_deadline(const ProjectTask& task, Time deadline);
  void set_suspended(const ProjectTask& task, bool suspended);
  /// At whatever stage it is. The result of one that has ended stands, and only its uploads are dropped.
  void abort(const ProjectTask& task, int exit_status, const std::string& why);

 private:
  ProjectFiles::Progress download(const ProjectTask& task);
  /// Advances the task once its files have come, or one that it needs has failed.
  void await_files(const std::string& name, std::size_t from);
  [[nodiscard]] Result<> offer_together(std::span<const ProjectTask* const> offered);
  [[nodiscard]] Result<> offer(const ProjectTask& task);

  const ProjectContext& project_;
  ProjectFiles& files_;
  Catalog& catalog_;
  TaskList& tasks_;
  Collector& collector_;
  Lifeline lifeline_;
};

}  // namespace stoker::client::remote
