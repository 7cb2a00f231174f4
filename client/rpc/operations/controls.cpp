#include <algorithm>

#include "client/rpc/operations/operations.h"

namespace stoker::client::operations {
namespace {

using remote::Project;
using ProjectAction = std::function<Result<>(Project&, const xml::Element& arguments)>;

template <class... Values>
ProjectAction calling(void (Project::*member)(Values...), Values... values) {
  return [=](Project& project, const xml::Element&) {
    (project.*member)(values...);
    return Result<>{};
  };
}

Result<> retry_transfer(Project& project, const xml::Element& arguments) {
  const std::string name = arguments.text_of("filename");
  remote::ProjectFiles& files = project.files();
  if (!files.downloads().contains(name) && !files.uploads().contains(name))
    return fail("No such transfer waiting");
  files.retry(name);
  return {};
}

Result<> abort_transfer(Project& project, const xml::Element& arguments) {
  if (!project.files().abort_transfer(arguments.text_of("filename"))) return fail("No such transfer waiting");
  return {};
}

Result<> set_own_share(Project& project, const xml::Element& arguments) {
  constexpr double kLargestShare = 1e9;
  const auto share = arguments.real_of("share");
  if (arguments.find("share") != nullptr && (!share || *share < 0 || *share > kLargestShare))
    return fail("a resource share is a number from 0 to {:.0f}, such as 100, and not \"{}\"", kLargestShare,
                arguments.text_of("share"));
  project.set_own_share(share);
  return {};
}

void add_server_controls(rpc::Server& server, Parts& parts) {
  const std::pair<const char*, ProjectAction> actions[] = {
      {"project_update", calling(&Project::update)},
      {"project_nomorework", calling(&Project::set_no_new_work, true)},
      {"project_allowmorework", calling(&Project::set_no_new_work, false)},
      {"project_detach_when_done", calling(&Project::set_detach_when_done, true)},
      {"project_dont_detach_when_done", calling(&Project::set_detach_when_done, false)},
      {"project_reset", [](Project& project, const xml::Element&) { return project.reset(); }},
      {"project_detach",
       [&](Project& project, const xml::Element&) -> Result<> {
         // BOINC's words.
         if (project.context().state.management.managed) return fail("must detach using account manager");
         return parts.projects.detach(project);
       }},
      {"stoker_set_share", set_own_share},
      {"retry_file_transfer", retry_transfer},
      {"abort_file_transfer", abort_transfer},
  };
  for (const auto& [name, action] : actions) {
    add_action(server, name, [&parts, act = action](const xml::Element& arguments) -> Result<> {
      const auto project = parts.work.find(arguments.text_of("project_url"));
      STOKER_TRY(project);
      const auto& attached = parts.projects.all();
      const auto found =
          std::ranges::find_if(attached, [&](const auto& own) { return own.get() == project->source; });
      if (found != attached.end()) return act(**found, arguments);
      return fail("the {} project has no server; suspend it, or abort its tasks", project->name);
    });
  }
  add_action(server, "network_available", [&](const xml::Element&) {
    for (const auto& project : parts.projects.all()) project->files().retry_all();
    return Result<>{};
  });
}

Result<> control_project(Work& work, Verb verb, const xml::Element& arguments) {
  return work.find(arguments.text_of("project_url")).and_then([&](const ProjectRef& project) {
    return work.apply(verb, project);
  });
}

Result<> control_task(Work& work, Verb verb, const xml::Element& arguments) {
  return work.find(arguments.text_of("project_url"))
      .and_then([&](const ProjectRef& project) { return work.find(project, arguments.text_of("name")); })
      .and_then([&](const TaskRef& task) { return work.apply(verb, task); });
}

}  // namespace

void add_control_operations(rpc::Server& server, Parts& parts) {
  add_server_controls(server, parts);
  const auto work = std::ref(parts.work);
  add_action(server, "project_suspend", std::bind_front(control_project, work, Verb::kPause));
  add_action(server, "project_resume", std::bind_front(control_project, work, Verb::kResume));
  add_action(server, "suspend_result", std::bind_front(control_task, work, Verb::kPause));
  add_action(server, "resume_result", std::bind_front(control_task, work, Verb::kResume));
  add_action(server, "abort_result", std::bind_front(control_task, work, Verb::kAbort));
}

}  // namespace stoker::client::operations
