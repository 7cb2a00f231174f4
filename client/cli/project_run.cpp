#include "client/cli/project_run.h"

#include <algorithm>
#include <csignal>

#include "base/text.h"
#include "client/batch/last_look.h"
#include "client/cli/dry_run.h"
#include "client/cli/progress.h"
#include "client/cli/stop_signals.h"
#include "client/protocol/url.h"
#include "client/store/lock.h"
#include "client/submission/courier.h"
#include "client/submission/travel_check.h"

namespace stoker::client {
namespace {

using submission::Trouble;

constexpr Seconds kShortestPause{0.25};
constexpr Seconds kLongestPause{30};
constexpr Seconds kQuietBeforeHint{120};
/// A server whose database is just going refuses all sorts of things, and so does one that is still at work
/// on the same request.
constexpr int kRefusalsBorne = 3;

class ProjectRun {
 public:
  ProjectRun(Loop& loop, submission::Channel& channel, Store& store, const Batch& batch,
             const submission::ServerApp& app, const ForegroundOptions& options)
      : loop_(loop),
        channel_(channel),
        store_(store),
        request_(batch.request),
        options_(options),
        app_name_(app.name),
        outlet_(loop, options.json ? stderr : stdout),
        books_(loop, store, absolute_path("."), request_,
               Log{[this](const LogEntry& entry) { say(entry.text); }}),
        courier_(channel, books_, batch, app, data_dir_, absolute_path(".")),
        display_(
            loop, [] { return ProgressDisplay::Running{}; }, tally_, outlet_) {
    courier_.on_result = [this](const LocalResult& result) { return note_result(result); };
  }

  /// `whole` still has its inputs or points.
  Result<int> run(BatchRequest whole, const int& signal) {
    const Instant began = loop_.uptime();
    const auto admitted = options_.project.cancel ? courier_.admit_sent() : courier_.admit();
    STOKER_TRY(admitted);
    tally_.admitted = *admitted;
    tally_.again = request_.again;
    for (const std::string& note : admitted->notes) fmt::print(stderr, "note: {}\n", note);
    if (admitted->queued > 0 && !options_.project.cancel)
      say(fmt::format("Running {} of {} at {}", count_of(admitted->queued, "task"), app_name_,
                      channel_.url()));
    const Result<> outcome = options_.project.cancel ? cancel() : follow();
    books_.close();
    display_.close();
    const bool all_done = outcome && tally_.failures.empty() && tally_.left() == 0;
    LocalTables tables{store_.db()};
    const LastLook edits = all_done && !ran_.empty() && !cancelled_
                               ? look_for_edits(std::move(whole), ran_, tables, data_dir_)
                               : LastLook{};
    tally_.elapsed = loop_.uptime() - began;
    tally_.what_is_left = describe_rest();
    std::fputs((options_.json ? run_summary_json : run_summary)(tally_, {}).c_str(), stdout);
    std::fflush(stdout);
    if (!edits.words.empty()) say(edits.words);
    outlet_.drain();
    if (signal != 0 && !outcome) return kSignalBase + signal;
    if (!outcome) fmt::print(stderr, "stoker: {}\n", outcome.error().message);
    return outcome && tally_.failures.empty() && !edits.outdated ? 0 : kSomeFailed;
  }

 private:
  void say(std::string_view line) const { ProgressDisplay::say(outlet_, line); }

  [[nodiscard]] bool has_halted() const {
    return request_.terms.halt_after && std::ssize(tally_.failures) >= *request_.terms.halt_after;
  }

  bool note_result(const LocalResult& result) {
    if (result.outcome.kind == Outcome::Kind::kSucceeded) {
      ++tally_.succeeded;
      ran_.insert(result.name);
    } else {
      tally_.failures.push_back(result);
    }
    if (!result.outcome.ran_on.empty()) ++tally_.hosts[result.outcome.ran_on];
    display_.task_ended(result);
    return options_.project.cancel || !has_halted();
  }

  [[nodiscard]] std::string describe_rest() const {
    const std::string tasks = count_of(tally_.left(), "task");
    if (cancelled_) {
      return fmt::format("Called off {}; the same command{} sends what is left anew.", tasks,
                         options_.project.cancel ? " without --cancel" : "");
    }
    if (courier_.unsent() > 0) return "";
    std::vector<std::string> dropped;
    if (request_.again) dropped.emplace_back("--again");
    if (options_.project.detach) dropped.emplace_back("--detach");
    return fmt::format("The server carries on with {}; the same command{} waits for the results.", tasks,
                       dropped.empty() ? "" : " without " + join(dropped, " and "));
  }

  /// Repeats `step` through outages.
  Result<> persist(const std::function<Result<>()>& step) {
    bool is_away = false;
    int refusals = 0;
    for (Seconds pause = kShortestPause;; pause = std::min(2 * pause, kLongestPause)) {
      Result<> done = step();
      if (done && is_away) say("The server answers again.");
      if (done || channel_.interrupted()) return done;
      const Trouble trouble = done.error().shortage == Shortage::kNone ? channel_.trouble() : Trouble::kNone;
      if (trouble != Trouble::kOutage && trouble != Trouble::kRefused) return done;
      if (trouble == Trouble::kRefused && ++refusals > kRefusalsBorne)
        return fail("{} refuses: {}", channel_.url(), done.error().message);
      if (trouble == Trouble::kOutage && !std::exchange(is_away, true))
        say(fmt::format("Waiting for the server: {}", done.error().message));
      channel_.pause(pause);
    }
  }

