#include "client/project/reports.h"

#include <algorithm>

#include "client/project/project_info.h"

namespace stoker::client::remote {
namespace {

constexpr std::size_t kReportsWorthARequest = 64;
constexpr std::size_t kUsualMostReports = 256;
/// Well under the size that web servers take. The usual number fits, at up to 64 KB of stderr a report.
constexpr std::size_t kMostBytesReported = 17 << 20;
constexpr std::size_t kBytesBesideStderr = 1000;

Seconds own_report_wait(const ProjectContext& project, const ProjectFiles& files, const ProjectTask& task) {
  const bool published = task.version != nullptr && task.version->published;
  const auto version = published ? *task.version->published : sched::AppVersion{};
  if (task.order.report_immediately || project.settings.reports_at_once(project.for_scheduler(), version))
    return {};
  const Seconds waited = project.loop.uptime() - task.ended_at;
  const Seconds margin = std::max<Seconds>(std::chrono::days{1}, project.settings.min_buffer);
  Seconds left =
      std::min<Seconds>(kLongestReportWait - waited, task.order.deadline - margin - project.loop.now());
  if (project.state.no_new_work || !project.state.moving_to.empty()) left = {};
  // Other tasks are about to be ready, and can share the request.
  if (files.uploads().flowing()) left = std::max<Seconds>(left, std::chrono::minutes{5} - waited);
  return std::max(left, Seconds{});
}

}  // namespace

std::optional<Seconds> report_wait(const ProjectContext& project, const ProjectFiles& files,
                                   const TaskList& tasks) {
  if (tasks.reportable().empty()) return std::nullopt;
  if (tasks.reportable().size() >= kReportsWorthARequest) return Seconds{};
  Seconds least = kLongestReportWait;
  for (const ProjectTask* task : tasks.reportable())
    least = std::min(least, own_report_wait(project, files, *task));
  return least;
}

void add_tasks(protocol::SchedulerRequest& request, const ProjectContext& project, const ProjectFiles& files,
               const Catalog& catalog, const TaskList& tasks) {
  std::map<const RemoteVersion*, std::size_t> positions;
  for (const auto& [key, version] : catalog.versions()) {
    positions[&version] = request.versions.size();
    request.versions.push_back(&version.info);
  }
  const int wanted = project.settings.max_tasks_reported;
  // Each request lists all other tasks, so a fixed number would make a long queue cost its square to report.
  const std::size_t most =
      wanted > 0 ? static_cast<std::size_t>(wanted) : std::max(kUsualMostReports, tasks.all().size() / 2);
  std::size_t bytes = 0;
  for (const auto& [name, task] : tasks.all()) {
    if (!task.reportable || request.reports.size() == most || (wanted <= 0 && bytes >= kMostBytesReported)) {
      request.held.push_back({&task.order});
      if (task.version != nullptr) request.held.back().version = positions.at(task.version);
      continue;
    }
    bytes += kBytesBesideStderr + task.ending->stderr_out.size();
    request.reports.push_back({&task.order, &*task.ending});
    for (const protocol::FileRef& output : task.order.outputs) {
      const ProjectFile& file = *files.find(output.file);
      if (file.status == ProjectFile::Status::kUploaded)
        request.reports.back().uploaded.push_back(&file.info);
    }
  }
}

void take_acknowledgements(const protocol::Reply& reply, const ProjectContext& project, TaskList& tasks) {
  for (const std::string& name : reply.acks) {
    const ProjectTask* task = tasks.find(name);
    if (task == nullptr || !task->reportable) continue;
    project.reported(project, info_of(*task));
    tasks.forget(*task);
  }
}

}  // namespace stoker::client::remote
