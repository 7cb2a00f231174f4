#include "client/cli/batch_follow.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/printable.h"
#include "base/text.h"
#include "base/xml/percent.h"
#include "client/batch/task_output.h"
#include "client/cli/batch_report.h"
#include "client/cli/quantities.h"
#include "client/cli/report_json.h"
#include "client/runner/task_cards.h"

namespace stoker::client {
namespace {

using Stopwatch = std::chrono::steady_clock;

constexpr int kNotAllDone = 1;
constexpr int kTimedOut = 124;  // As timeout(1) has it.
constexpr Seconds kBetweenLooks{0.2};
/// A long batch takes the daemon a while to count, and it has better things to do.
constexpr int kRestForEachAnswer = 20;
constexpr Seconds kTimeToRestart{60};
constexpr Seconds kLongestStallWithinTask{30};

/// A connection that outlasts a restart of the daemon.
class Follower {
 public:
  explicit Follower(const ReportFlags& flags) : flags_(flags), daemon_(flags.connect()) {}

  Result<xml::Element> ask(std::string_view operation, Seconds patience = kTimeToRestart) {
    STOKER_TRY(daemon_);
    const auto began = Stopwatch::now();
    auto report = fetch_report(*daemon_, operation);
    answered_in_ = Stopwatch::now() - began;
    // The first new connection may still reach the daemon that is leaving.
    for (int tries = answered_ ? 2 : 0; !report && tries > 0; --tries) {
      daemon_ = flags_.connect(patience);
      STOKER_TRY(daemon_);
      report = fetch_report(*daemon_, operation);
    }
    answered_ = true;
    return report;
  }

  void rest(Seconds most = Seconds::max()) const {
    std::this_thread::sleep_for(std::min(std::max(kBetweenLooks, kRestForEachAnswer * answered_in_), most));
  }

