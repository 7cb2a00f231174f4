#include "client/project/project_info.h"

namespace stoker::client::remote {

TaskInfo info_of(const ProjectTask& task) {
  const protocol::Workunit& workunit = task.workunit;
  return {.name = task.order.name,
          .id = task.ending ? std::nullopt : task.id,
          .state = task.state(),
          .suspended = task.suspended,
          .received = task.received,
          .deadline = task.order.deadline,
          .app = workunit.app_name,
          .platform = task.order.platform,
          .version_number = task.order.version_number,
          .plan_class = task.order.plan_class,
          .version = task.version != nullptr ? &task.version->info : nullptr,
          .workunit = workunit.name,
          .command_line = workunit.command_line,
          .inputs = workunit.inputs,
          .estimates = {{workunit.fpops_estimate, workunit.fpops_bound, workunit.memory_bound,
                         workunit.disk_bound}},
          .ending = task.ending ? &*task.ending : nullptr,
          .completed = task.completed,
          .ready_to_report = task.reportable,
          .report_immediately = task.order.report_immediately};
}

SourceInfo info_of(const ProjectContext& project) {
  return {.url = project.account.master_url,
          .name = project.name(),
          .folder = project.folder(),
          .resource_share = project.preferences.resource_share,
          .suspended = project.state.suspended};
}

ServerInfo server_info_of(const ProjectContext& project) {
  const ProjectState& state = project.state;
  protocol::Profile profile = state.profile;
  if (project.account_is_managers() && !project.manager.user_name.empty()) {
    profile.user_name = project.manager.user_name;
    profile.team_name = project.manager.team_name;
  }
  return {.profile = std::move(profile),
          .links = protocol::read_web_links(project.account.gui_urls, !state.profile.team_name.empty()),
          .host_id = state.host_id,
          .sequence_number = state.sequence_number,
          .tasks_succeeded = state.tasks_succeeded,
          .tasks_failed = state.tasks_failed,
          .pending_request = static_cast<int>(state.request_reason),
          .failures = state.failures,
          .master_failures = state.master_failures,
          .needs_master_page = state.needs_master_page,
          .last_contact = state.last_contact,
          .next_contact = state.next_contact.value_or(Time{}),
          .no_apps_for = state.no_apps_for,
          .refused_resources = project.preferences.refused,
          .refused_by_manager = state.management.refused,
          .managed = state.management.managed,
          .anonymous = project.anonymous,
          .non_cpu_intensive = state.non_cpu_intensive,
          .ended = state.ended,
          .no_new_work = state.no_new_work,
          .detach_when_done = state.detach_when_done};
}

AppList apps_of(const Catalog& catalog) {
  AppList list;
  for (const auto& [name, app] : catalog.apps()) list.apps.push_back(app);
  for (const auto& [key, version] : catalog.versions()) list.versions.push_back(version.info);
  return list;
}

}  // namespace stoker::client::remote
