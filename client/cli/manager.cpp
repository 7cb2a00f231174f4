// `stoker manager`: show, join, synchronise with and leave an account manager.
#include "client/cli/manager.h"

#include "base/text.h"
#include "client/cli/prompt.h"
#include "client/cli/report.h"
#include "client/cli/report_json.h"
#include "client/rpc/joining/joining.h"

namespace stoker::client {
namespace {

constexpr std::string_view kManagerReport = "<stoker_manager/>";

struct ManagerFlags : ReportFlags {
  std::string url;
  std::string login;
};

/// `before` is the report as it was when the command began.
using ManagerAction = Result<int> (*)(rpc::Caller&, const ManagerFlags&, const xml::Element& before);

std::string manager_text(std::string_view opening, const xml::Element& report) {
  const std::string user = report.text_of("user");
  const auto projects = report.find_all("projects");
  std::string text = fmt::format("{} {}{}; it steers {} here.\n", opening, report.text_of("name"),
                                 user.empty() ? "" : " as " + user, count_of(projects.size(), "project"));
  for (const xml::Element* project : projects) text += fmt::format("  {}\n", project->text);
  return text;
}

Result<int> show_manager(rpc::Caller& /*daemon*/, const ManagerFlags& flags, const xml::Element& report) {
  const std::string trouble = report.text_of("trouble");
  if (flags.json) {
    print_now(report_json(ReportKind::kManager, report));
  } else if (!report.flag_of("joined")) {
    print_now(fmt::format("No account manager is followed{}.\n", trouble.empty() ? "" : ": " + trouble));
  } else {
    print_now(fmt::format("{}Its URL is {}, and the next call is due at {}.\n",
                          manager_text("Following", report), report.text_of("url"),
                          time_in(report, "next_contact")));
    if (!trouble.empty()) print_now(fmt::format("The last call failed: {}\n", trouble));
  }
  return 0;
}

Result<int> call_and_report(rpc::Caller& daemon, const ManagerFlags& flags, const std::string& operation,
                            std::string_view done, std::string_view failed) {
  STOKER_TRY(daemon.call(operation));
  const auto answer = rpc::await_answer(daemon, rpc::kManagerOperation);
  auto report = fetch_report(daemon, kManagerReport);
  STOKER_TRY(report);
  std::string text =
      answer ? manager_text(done, *report) : fmt::format("{}: {}\n", failed, answer.error().message);
  for (const xml::Element* message : report->find_all("messages"))
    text += fmt::format("The manager says: {}\n", message->text);
  for (const xml::Element* fault : report->find_all("faults")) text += fault->text + '\n';
  // The daemon keeps no trace of a join that has failed.
  if (!answer) report->children.insert(report->children.begin(), {"trouble", answer.error().message});
  print_now(flags.json ? report_json(ReportKind::kManager, *report) : text);
  return answer && report->find("faults") == nullptr ? 0 : 1;
}

Result<int> join_manager(rpc::Caller& daemon, const ManagerFlags& flags, const xml::Element& before) {
  const std::string url{trim(flags.url)};
  if (url.empty()) return fail("name the account manager by its URL");
  const std::string login{
      trim(flags.login.empty() ? ask_user("E-mail address or user name", false) : flags.login)};
  if (login.empty()) return fail("name the account with --login NAME");
  const std::string password = ask_user(fmt::format("Password of {}", login), true);
  if (password.empty()) return fail("no password was given; type it when asked, or pipe it in");
  auto status =
      call_and_report(daemon, flags, rpc::join_order(url, login, password), "Joined", "Cannot join " + url);
  if (status || !status.error().message.ends_with("detach first")) return status;
  return fail("this host follows {}; run `stoker manager leave` first", before.text_of("name"));
}

Result<int> synchronise_manager(rpc::Caller& daemon, const ManagerFlags& flags, const xml::Element& before) {
  if (!before.flag_of("joined")) return fail("no account manager is followed; run `stoker manager join URL`");
  return call_and_report(daemon, flags, rpc::kSynchroniseOrder, "Synchronised with",
                         "Cannot synchronise with " + before.text_of("name"));
}

Result<int> leave_manager(rpc::Caller& daemon, const ManagerFlags& flags, const xml::Element& before) {
  STOKER_TRY(daemon.call(rpc::kLeaveOrder));
  if (flags.json || before.text_of("name").empty()) {
    return fetch_report(daemon, kManagerReport).and_then([&](const xml::Element& after) {
      return show_manager(daemon, flags, after);
    });
  }
  print_now(fmt::format("Left {}. Its projects stay attached; `stoker detach` removes one.\n",
                        before.text_of("name")));
  return 0;
}

Command manager_subcommand(Command command, const std::shared_ptr<ManagerFlags>& flags, ManagerAction act) {
  command.options = flags->options(std::move(command.options));
  command.run = [flags, act] {
    return flags->connect().and_then([&](rpc::Caller daemon) {
      return fetch_report(daemon, kManagerReport).and_then([&](const xml::Element& before) {
        return act(daemon, *flags, before);
      });
    });
  };
  return command;
}

}  // namespace

Command manager_command() {
  const auto flags = std::make_shared<ManagerFlags>();
  Command join{
      .name = "join",
      .help = "Let an account manager choose this host's projects",
      .options = {{.name = "URL", .target = &flags->url, .help = "The manager's address", .required = true},
                  {"--login", &flags->login, "Your e-mail address or user name there", "NAME"}},
      .footer =
          "Make the account on the manager's web site first. The password is asked for, or read from a "
          "pipe."};
  return {.name = "manager",
          .help = "Follow an account manager, such as Science United or BAM!",
          .subcommands = {manager_subcommand({"show", "Show the manager, and the projects that it steers"},
                                             flags, show_manager),
                          manager_subcommand(std::move(join), flags, join_manager),
                          manager_subcommand({"sync", "Call the manager now, and do as it says"}, flags,
                                             synchronise_manager),
                          manager_subcommand({"leave", "Stop following it; its projects stay attached"},
                                             flags, leave_manager)}};
}

}  // namespace stoker::client
