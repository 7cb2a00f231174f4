#include "client/gui/operations.h"
#include "client/work/boinc.h"

namespace stoker::client::gui {
namespace {

using remote::Project;
using ProjectAction = std::function<Result<>(Project&, const xml::Element& arguments)>;

Failure no_such_project(const remote::Projects& projects, std::string_view typed) {
  std::vector<std::string> urls;
  for (const auto& project : projects.all()) urls.push_back(project->context().account.master_url);
  return fail("No such project: {}; {}", typed,
              urls.empty() ? "none is attached" : "attached are " + join(urls, ", "));
}

template <class... Values>
ProjectAction calling(void (Project::*member)(Values...), Values... values) {
  return [=](Project& project, const xml::Element&) {
    (project.*member)(values...);
    return Result<>{};
  };
}

ProjectAction on_task(std::function<void(remote::TaskBook&, const std::string&)> action) {
  return [action = std::move(action)](Project& project, const xml::Element& arguments) -> Result<> {
    const std::string name = arguments.text_of("name");
    if (project.book().find(name) == nullptr) return fail("no such result: {}", name);
    action(project.book(), name);
    return {};
  };
}

Result<> retry_transfer(Project& project, const xml::Element& arguments) {
  const std::string name = arguments.text_of("filename");
  remote::ProjectFiles& files = project.book().files();
  if (!files.downloads().contains(name) && !files.uploads().contains(name))
    return fail("No such transfer waiting");
  files.retry(name);
  return {};
}

Result<> abort_transfer(Project& project, const xml::Element& arguments) {
  if (!project.book().files().abort_transfer(arguments.text_of("filename")))
    return fail("No such transfer waiting");
  return {};
}

}  // namespace

void add_control_operations(rpc::Server& server, remote::Projects& projects) {
  const std::pair<const char*, ProjectAction> actions[] = {
      {"project_update", calling(&Project::update)},
      {"project_suspend", calling(&Project::set_suspended, true)},
      {"project_resume", calling(&Project::set_suspended, false)},
      {"project_nomorework", calling(&Project::set_no_new_work, true)},
      {"project_allowmorework", calling(&Project::set_no_new_work, false)},
      {"project_detach_when_done", calling(&Project::set_detach_when_done, true)},
      {"project_dont_detach_when_done", calling(&Project::set_detach_when_done, false)},
      {"project_reset", [](Project& project, const xml::Element&) { return project.reset(); }},
      {"project_detach", [&](Project& project, const xml::Element&) { return projects.detach(project); }},
      {"suspend_result", on_task([](auto& book, const auto& name) { book.suspend(name, true); })},
      {"resume_result", on_task([](auto& book, const auto& name) { book.suspend(name, false); })},
      {"abort_result", on_task([](auto& book, const auto& name) {
         book.abort(name, boinc::kAbortedByUser, "aborted by the user");
       })},
      {"retry_file_transfer", retry_transfer},
      {"abort_file_transfer", abort_transfer},
  };
  for (const auto& [name, action] : actions) {
    server.add(name, rpc::Access::kPassword,
               [&projects, act = action](const rpc::Request& request) -> Result<std::string> {
                 const std::string url = request.operation.text_of("project_url");
                 Project* project = projects.find(url);
                 if (project == nullptr) return no_such_project(projects, url);
                 STOKER_TRY(act(*project, request.operation));
                 return std::string{rpc::kSuccess};
               });
  }
  server.add("network_available", rpc::Access::kPassword, [&](const rpc::Request&) {
    for (const auto& project : projects.all()) project->book().files().retry_all();
    return Result<std::string>{rpc::kSuccess};
  });
}

}  // namespace stoker::client::gui
