// `stoker no-new-tasks`, `allow-new-tasks`, `reset` and `share`.
#include "client/cli/project_orders.h"

#include <algorithm>

#include "base/text.h"
#include "base/xml/writer.h"
#include "client/cli/project_record.h"
#include "client/cli/report.h"
#include "client/cli/report_json.h"

namespace stoker::client {
namespace {

struct OrderFlags : ReportFlags {
  std::vector<std::string> projects;
  std::string project;
  std::string share;
  bool clear = false;
  bool yes = false;
};

/// With --json, the projects as they are now, in the form of `stoker projects`.
Result<int> conclude_order(rpc::Caller& daemon, const OrderFlags& flags,
                           const std::vector<xml::Element>& concerned, const std::string& text) {
  if (!flags.json) return print_now(text) ? 0 : 1;
  auto report = fetch_report(daemon, "<stoker_projects/>");
  STOKER_TRY(report);
  std::erase_if(report->children, [&](const xml::Element& listed) {
    return std::ranges::none_of(concerned, [&](const xml::Element& one) {
      return one.text_of("master_url") == listed.text_of("url");
    });
  });
  return print_now(report_json(ReportKind::kProjects, *report)) ? 0 : 1;
}

Result<int> set_new_tasks(rpc::Caller& daemon, const OrderFlags& flags, bool allowed) {
  const auto projects = find_project_records(daemon, flags.projects);
  STOKER_TRY(projects);
  for (const xml::Element& project : *projects) {
    if (project.find("hostid") == nullptr)
      return fail("{} has no server to get tasks from; `stoker pause` holds back those that it has",
                  project.text_of("project_name"));
  }
  std::string text;
  for (const xml::Element& project : *projects) {
    const std::string name = project.text_of("project_name");
    const bool leaving = allowed && project.flag_of("detach_when_done");
    if (leaving && flags.projects.empty()) {
      text +=
          fmt::format("{} is to be detached when done, and gets no new tasks unless you name it.\n", name);
      continue;
    }
    const char* operation = leaving   ? "project_dont_detach_when_done"
                            : allowed ? "project_allowmorework"
                                      : "project_nomorework";
    STOKER_TRY(call_on_project(daemon, operation, project));
    text += allowed
                ? fmt::format("{} may send new tasks{}.\n", name, leaving ? ", and stays attached" : "")
                : fmt::format("{} gets no new tasks. Those that are here are finished and reported.\n", name);
  }
  return conclude_order(daemon, flags, *projects, text);
}

Result<int> reset_project(rpc::Caller& daemon, const OrderFlags& flags) {
  const auto project = find_project_record(daemon, flags.project);
  STOKER_TRY(project);
  const std::string name = project->text_of("project_name");
  const auto counted = project->integer_of("stoker_tasks");  // BOINC's client does not tell.
  const std::string tasks = counted ? count_of(static_cast<std::size_t>(*counted), "task") : "all tasks";
  if (counted != 0 && !flags.yes && project->find("hostid") != nullptr) {
    return fail("that would throw away {} of {} for good, finished ones too; add --yes to go ahead", tasks,
                name);
  }
  STOKER_TRY(call_on_project(daemon, "project_reset", *project));
  return conclude_order(daemon, flags, {*project},
                        fmt::format("Reset {}{}. Its files are downloaded afresh.\n", name,
                                    counted != 0 ? ", discarding " + tasks : ""));
}

std::string share_table(const std::vector<xml::Element>& projects) {
  double all = 0;
  for (const xml::Element& project : projects) all += project.real_of("resource_share").value_or(0);
  std::vector<std::vector<std::string>> rows{{"PROJECT", "SHARE", "PART", "SET"}};
  std::string rules;
  for (const xml::Element& project : projects) {
    const double share = project.real_of("resource_share").value_or(0);
    rows.push_back({project.text_of("project_name"), fmt::format("{}", share),
                    share > 0 ? fmt::format("{:.0f}%", 100 * share / all) : "backup",
                    project.flag_of("stoker_own_share") ? "on this host" : "by the account"});
    if (project.find("stoker_share_rule") == nullptr) continue;
    rules += fmt::format("For {}, the <share> at {} comes first.\n", project.text_of("project_name"),
                         project.text_of("stoker_share_rule"));
  }
  return format_table(rows) + rules;
}

Result<int> set_share(rpc::Caller& daemon, const OrderFlags& flags) {
  if (flags.clear && (flags.project.empty() || !flags.share.empty()))
    return fail("--clear takes a project, and no share");
  if (!flags.project.empty()) {
    const auto project = find_project_record(daemon, flags.project);
    STOKER_TRY(project);
    xml::Writer request{"stoker_set_share"};
    request.add("project_url", project->text_of("master_url"));
    if (!flags.share.empty()) request.add("share", flags.share);
    if (flags.clear || !flags.share.empty()) STOKER_TRY(daemon.call(request.finish()));
  }
  const auto projects = find_project_records(daemon, {});
  STOKER_TRY(projects);
  return conclude_order(daemon, flags, *projects, share_table(*projects));
}

Command with_order(Command command, const std::shared_ptr<OrderFlags>& flags,
                   std::function<Result<int>(rpc::Caller&, const OrderFlags&)> order) {
  command.options = flags->options(std::move(command.options));
  command.run = [flags, order = std::move(order)] {
    return flags->connect().and_then([&](rpc::Caller daemon) { return order(daemon, *flags); });
  };
  return command;
}

Command new_tasks_command(Command command, bool allowed) {
  const auto flags = std::make_shared<OrderFlags>();
  command.options = {{"PROJECT", &flags->projects, "Its URL or its name (default: every project)"}};
  return with_order(std::move(command), flags, [allowed](rpc::Caller& daemon, const OrderFlags& given) {
    return set_new_tasks(daemon, given, allowed);
  });
}

}  // namespace

Command no_new_tasks_command() {
  return new_tasks_command({.name = "no-new-tasks",
                            .help = "Finish a project's tasks, and fetch no more",
                            .aliases = {"no-new-work", "nomorework"}},
                           false);
}

Command allow_new_tasks_command() {
  return new_tasks_command({.name = "allow-new-tasks",
                            .help = "Fetch tasks from a project again",
                            .aliases = {"allow-new-work", "allowmorework"}},
                           true);
}

Command reset_command() {
  const auto flags = std::make_shared<OrderFlags>();
  return with_order(
      {.name = "reset",
       .help = "Throw away a project's tasks and files, and start afresh with it",
       .options =
           {{.name = "PROJECT", .target = &flags->project, .help = "Its URL or its name", .required = true},
            {"--yes", &flags->yes, "Needed while it has tasks here"}},
       .footer = "To lose nothing, run `stoker no-new-tasks PROJECT` first, and wait until its tasks are "
                 "reported."},
      flags, reset_project);
}

Command share_command() {
  const auto flags = std::make_shared<OrderFlags>();
  return with_order({.name = "share",
                     .help = "Show the projects' resource shares, or set one for this host",
                     .options = {{"PROJECT", &flags->project, "Its URL or its name"},
                                 {"SHARE", &flags->share,
                                  "Its weight against the others. 100 is usual, and 0 makes it a backup"},
                                 {"--clear", &flags->clear, "Go back to the account's share"}},
                     .aliases = {"resource-share"}},
                    flags, set_share);
}

}  // namespace stoker::client
