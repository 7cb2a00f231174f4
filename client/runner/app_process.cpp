#include "client/runner/app_process.h"

#include <fcntl.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "base/beneath.h"
#include "client/runner/assignment.h"
#include "client/runner/confinement.h"
#include "client/runner/disk_use.h"
#include "client/runner/init_data.h"
#include "client/runner/refusal.h"
#include "client/runner/slot.h"
#include "client/runner/stderr_limit.h"

namespace stoker::client {
namespace {

constexpr off_t kLongestComplaint = 16 << 10;

keeper::Orders orders_for(const Launch& launch, Seconds patience, bool confined) {
  keeper::Orders orders{.patience_seconds = static_cast<std::int32_t>(patience.count()),
                        .niceness = launch.job.niceness.value_or(0),
                        .set_niceness = launch.job.niceness.has_value(),
                        .idle_priority = launch.job.idle_priority,
                        .confined = confined,
                        .awaits_orphans = launch.job.orphans != Orphans::kKilled};
  for (const int cpu : launch.start.pinned_cpus) CPU_SET(cpu, &orders.cpus);
  return orders;
}

}  // namespace

AppProcess::AppProcess(Loop& loop, const RunnerSettings& settings, MemoryGauge& gauge, Launch launch,
                       ProcessNews news, ParkingLoads loads)
    : loop_(loop),
      settings_(settings),
      gauge_(gauge),
      launch_(std::move(launch)),
      news_(std::move(news)),
      parking_loads_(std::move(loads)),
      keeper_(loop,
              {.greeted = [this](keeper::Hello hello, UniqueFd gate) { greeted(hello, std::move(gate)); },
               .gone = [this] { report_exit(read_exit()); }}),
      gate_(loop, !launch_.start.standby,
            {.reached = news_.reached_gate,
             .passed = news_.passed_gate,
             .released = news_.released,
             .status = [this](std::string_view text) { take_status(text); }}),
      control_(loop, channels_, {.delivered = [this] { gate_.wake(); }, .stuck = news_.unresponsive}),
      meter_(launch_.checkpoint) {}

Path AppProcess::marker() const { return slot_marker(launch_.slot, launch_.start.task); }

Result<> AppProcess::clear_record() {
  auto file = open_regular(marker(), O_RDWR | O_CREAT);
  STOKER_TRY(file);
  record_ = std::move(*file);
  // This also takes the room now, since the disk may be full when the app ends.
  return write_all(record_, std::string(sizeof(keeper::Record), '\0'), marker());
}

Result<KeeperSetup> AppProcess::keeper_setup() const {
  constexpr int kAppend = O_WRONLY | O_CREAT | O_APPEND;
  const bool confined = launch_.job.confinement && confinement_available();
  auto variables =
      confined ? make_private_folders(launch_, settings_.data_dir) : std::map<std::string, std::string>{};
  STOKER_TRY(variables);
  auto environment = task_environment(launch_, std::move(*variables));
  STOKER_TRY(environment);
  // The task's last process may have left a FIFO or a link in place of a log.
  for (const std::string_view name : {kStdoutName, kStderrName}) {
    std::error_code error;
    const auto left = std::filesystem::symlink_status(launch_.slot / name, error);
    if (std::filesystem::exists(left) && !std::filesystem::is_regular_file(left))
      ::remove((launch_.slot / name).c_str());
  }
  auto out = launch_.job.boinc_app ? open_file("/dev/null", O_WRONLY)
                                   : open_regular(launch_.slot / kStdoutName, kAppend);
  STOKER_TRY(out);
  auto err = open_regular(launch_.slot / kStderrName, kAppend);
  STOKER_TRY(err);
  auto bounds = confined ? make_bounds(launch_, settings_) : Bounds{};
  STOKER_TRY(bounds);
  return KeeperSetup{settings_.keeper_program, launch_.slot,  std::move(*environment),    std::move(*out),
                     std::move(*err),          record_.get(), std::move(bounds->ruleset), {},
                     std::move(bounds->view)};
}

Result<> AppProcess::write_init_data() const {
  const Path file = launch_.slot / kInitDataName;
  // A running app may read it at any moment, and must find it whole.
  const Path draft = pids_.app_pid == 0 ? file : launch_.slot / "stoker_init_data";
  STOKER_TRY(create_file(draft, 0600).and_then([&](const UniqueFd& fd) {
    return write_all(fd, init_data_text(launch_, settings_.data_dir, pids_.keeper_pid), draft);
  }));
  return draft == file ? Result<>{} : move_path(draft, file);
}

Result<> AppProcess::start(KeeperToken token, Seconds patience, std::optional<RestingKeeper> resting,
                           UniqueFd mps_lease) {
  auto setup = keeper_setup();
  STOKER_TRY(setup);
  setup->mps_lease = std::move(mps_lease);
  setup->working_folder = launch_.job.working_folder;
  origin_ = resting ? Origin::kIdleWorker : Origin::kNewKeeper;
  old_stderr_bytes_ = ::lseek(setup->err.get(), 0, SEEK_END);
  if (resting) meter_.expect_status();
  const auto keeper_pid = keeper_.spawn(token, *setup, std::move(resting));
  STOKER_TRY(keeper_pid);
  pids_.keeper_pid = *keeper_pid;
  Result<> ordered = give_orders(patience, static_cast<bool>(setup->ruleset));
  if (!ordered) keeper_.hang_up();
  return ordered;
}

Result<> AppProcess::give_orders(Seconds patience, bool confined) {
  auto channels = Channels::create(launch_.slot);
  STOKER_TRY(channels);
  channels_ = std::move(*channels);
  STOKER_TRY(write_init_data());
  std::vector<std::string> argv{launch_.job.program};
  argv.insert(argv.end(), launch_.job.arguments.begin(), launch_.job.arguments.end());
  STOKER_TRY(keeper_.order(orders_for(launch_, patience, confined), argv));
  if (gate_.is_open()) meter_.start_clock(loop_.uptime());
  return {};
}

Result<bool> AppProcess::adopt(KeeperToken token, Instant clock_origin) {
  // The app may have deleted either file.
  auto record = open_regular(marker(), O_RDONLY);
  auto channels = Channels::open(launch_.slot);
  if (!record && record.error().shortage != Shortage::kNone) return fail(record.error());
  if (!channels && channels.error().shortage != Shortage::kNone) return fail(channels.error());
  if (record) record_ = std::move(*record);
  if (channels) channels_ = std::move(*channels);
  inherited_excuse_ = path_exists(launch_.slot / kExcuseName);
  if (gate_.is_open())
    meter_.start_clock(std::min(clock_origin + launch_.checkpoint.run_time, loop_.uptime()));
  Result<bool> alive = keeper_.connect(token);
  if (!alive.value_or(false)) return alive;
  // The client that died may have left it suspended, and a message that it has not read fills the channel.
  std::string unread = channels_.receive(Channel::kControl).value_or("");
  if (unread == "<suspend/>") unread.clear();
  channels_.send(Channel::kControl, unread.ends_with("<resume/>") ? unread : unread + "<resume/>");
  keeper_.send({SIGCONT});
  return true;
}

void AppProcess::greeted(keeper::Hello hello, UniqueFd gate) {
  pids_ = hello;
  gate_.attach(std::move(gate));
  if (told_to_end_ && !gate_.is_open()) gate_.revoke();
  news_.spawned(pids_.app_pid);
  if (parking_order_) call_probe();
  if (!launch_.job.boinc_app && launch_.assignment.cards.empty()) return;
  stderr_watch_ = watch_path(loop_, launch_.slot / kStderrName, [this] { look_for_finish_line(); });
  look_for_finish_line();
}

std::string AppProcess::last_words(off_t limit) const {
  const off_t added = size_beneath(launch_.slot, kStderrName).value_or(Bytes{}).count - old_stderr_bytes_;
  return read_tail(launch_.slot / kStderrName, added < 0 ? limit : std::min(added, limit)).value_or("");
}

std::optional<int> AppProcess::finish_line_of(int pid) const {
  return announced_finish(last_words(4096), pid);
}

bool AppProcess::look_for_finish_line() {
  const auto status = finish_line_of(pids_.app_pid);
  if (!status) return false;
  stderr_watch_.reset();
  news_.finished(*status);
  return true;
}

/// A script may go on for hours after a child of it has finished, so the file alone proves nothing. libstoker
/// writes no line, but keeps its lock on the slot until it exits.
void AppProcess::look_for_finish_file() {
  const auto status = pids_.app_pid == 0 ? std::nullopt : read_finish_file(launch_.slot);
  if (!status || look_for_finish_line()) return;
  if (slot_lock_holder(launch_.slot) == pids_.app_pid) return news_.finished(*status);
  if (!finish_file_at_) finish_file_at_ = meter_.progress(loop_.uptime()).run_time;
}

void AppProcess::open_gate() {
  gate_.open();
  meter_.start_clock(loop_.uptime());
}

void AppProcess::set_suspended(SuspendMode mode) {
  if (!std::exchange(clock_stopped_, mode != SuspendMode::kNone) && mode == SuspendMode::kNone) return;
  clock_stopped_ ? meter_.stop_clock(loop_.uptime()) : meter_.start_clock(loop_.uptime());
  const bool suspend = clock_stopped_ && mode != SuspendMode::kByDriver;
  const bool by_signal = mode == SuspendMode::kAtOnce || !listens();
  if ((!suspend || by_signal) && std::exchange(stopped_by_signal_, suspend) != suspend)
    keeper_.send({suspend ? SIGSTOP : SIGCONT});
  if ((suspend && by_signal) || std::exchange(asked_to_suspend_, suspend) == suspend) return;
  // One that has not gone out yet is cancelled by its opposite.
  if (!control_.withdraw(suspend ? "<resume/>" : "<suspend/>"))
    control_.send(suspend ? "<suspend/>" : "<resume/>");
}

void AppProcess::move_video_memory(coproc::ParkingOrder::Verb verb, Bytes size) {
  parking_order_ = {verb, size};
  for (const VisibleCard& card : launch_.assignment.cards) parking_order_->cards.push_back(card.device.uuid);
  if (pids_.app_pid != 0) call_probe();
}

std::optional<coproc::ParkingLoad> AppProcess::parking_load() const {
  if (!parking_call_ || parking_order_->verb != coproc::ParkingOrder::Verb::kPark) return std::nullopt;
  return coproc::ParkingLoad{parking_order_->size, parking_order_->cards, parking_order_->pids};
}

void AppProcess::call_probe() {
  parking_order_->ahead = parking_loads_();
  parking_order_->pids = process_tree(pids_.keeper_pid);
  parking_call_.emplace(loop_, *parking_order_, [this](coproc::ParkingAnswer answer) {
    parking_call_.reset();
    parking_order_.reset();
    news_.parking_answered(std::move(answer));
  });
}

void AppProcess::ask_to_end(EndRequest request) {
  set_suspended(SuspendMode::kNone);  // BOINC's library ignores a quit that finds it suspended.
  told_to_end_ = true;
  const bool by_signal = request != EndRequest::kLeaveStandby && !listens();
  keeper_.send({by_signal ? SIGTERM : 0, true});
  if (request == EndRequest::kLeaveStandby) return gate_.revoke();
  if (!by_signal) control_.send(request == EndRequest::kAbort ? "<abort/>" : "<checkpoint/><quit/>");
}

void AppProcess::kill() {
  told_to_end_ = true;
  // One on standby may find its gate shut, and exit with 0 before the signal is sent. That is no success.
  if (!gate_.is_open()) keeper_.send({0, true});
  keeper_.send({SIGKILL, true});
}

void AppProcess::abandon() {
  // Either the keeper has been stopped, or the app is stuck in a driver and dies as it comes out.
  if (pids_.app_pid > 0) ::kill(-pids_.app_pid, SIGKILL);
  if (pids_.keeper_pid > 0) ::kill(pids_.keeper_pid, SIGKILL);
  keeper_.hang_up();
  meter_.stop_clock(loop_.uptime());
  ProcessExit exit = read_exit();
  if (exit.kind == ProcessExit::Kind::kGaveUp) {
    exit.kind = ProcessExit::Kind::kInterrupted;
    exit.message = "did not end when it was killed, and has been left behind";
    exit.finish_status = read_finish_file(launch_.slot);
  }
  report_exit(std::move(exit));
}

void AppProcess::set_excusable(bool excusable) {
  if (inherited_excuse_ || excusable == excusable_) return;
  const Path note = launch_.slot / kExcuseName;
  if (!excusable) ::unlink(note.c_str());
  excusable_ = excusable && create_file(note).has_value();
}

void AppProcess::request_checkpoint() {
  if (listens()) control_.send("<checkpoint/>");
}

void AppProcess::notify(std::string message) {
  if (std::ranges::count(notes_, message) == 0) notes_.push_back(std::move(message));
}

Result<> AppProcess::update_init_data(std::string elements) {
  launch_.job.init_data = std::move(elements);
  STOKER_TRY(write_init_data());
  if (listens()) control_.send("<reread_app_info/>");
  return {};
}

void AppProcess::poll() {
  take_messages();
  const Bytes allowed = launch_.job.memory_bound.value_or(Bytes{});
  channels_.send(Channel::kHeartbeat, fmt::format("<heartbeat/><wss>{}</wss><max_wss>{}</max_wss>",
                                                  meter_.memory().count, allowed.count));
  if (!notes_.empty() && channels_.send(Channel::kDelivered, notes_.front())) notes_.pop_front();
  limit_stderr(loop_, launch_.slot / kStderrName);
  look_for_finish_file();
}

void AppProcess::take_messages() {
  if (const auto text = channels_.receive(Channel::kStatus)) take_status(*text);
  if (channels_.receive(Channel::kPosted)) news_.posted();
}

void AppProcess::take_status(std::string_view text) {
  // A message may lie in the channel for a second, and so be older than one that came through the gate.
  if (meter_.take_status(parse_app_status(text), gate_.in_use()))
    news_.checkpointed(meter_.progress(loop_.uptime()));
}

void AppProcess::measure() {
  if (pids_.app_pid == 0) return;
  if (!meter_.app_reports()) meter_.take_cpu_time(cpu_time_of_tree(pids_.keeper_pid));
  if (std::exchange(measuring_, true)) return;
  gauge_.measure(pids_.keeper_pid, lifeline_.guard([this](TreeMemory memory) {
    measuring_ = false;
    meter_.take_memory(memory);
  }));
}

ProcessStatus AppProcess::status() const {
  return {pids_.app_pid,   meter_.progress(loop_.uptime()), meter_.memory(),   listens(),
          finish_file_at_, meter_.last_memory().resident,   inherited_excuse_, meter_.last_memory().swapped};
}

ProcessExit AppProcess::read_exit() {
  const auto record = read_keeper_record(record_);
  // Once before the app's last messages, for their run time, and once after, for their CPU time.
  meter_.close(record, loop_.uptime());
  gate_.read();
  take_messages();
  meter_.close(record, loop_.uptime());
  ProcessExit exit =
      judge_exit({record, read_finish_file(launch_.slot),
                  parse_temporary_exit(read_tail(launch_.slot / kTemporaryExitName, 4096).value_or("")),
                  launch_.job.boinc_app, launch_.job.orphans == Orphans::kMustEnd});
  const bool never_began = origin_ != Origin::kAdopted && !record && pids_.app_pid == 0;
  if (never_began) exit = {ProcessExit::Kind::kInterrupted};
  if (never_began && origin_ == Origin::kNewKeeper && !told_to_end_) {
    exit.shortage = {fmt::format("{} ends as soon as it starts", settings_.keeper_program.native()),
                     Shortage::kOwnProgram};
  }
  if (exit.kind == ProcessExit::Kind::kFailed && launch_.job.confinement && confinement_available())
    exit.refusal = find_refusal(launch_, settings_, last_words(kLongestComplaint), *record);
  exit.disk_was_full =
      (record && record->disk_was_full) ||
      (origin_ == Origin::kAdopted && full_disk_was_freed_under(launch_.slot, settings_.data_dir));
  exit.progress = meter_.progress(loop_.uptime());
  exit.peak_memory = meter_.peak_memory();
  return exit;
}

/// Its keeper may have given up waiting for a client, and ended an app that hung after it had finished.
ProcessExit AppProcess::read_unseen_exit() {
  ProcessExit exit = read_exit();
  const auto record = read_keeper_record(record_);
  if (exit.kind != ProcessExit::Kind::kInterrupted || !exit.finish_status || !finish_line_of(record->app_pid))
    return exit;
  exit.exit_status = *exit.finish_status;
  exit.kind = exit.exit_status == 0 ? ProcessExit::Kind::kSucceeded : ProcessExit::Kind::kFailed;
  exit.message = exit.exit_status == 0 ? "" : fmt::format("exit status {}", exit.exit_status);
  return exit;
}

void AppProcess::report_exit(ProcessExit exit) {
  const auto exited = news_.exited;  // The call may destroy this process.
  exited(std::move(exit));
}

}  // namespace stoker::client
