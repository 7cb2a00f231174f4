#include "client/cli/status.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/printable.h"
#include "base/text.h"
#include "client/cli/report.h"
#include "client/cli/report_json.h"
#include "client/cli/status_text.h"

namespace stoker::client {
namespace {

constexpr std::chrono::seconds kBetweenFrames{1};
// The other screen, without a cursor and without wrapping; and back.
constexpr std::string_view kEnterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view kLeaveScreen = "\x1b[?7h\x1b[?25h\x1b[?1049l";

struct StatusFlags : ReportFlags {
  bool watch = false;
};

Result<xml::Element> fetch_status(const StatusFlags& flags) {
  auto daemon = flags.connect();
  STOKER_TRY(daemon);
  auto status = fetch_report(*daemon, "<stoker_status/>");
  STOKER_TRY(status);
  const auto log = fetch_report(*daemon, "<stoker_log><most>3</most><notices_only/></stoker_log>");
  STOKER_TRY(log);
  for (const xml::Element* notice : log->find_all("messages"))
    status->children.emplace_back(*notice).name = "notices";
  return status;
}

void leave_screen(int signal) {
  [[maybe_unused]] const ssize_t written = ::write(STDOUT_FILENO, kLeaveScreen.data(), kLeaveScreen.size());
  if (signal != SIGTSTP) ::_exit(0);
  ::raise(SIGSTOP);
  [[maybe_unused]] const ssize_t again = ::write(STDOUT_FILENO, kEnterScreen.data(), kEnterScreen.size());
}

/// Counts characters, and not the bytes of colours.
std::string cut_to_width(std::string_view line, std::size_t width) {
  for (std::size_t at = 0, column = 0; at < line.size(); ++at) {
    if (line[at] == '\x1b') {
      at = std::min(line.find('m', at), line.size());
    } else if ((line[at] & 0xc0) != 0x80 && ++column == width) {
      return fmt::format("{}…{}", line.substr(0, at), own_controls("\x1b[0m"));
    }
  }
  return std::string{line};
}

/// Writes over the last frame. Clearing the screen first would flicker.
std::string as_frame(std::string_view text) {
  winsize size{};
  const std::size_t height =
      ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 1 ? size.ws_row : 24;
  const std::vector<std::string_view> lines = split(trim(text), '\n');
  const std::size_t shown = std::min(lines.size(), height - 1);
  std::string frame = own_controls("\x1b[H");
  for (std::size_t row = 0; row < shown; ++row)
    frame += own_controls("\x1b[2K") + cut_to_width(lines[row], size.ws_col) + "\n";
  const std::string more = shown < lines.size() ? count_of(lines.size() - shown, "more line") + "; " : "";
  return frame + own_controls("\x1b[J") + Palette{}(Palette::Tone::kFaint, more + "Ctrl-C ends the watch");
}

Result<int> show_status(const StatusFlags& flags) {
  const bool on_screen = flags.watch && !flags.json && has_screen();
  auto status = fetch_status(flags);
  STOKER_TRY(status);
  if (on_screen) {
    for (const int signal : {SIGINT, SIGTERM, SIGQUIT, SIGTSTP}) std::signal(signal, leave_screen);
    print_now(own_controls(kEnterScreen));
  }
  for (;; std::this_thread::sleep_for(kBetweenFrames), status = fetch_status(flags)) {
    // On a screen, the watch waits out a restart of the daemon.
    if (!on_screen) STOKER_TRY(status);
    std::string text = !status      ? status.error().message
                       : flags.json ? report_json(ReportKind::kStatus, *status, flags.watch)
                                    : status_text(*status, Palette{});
    if (flags.watch && !flags.json) text = on_screen ? as_frame(text) : fmt::format("{}\n", text);
    if (!print_now(text) || !flags.watch) return 0;
  }
}

}  // namespace

Command status_command() {
  const auto flags = std::make_shared<StatusFlags>();
  return {.name = "status",
          .help = "Show each card with its tasks and its temperature, or why it is idle",
          .options = flags->options({{"-w,--watch", &flags->watch, "Keep it up to date, until Ctrl-C"}}),
          .run = [flags] { return show_status(*flags); },
          .footer = "With --watch, --json prints one report a line, each second."};
}

}  // namespace stoker::client
