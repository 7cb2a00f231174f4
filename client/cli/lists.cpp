#include "client/cli/lists.h"

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "base/xml/writer.h"
#include "client/cli/report.h"
#include "client/cli/report_json.h"

namespace stoker::client {
namespace {

using TableRows = std::vector<std::vector<std::string>>;

struct ListFlags : ReportFlags {
  std::string project;
  bool active = false;
};

std::string task_table(const xml::Element& report) {
  // Those with a process come first, and then the most urgent.
  std::multimap<std::pair<bool, double>, const xml::Element*> ordered;
  for (const xml::Element& task : report.children) {
    const double deadline = task.real_of("deadline").value_or(std::numeric_limits<double>::max());
    ordered.emplace(std::pair{task.find("pid") == nullptr, deadline}, &task);
  }
  TableRows rows{{"TASK", "PROJECT", "APP", "STATE", "DONE", "RUN", "LEFT", "DEADLINE", "CARD"}};
  for (const auto& [rank, task] : ordered) {
    std::vector<std::string> cards;
    for (const xml::Element* card : task->find_all("cards")) cards.push_back(card->text);
    const bool begun = task->real_of("run_seconds") > 0;
    rows.push_back({task->text_of("name"), task->text_of("project"), task->text_of("app"),
                    state_in_words(task->text_of("state")),
                    begun ? fmt::format("{:.1f}%", 100 * task->real_of("fraction_done").value_or(0)) : "",
                    begun ? span_in(*task, "run_seconds") : "", span_in(*task, "seconds_left"),
                    time_in(*task, "deadline"), join(cards, ",")});
  }
  return headed_table(std::move(rows), "No tasks.");
}

std::string project_table(const xml::Element& report) {
  TableRows rows{{"PROJECT", "STATE", "TASKS", "SHARE", "USER", "CREDIT", "LAST CONTACT", "URL"}};
  std::string messages;
  for (const xml::Element& project : report.children) {
    const auto whole = [&](std::string_view field) {
      const auto number = project.real_of(field);
      return number ? fmt::format("{:.0f}", *number) : "";
    };
    rows.push_back({project.text_of("name"), state_in(project), task_counts_in(project),
                    whole("resource_share"), project.text_of("user"), whole("user_credit"),
                    time_in(project, "last_contact"), project.text_of("url")});
    if (project.find("message") == nullptr) continue;
    const std::string wait = span_in(project, "wait_seconds");
    messages += fmt::format("{}: {}{}\n", project.text_of("name"), project.text_of("message"),
                            wait.empty() ? "" : " (no contact for " + wait + ")");
  }
  return headed_table(std::move(rows), "No projects. `stoker attach URL` adds one.") +
         (messages.empty() ? "" : "\n" + messages);
}

std::string transfer_table(const xml::Element& report) {
  TableRows rows{{"FILE", "PROJECT", "WAY", "STATE", "MOVED", "SIZE", "SPEED", "FAILURES", "NEXT TRY"}};
  for (const xml::Element& file : report.children) {
    const auto speed = file.real_of("bytes_per_second");
    const std::string wait = span_in(file, "wait_seconds");
    rows.push_back({file.text_of("name"), file.text_of("project"), file.text_of("direction"),
                    file.text_of("state"), size_in(file, "moved_bytes"), size_in(file, "size_bytes"),
                    speed ? to_string(Bytes{static_cast<std::int64_t>(*speed)}) + "/s" : "",
                    file.integer_of("failures") > 0 ? file.text_of("failures") : "",
                    wait.empty() ? "" : "in " + wait});
  }
  return headed_table(std::move(rows), "No transfers.");
}

std::function<Result<int>()> listing(const std::shared_ptr<ListFlags>& flags, const char* operation,
                                     ReportKind kind, std::string (*table)(const xml::Element&)) {
  return [=] {
    xml::Writer request{operation};
    request.add("project", flags->project).flag("active_only", flags->active);
    return flags->ask(request.finish()).map([&](const xml::Element& report) {
      print_now(flags->json ? report_json(kind, report) : table(report));
      return 0;
    });
  };
}

}  // namespace

Command tasks_command() {
  const auto flags = std::make_shared<ListFlags>();
  return {
      .name = "tasks",
      .help = "List the daemon's tasks",
      .options = flags->options({{"PROJECT", &flags->project, "Only this project's; \"local\" for batches"},
                                 {"--active", &flags->active, "Only those that have a process"}}),
      .run = listing(flags, "stoker_tasks", ReportKind::kTasks, task_table),
      .footer = "`stoker why TASK` says what a task waits for."};
}

Command projects_command() {
  const auto flags = std::make_shared<ListFlags>();
  return {.name = "projects",
          .help = "List the projects, with their tasks, shares and credit",
          .options = flags->options(),
          .run = listing(flags, "stoker_projects", ReportKind::kProjects, project_table)};
}

Command transfers_command() {
  const auto flags = std::make_shared<ListFlags>();
  return {.name = "transfers",
          .help = "List the downloads and uploads",
          .options = flags->options(),
          .run = listing(flags, "stoker_transfers", ReportKind::kTransfers, transfer_table),
          .footer = "`stoker retry` tries those that wait again now."};
}

}  // namespace stoker::client