 private:
  const ReportFlags& flags_;
  Result<rpc::Caller> daemon_;
  bool answered_ = false;
  Seconds answered_in_{};
};

struct WaitFlags : BatchFlags {
  bool watches = false;
  std::string timeout;
};

bool is_within_task_with_cards() {
  const char* cards = std::getenv(kTaskCardsVariable);
  return cards != nullptr && *cards != '\0';
}

/// On a screen it writes over the last line. Elsewhere it prints one when the counts have changed.
bool show_progress(const WaitFlags& flags, const xml::Element& batch, std::string& last) {
  const std::string line = batch_line(batch);
  if (!flags.json && has_screen())
    return print_now(own_controls("\r\x1b[K\x1b[?7l") + line + own_controls("\x1b[?7h"));
  std::string counts;
  for (const char* key : {"done", "failed", "cancelled", "running", "waiting", "paused", "held"})
    counts += batch.text_of(key) + ' ';
  if (std::exchange(last, counts) == counts) return true;
  return print_now(flags.json ? report_json(ReportKind::kBatch, batch, true) : line + "\n");
}

Result<int> conclude_wait(const WaitFlags& flags, const xml::Element& batch, Follower& daemon) {
  if (flags.watches && !flags.json && has_screen()) print_now(own_controls("\r\x1b[K"));
  print_now(flags.json ? report_json(ReportKind::kBatch, batch, flags.watches) : batch_text(batch));
  if (!batch.flag_of("ended")) return kTimedOut;
  if (batch.text_of("state") != "done") return kNotAllDone;
  return daemon.ask(flags.request("stoker_batch_edits").finish()).map(tell_of_edits);
}

Result<int> wait_for_batch(const WaitFlags& flags) {
  const auto timeout =
      flags.timeout.empty() ? Result<Seconds>{Seconds::max()} : read_duration("--timeout", flags.timeout);
  STOKER_TRY(timeout);
  const auto began = Stopwatch::now();
  const auto time_left = [&] { return *timeout - Seconds{Stopwatch::now() - began}; };
  auto stalled_since = began;
  Follower daemon{flags};
  for (std::string last;; daemon.rest(time_left())) {
    const auto batch =
        daemon.ask(flags.request("stoker_batches").finish(), std::min(kTimeToRestart, time_left()));
    STOKER_TRY(batch);
    if (batch->flag_of("ended") || time_left() <= Seconds{}) return conclude_wait(flags, *batch, daemon);
    if (flags.watches && !show_progress(flags, *batch, last)) return kNotAllDone;
    if (batch->text_of("state") != "waiting") stalled_since = Stopwatch::now();
    if (flags.timeout.empty() && is_within_task_with_cards() &&
        Stopwatch::now() - stalled_since > kLongestStallWithinTask) {
      return fail(
          "the batch does not start, and may need the card of the task that waits for it here; run it in the "
          "foreground, where it gets that card, or give a --timeout");
    }
  }
}

Command waiting_command(std::string name, std::string help, bool watches) {
  const auto flags = std::make_shared<WaitFlags>();
  flags->watches = watches;
  return {
      .name = std::move(name),
      .help = std::move(help),
      .options = flags->options_with_name(
          {{"--timeout", &flags->timeout, "Give up after this long: 90s, 2h. The batch goes on", "TIME"}}),
      .run = [flags] { return wait_for_batch(*flags); },
      .footer =
          "The exit status is 0 if every task is done, 1 if the batch has ended otherwise or an edit has\n"
          "outdated its results, and 124 after --timeout. Ctrl-C leaves the batch running."};
}

struct OutputFlags : BatchFlags {
  std::string task;
  bool follow = false;
  bool errors = false;
};

std::string output_json(const std::string& task, bool ended, const std::string& text) {
  using Json = nlohmann::ordered_json;
  return Json{{"task", task}, {"ended", ended}, {"text", text}}.dump(-1, ' ', false,
                                                                     Json::error_handler_t::replace) +
         "\n";
}

/// A file or a pipe gets the bytes as they are, since they are a result. On a terminal, each redrawing of a
/// progress bar gets a line.
bool print_task_bytes(std::string_view bytes) {
  if (::isatty(STDOUT_FILENO) == 0) return write_all(UniqueFd{::dup(STDOUT_FILENO)}, bytes, {}).has_value();
  return print_now(replace_all(replace_all(bytes, "\r\n", "\n"), "\r", "\n"));
}

Result<int> show_task_output(const OutputFlags& flags) {
  Follower daemon{flags};
  std::string task = flags.task;
  std::string unsent;
  for (std::int64_t offset = 0;;) {
    xml::Writer request = flags.request("stoker_task_output");
    request.add("task", xml::percent_encode(task)).add("offset", offset).flag("stderr", flags.errors);
    const auto piece = daemon.ask(request.finish());
    STOKER_TRY(piece);
    task = xml::percent_decode(piece->text_of("task"));
    offset = piece->integer_of("offset").value_or(0);
    const std::string bytes = from_hex_digits(piece->text_of("bytes"));
    if (flags.json) unsent += bytes;
    if (!flags.json && !print_task_bytes(bytes)) return 0;
    if (!bytes.empty()) continue;
    const bool ended = piece->flag_of("ended");
    const bool last = ended || !flags.follow;
    if (flags.json && (last || !unsent.empty()) &&
        !print_now(output_json(task, ended, std::exchange(unsent, {}))))
      return 0;
    if (last) return 0;
    daemon.rest();
  }
}

}  // namespace

int tell_of_edits(const xml::Element& look) {
  const std::string edits = look.text_of("edits");
  if (edits.empty()) return 0;
  fmt::print(stderr, "{}\n", edits);
  return kNotAllDone;
}

Command batch_wait_command() { return waiting_command("wait", "Wait until a batch has ended", false); }

Command batch_watch_command() {
  return waiting_command("watch", "Show a batch's progress until it has ended", true);
}

Command batch_output_command() {
  const auto flags = std::make_shared<OutputFlags>();
  return {.name = "output",
          .help = "Print what a task has written to its standard output so far",
          .options = flags->options_with_name(
              {{"TASK", &flags->task, "As its folder of results is called (default: the one that runs)"},
               {"-f,--follow", &flags->follow, "Go on with more as it comes, until the task has ended"},
               {"--stderr", &flags->errors, "Its standard error instead"}}),
          .run = [flags] { return show_task_output(*flags); },
          .footer = "Python holds back what it prints to a file, unless it has -u or PYTHONUNBUFFERED=1."};
}

}  // namespace stoker::client
