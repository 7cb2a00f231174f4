// Takes in the files, versions and tasks that a reply brings, and obeys its aborts.
#pragma once

#include "client/project/staging.h"
#include "client/protocol/reply.h"

namespace stoker::client::remote {

class Intake {
 public:
  Intake(const ProjectContext& project, ProjectFiles& files, Catalog& catalog, TaskList& tasks,
         Staging& staging)
      : project_(project), files_(files), catalog_(catalog), tasks_(tasks), staging_(staging) {}

  /// `cards` are those that the request described. Returns how many new tasks each resource got. They go on
  /// to Staging once they are on the disk.
  sched::PerResource<int> take(const protocol::Reply& reply, std::span<const protocol::GpuOffer> cards);

 private:
  void take_catalog(const protocol::Reply& reply);
  const ProjectTask& take_task(const protocol::TaskOrder& order, const protocol::Workunit* workunit,
                               std::span<const protocol::GpuOffer> cards);
  [[nodiscard]] Result<> check_task(const ProjectTask& task) const;
  void take_aborts(const protocol::Reply& reply);

  const ProjectContext& project_;
  ProjectFiles& files_;
  Catalog& catalog_;
  TaskList& tasks_;
  Staging& staging_;
};

}  // namespace stoker::client::remote
