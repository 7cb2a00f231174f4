#include "client/cli/control.h"

#include "base/text.h"
#include "base/xml/writer.h"
#include "client/cli/quantities.h"
#include "client/cli/report.h"
#include "client/cli/report_json.h"

namespace stoker::client {
namespace {

constexpr std::size_t kMostTasksNamed = 5;
constexpr const char* kTargetHelp =
    "host, gpus or network; a card's id, PCI address or model; a project's name or URL; a task or its "
    "input's name";

struct ControlFlags : ReportFlags {
  std::string verb;
  std::vector<std::string> names;
  std::string duration;
  bool yes = false;
};

Result<double> read_pause_length(std::string_view typed) {
  const auto length = read_duration("--for", typed);
  STOKER_TRY(length);
  if (length->count() < 1) return fail("--for must be at least 1s; leave it out for a pause without an end");
  return length->count();
}

std::string fate_in_pause(const xml::Element& task) {
  const bool loses = task.real_of("lost_seconds") >= 1;
  std::string loss =
      loses ? fmt::format("loses up to {}, the work since its last checkpoint", span_in(task, "lost_seconds"))
            : "loses no work";
  if (!task.flag_of("parks")) return loss;
  return loses ? "is parked and loses no work; if parking fails, it " + loss : "is parked and " + loss;
}

std::string effect_lines(const std::string& verb, const xml::Element& target) {
  const auto tasks = target.find_all("tasks");
  if (verb == "abort") return "";
  std::string text;
  for (std::size_t index = 0; index < std::min(tasks.size(), kMostTasksNamed); ++index) {
    const xml::Element& task = *tasks[index];
    text +=
        fmt::format("  {} {}\n", task.text_of("name"),
                    verb == "drain" ? "stops at its next checkpoint, or at its end" : fate_in_pause(task));
  }
  if (tasks.size() <= kMostTasksNamed) return text;
  double lost = 0;
  for (const xml::Element* task : tasks)
    lost += task->flag_of("parks") ? 0 : task->real_of("lost_seconds").value_or(0);
  return fmt::format("{}  and {} more{}\n", text, tasks.size() - kMostTasksNamed,
                     lost >= 1 ? fmt::format("; {} is lost in all", to_string(Seconds{lost})) : "");
}

std::string control_text(const std::string& verb, const xml::Element& report) {
  const char* done = verb == "pause"   ? "Paused"
                     : verb == "drain" ? "Draining"
                     : verb == "abort" ? "Aborted"
                                       : "Resumed";
  std::string text;
  for (const xml::Element* target : report.find_all("targets")) {
    const bool wholesale = verb == "abort" && target->text_of("kind") != "task";
    const std::string until = time_in(*target, "until");
    text += fmt::format(
        "{} {}{}{}.\n{}", done, wholesale ? count_of(target->find_all("tasks").size(), "task") + " of " : "",
        target->text_of("text"), until.empty() ? "" : " until " + until, effect_lines(verb, *target));
  }
  for (const xml::Element* pause : report.find_all("still_paused"))
    text += fmt::format("Still paused: {}\n", pause->text);
  return text;
}

Result<int> send_order(const ControlFlags& flags) {
  xml::Writer request{"stoker_control"};
  request.add("verb", flags.verb).flag("confirmed", flags.yes);
  if (flags.names.empty()) request.add("name", "host");
  for (const std::string& name : flags.names) request.add("name", name);
  if (!flags.duration.empty()) {
    STOKER_TRY(
        read_pause_length(flags.duration).map([&](double seconds) { request.add("duration", seconds); }));
  }
  return flags.ask(request.finish()).map([&](const xml::Element& report) {
    print_now(flags.json ? report_json(ReportKind::kControl, report) : control_text(flags.verb, report));
    return 0;
  });
}

Command control_command(const std::string& verb, std::string help, std::string footer) {
  const auto flags = std::make_shared<ControlFlags>();
  flags->verb = verb;
  const bool aborts = verb == "abort";
  std::vector<Option> own{{.name = "NAME",
                           .target = &flags->names,
                           .help = fmt::format("{}{}", kTargetHelp, aborts ? "" : " (default: host)"),
                           .required = aborts}};
  if (aborts) own.push_back({"--yes", &flags->yes, "Needed for anything but tasks named one by one"});
  if (verb == "pause" || verb == "drain") {
    own.push_back(
        {"--for", &flags->duration, "Resume after this long: 45min, 2h. Not for projects or tasks", "TIME"});
  }
  return {.name = verb,
          .help = std::move(help),
          .options = flags->options(std::move(own)),
          .run = [flags] { return send_order(*flags); },
          .footer = std::move(footer),
          .aliases = verb == "pause" ? std::vector<std::string>{"suspend"} : std::vector<std::string>{}};
}

}  // namespace

Command pause_command() {
  return control_command(
      "pause", "Stop the host, a card, a project or a task now",
      "A task that cannot be parked loses the work since its last checkpoint; `stoker drain` loses none.");
}

Command drain_command() {
  return control_command("drain", "Pause, but let each running task reach its next checkpoint",
                         "It returns at once. `stoker status` shows what is still running.");
}

Command resume_command() {
  return control_command("resume", "Undo a pause or a drain", "It also lists whatever else is still paused.");
}

Command abort_command() {
  return control_command(
      "abort", "End tasks for good",
      "For a card that means the tasks now on it; for a project or the host, all unfinished ones.");
}

}  // namespace stoker::client