  Result<> cancel() {
    if (!has_halted()) STOKER_TRY(persist([&] { return courier_.collect(); }));
    return persist([&] { return courier_.cancel(); }).map([&] { cancelled_ = true; });
  }

  Result<> follow() {
    Instant last_news = loop_.uptime();
    bool hinted = false;
    for (;;) {
      STOKER_TRY(persist([&] { return courier_.send(); }));
      const Instant asked = loop_.uptime();
      const std::size_t ended = tally_.ended();
      STOKER_TRY(persist([&] { return courier_.collect(); }));
      if (has_halted()) return cancel();
      if (courier_.open() == 0 || (options_.project.detach && courier_.unsent() == 0)) return {};
      const Instant now = loop_.uptime();
      const bool has_news = tally_.ended() > ended;
      if (has_news) last_news = now;
      if (courier_.on_hosts() == 0 && now - last_news > kQuietBeforeHint && !std::exchange(hinted, true))
        say("No host has a task of this batch. On one that should, `stoker update URL` says why.");
      // The less happens, and the longer the server takes to say so, the less often it is asked.
      const Seconds pause = (now - last_news) / 8 + (has_news ? Seconds{} : 3 * (now - asked));
      channel_.pause(std::clamp(pause, kShortestPause, kLongestPause));
    }
  }

  Loop& loop_;
  submission::Channel& channel_;
  Store& store_;
  const BatchRequest& request_;
  const ForegroundOptions& options_;
  std::string app_name_;
  mutable Outlet outlet_;
  Path data_dir_ = request_.out / kRunFolderName;
  submission::Books books_;
  submission::Courier courier_;
  RunTally tally_;
  ProgressDisplay display_;
  std::set<std::string> ran_;  ///< The tasks that have succeeded.
  bool cancelled_ = false;
};

/// All that can be refused without sending anything is.
Result<int> show_project_dry_run(submission::Channel& channel, const Batch& batch,
                                 const submission::ServerApp& app, Loop& loop, bool json) {
  STOKER_TRY(submission::check_app_fits(app, batch));
  const auto plan = plan_without_running(batch, loop);
  STOKER_TRY(plan);
  std::vector<const LocalTask*> rows;
  for (const LocalTask& row : plan->wanted) rows.push_back(&row);
  auto notes = submission::Sender{channel, batch.request, app, absolute_path(".")}.check(rows, true);
  STOKER_TRY(notes);
  std::ranges::move(submission::notes_on_app(app, batch), std::back_inserter(*notes));
  for (const std::string& note : *notes) fmt::print(stderr, "note: {}\n", note);
  return show_dry_run(batch, loop, json, app.manifest ? app.manifest->classes : "").map([] { return 0; });
}

Result<int> run_with_channel(Loop& loop, submission::Channel& channel, const Batch& batch, BatchRequest whole,
                             const ForegroundOptions& options, const int& signal) {
  const std::string name =
      pack::server_name(options.project.app.empty() ? batch.app.name : options.project.app);
  const auto app = submission::find_app(channel, name, batch);
  STOKER_TRY(app);
  if (options.dry_run) return show_project_dry_run(channel, batch, *app, loop, options.json);
  const Path data_dir = batch.request.out / kRunFolderName;
  if (options.project.cancel && !path_exists(data_dir))
    return fail("no batch has been sent from {}", batch.request.out.native());
  STOKER_TRY(make_folders(batch.request.out));
  const auto lock = lock_data_dir(data_dir);
  STOKER_TRY(lock);
  const auto store = Store::open(loop, data_dir / kStoreName);
  STOKER_TRY(store);
  return ProjectRun{loop, channel, **store, batch, *app, options}.run(std::move(whole), signal);
}

}  // namespace

Result<int> run_on_project(BatchRequest request, const ForegroundOptions& options) {
  if (!options.dir.empty()) return fail("--dir cannot go to a server: each host follows its own rules");
  STOKER_TRY(submission::check_options_travel(request));
  const auto url = protocol::canonical_url(protocol::https_by_default(options.project.url));
  STOKER_TRY(url);
  const auto batch = check_batch(request);
  STOKER_TRY(batch);
  const auto key = options.project.account_key();
  STOKER_TRY(key);
  if (!url->starts_with("https:") && !url->starts_with("http://127.") &&
      !url->starts_with("http://localhost"))
    fmt::print(stderr, "warning: without https, the account key crosses the network as plain text\n");

  Loop loop;
  submission::Channel channel{loop, *url, *key};
  int signal = 0;
  const auto watches = watch_stop_signals(loop, [&](int number) {
    signal = number;
    channel.interrupt();
  });
  std::signal(SIGPIPE, SIG_IGN);
  auto status = run_with_channel(loop, channel, *batch, std::move(request), options, signal);
  while (loop.working()) loop.wait();
  return status || signal == 0 ? status : kSignalBase + signal;
}

}  // namespace stoker::client
