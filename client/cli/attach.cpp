#include "client/cli/attach.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "client/cli/daemon_flags.h"
#include "client/cli/project_record.h"
#include "client/cli/prompt.h"
#include "client/rpc/joining/joining.h"

namespace stoker::client {
namespace {

struct ProjectArguments : DaemonFlags {
  std::string project;
  std::string key;
  std::string address;
  bool when_done = false;
  bool discard = false;
  bool json = false;
};

Result<std::string> find_account_key(rpc::Caller& daemon, const ProjectArguments& given,
                                     const rpc::ProjectSite& site) {
  if (!given.key.empty()) return given.key == "-" ? ask_user("Account key", true) : given.key;
  const std::string address{trim(given.address.empty() ? ask_user("E-mail address", false) : given.address)};
  if (address.empty()) return fail("name the account with --email ADDRESS or --key KEY");
  const std::string password = ask_user(fmt::format("Password of {}", address), true);
  if (password.empty()) return fail("no password was given; type it when asked, or pipe it in");
  return rpc::look_up_key(daemon, site, address, password);
}

/// Waits for the contact that has been asked for, and says how it went.
Result<int> report_contact(rpc::Caller& daemon, const std::string& url, const ProjectArguments& given,
                           std::string_view done) {
  const auto contact = rpc::await_contact(daemon, url);
  STOKER_TRY(contact);
  const bool accepted = contact->failure.empty();
  if (given.json) {
    const nlohmann::ordered_json report{{"url", contact->url},     {"name", contact->name},
                                        {"user", contact->user},   {"contacted", accepted},
                                        {"tasks", contact->tasks}, {"message", contact->message}};
    fmt::print("{}\n", report.dump());
  } else if (!accepted) {
    fmt::print("{}\n", contact->failure);
  } else {
    fmt::print("{} {}{}; {} here.\n", done, contact->name,
               contact->user.empty() ? "" : " as " + contact->user, count_of(contact->tasks, "task"));
    if (!contact->message.empty()) fmt::print("The project says: {}\n", contact->message);
  }
  return accepted ? 0 : 1;
}

Result<int> attach_project(rpc::Caller& daemon, const ProjectArguments& given) {
  if (!given.key.empty() && !given.address.empty()) return fail("give --key or --email, not both");
  const auto site = rpc::find_project_site(daemon, given.project);
  STOKER_TRY(site);
  const auto key = find_account_key(daemon, given, *site);
  STOKER_TRY(key);
  STOKER_TRY(rpc::attach_with_key(daemon, *site, *key));
  return report_contact(daemon, site->url, given, "Attached to");
}

Result<int> update_project(rpc::Caller& daemon, const ProjectArguments& given) {
  const auto project = find_project_record(daemon, given.project);
  STOKER_TRY(project);
  STOKER_TRY(call_on_project(daemon, "project_update", *project));
  return report_contact(daemon, project->text_of("master_url"), given, "Contacted");
}

Result<int> detach_project(rpc::Caller& daemon, const ProjectArguments& given) {
  if (given.when_done && given.discard) return fail("give --when-done or --discard, not both");
  const auto project = find_project_record(daemon, given.project);
  STOKER_TRY(project);
  const std::string name = project->text_of("project_name");
  const auto tasks = static_cast<std::size_t>(project->integer_of("stoker_tasks").value_or(0));
  if (project->flag_of("attached_via_acct_mgr")) {
    return fail(
        "an account manager steers {}; remove it on the manager's web site, or run `stoker manager leave` "
        "first",
        name);
  }
  if (tasks > 0 && !given.when_done && !given.discard) {
    return fail("{} still has {} here; add --when-done to finish and report first, or --discard", name,
                count_of(tasks, "task"));
  }
  const bool later = given.when_done && tasks > 0;
  STOKER_TRY(call_on_project(daemon, later ? "project_detach_when_done" : "project_detach", *project));
  if (given.json) {
    const nlohmann::ordered_json report{
        {"url", project->text_of("master_url")}, {"name", name}, {"detached", !later}, {"tasks", tasks}};
    fmt::print("{}\n", report.dump());
  } else if (later) {
    fmt::print("{} gets no new tasks, and is detached after the {} here.\n", name, count_of(tasks, "task"));
  } else {
    fmt::print("Detached from {}{}.\n", name, tasks > 0 ? ", discarding " + count_of(tasks, "task") : "");
  }
  return 0;
}

Command project_command(Command command, const std::shared_ptr<ProjectArguments>& given,
                        Result<int> (*run)(rpc::Caller&, const ProjectArguments&)) {
  command.options = given->options(std::move(command.options));
  command.options.push_back({"--json", &given->json, "Print the outcome as JSON"});
  command.run = [given, run] {
    return given->connect().and_then([&](rpc::Caller daemon) { return run(daemon, *given); });
  };
  return command;
}

Option which_project(ProjectArguments& given) {
  return {.name = "PROJECT", .target = &given.project, .help = "Its URL or its name", .required = true};
}

}  // namespace

Command attach_command() {
  const auto given = std::make_shared<ProjectArguments>();
  return project_command(
      {.name = "attach",
       .help = "Have the daemon work for a BOINC project",
       .options =
           {{.name = "URL", .target = &given->project, .help = "The project's address", .required = true},
            {"--email", &given->address, "Your account's address; the password is then asked for", "ADDRESS"},
            {"--key", &given->key, "Your account key, or - to be asked for it", "KEY"}},
       .footer = "Make the account on the project's web site first."},
      given, attach_project);
}

Command detach_command() {
  const auto given = std::make_shared<ProjectArguments>();
  return project_command({.name = "detach",
                          .help = "Stop working for a project, and remove its files",
                          .options = {which_project(*given),
                                      {"--when-done", &given->when_done, "Finish and report its tasks first"},
                                      {"--discard", &given->discard, "Throw its tasks away"}}},
                         given, detach_project);
}

Command update_command() {
  const auto given = std::make_shared<ProjectArguments>();
  return project_command({.name = "update",
                          .help = "Contact a project now: report, fetch work and retry transfers",
                          .options = {which_project(*given)}},
                         given, update_project);
}

}  // namespace stoker::client
