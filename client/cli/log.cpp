#include "client/cli/log.h"

#include <thread>

#include "base/xml/writer.h"
#include "client/cli/report.h"
#include "client/cli/report_json.h"

namespace stoker::client {
namespace {

constexpr std::chrono::milliseconds kBetweenLogPolls{500};

struct LogFlags : ReportFlags {
  int lines = 50;
  bool follow = false;
  bool notices = false;
};

std::string log_line(const xml::Element& message) {
  const Palette paint;
  const std::string project = message.text_of("project");
  return fmt::format("{} [{}] {}{}\n",
                     paint(Palette::Tone::kFaint, to_string(from_unix(message.real_of("time").value_or(0)))),
                     project.empty() ? "---" : project,
                     message.flag_of("notice") ? paint(Palette::Tone::kNotable, "Notice: ") : "",
                     message.text_of("text"));
}

Result<int> show_log(const LogFlags& flags) {
  if (flags.lines < 0) return fail("--lines cannot be {}; give 0 or more", flags.lines);
  auto daemon = flags.connect();
  STOKER_TRY(daemon);
  for (std::optional<std::int64_t> seen;; std::this_thread::sleep_for(kBetweenLogPolls)) {
    xml::Writer request{"stoker_log"};
    seen ? request.add("after", *seen) : request.add("most", flags.lines);
    const auto report = fetch_report(*daemon, request.flag("notices_only", flags.notices).finish());
    STOKER_TRY(report);
    seen = report->integer_of("latest").value_or(0);
    std::string text;
    for (const xml::Element* message : report->find_all("messages")) {
      text += flags.json ? report_json(ReportKind::kMessage, *message, true) : log_line(*message);
    }
    if (flags.json && !flags.follow) text = report_json(ReportKind::kLog, *report);
    if (!print_now(text) || !flags.follow) return 0;
  }
}

}  // namespace

Command log_command() {
  const auto flags = std::make_shared<LogFlags>();
  return {
      .name = "log",
      .help = "Show the daemon's latest messages",
      .options = flags->options({{"-n,--lines", &flags->lines, "How many (default: 50; it keeps 2000)", "N"},
                                 {"-f,--follow", &flags->follow, "Go on with new ones as they come"},
                                 {"--notices", &flags->notices, "Only those that you may have to act on"}}),
      .run = [flags] { return show_log(*flags); },
      .footer = "With --follow, --json prints one message a line."};
}

}  // namespace stoker::client
