#include "client/engine/task_run.h"

#include <algorithm>

#include "client/runner/assignment.h"

namespace stoker::client {

namespace effect = run::effect;
namespace event = run::event;

namespace {

/// At first, more than most apps need for their threads and children. It shrinks with each failure, so that a
/// broken app does fail on a host that never has many. The least leaves an app no room to make even one.
int spare_processes_wanted(int give_ups, bool alone) {
  return std::max(32 >> std::min(give_ups, 5), alone ? 3 : 8);
}

}  // namespace

TaskRun::TaskRun(const RunContext& context, sched::Start start, Post post)
    : context_(context),
      id_(start.task),
      start_(std::move(start)),
      post_(std::move(post)),
      deadline_(context.loop, [this] { post_(event::Deadline{}, false); }),
      slot_(record().slot),
      began_(context.loop.uptime()) {}

void TaskRun::take(const run::Event& event) {
  const Instant now = context_.loop.uptime();
  run::Step step = run::step(state_, event, now);
  const bool was_busy = run::holds_cards(state_);
  const bool loaded_cards = run::loads_cards(state_);
  state_ = std::move(step.next);
  step.deadline ? deadline_.start(*step.deadline - now) : deadline_.stop();
  if (std::holds_alternative<event::Exited>(event)) {
    process_.reset();
    context_.disk.process_ended(id_);
  }

  if (!was_busy && run::holds_cards(state_)) busy_since_ = now;
  if (was_busy && !run::holds_cards(state_) && context_.hooks.on_busy_interval)
    context_.hooks.on_busy_interval(busy_interval());
  const EngineHooks& hooks = context_.hooks;
  if (loaded_cards && !run::loads_cards(state_) && hooks.on_work_ceased) hooks.on_work_ceased(id_);
  if (!loaded_cards && run::loads_cards(state_) && hooks.on_work_began)
    hooks.on_work_began(start_, context_.sources.label_of(id_));
  for (const run::Effect& effect : step.effects)
    std::visit([this](const auto& own) { carry_out(own); }, effect);
}

Result<std::optional<event::Exited>> TaskRun::adopt() {
  launch_ = placed(
      context_.sources.describe(start_, context_.devices).value_or(Launch{start_, {}, {.boinc_app = true}}));
  Instant origin = record().clock_origin;
  if (record().halted || record().phase == run::StoredPhase::kParked)
    origin += context_.loop.uptime().time_since_epoch();
  auto adoption = context_.launcher.adopt(*launch_, *record().keeper, origin, news());
  STOKER_TRY(adoption);
  process_ = std::move(adoption->process);
  context_.disk.process_started(*launch_);
  if (record().halted && !adoption->exit)  // Adoption has let it run.
    context_.records.change(id_,
                            [this](TaskRecord& record) { write_clock(record, process_->status().progress); });
  ran_on_ = cards_in_words(launch_->assignment);
  return adoption->exit ? std::optional{exited(*adoption->exit)} : std::nullopt;
}

BusyInterval TaskRun::busy_interval() const { return {id_, cards(), busy_since_, context_.loop.uptime()}; }

// To the launcher.

void TaskRun::carry_out(const effect::FillSlot& /*effect*/) {
  WorkSource* source = context_.sources.source_of(id_);
  if (source != nullptr && !source->confirm_files(id_, slot_.has_value())) return post_(event::Stop{}, true);
  const Result<> disk = context_.shortages.disk_is_full() ? context_.shortages.check_disk() : Result<>{};
  auto described = disk.and_then([&] { return claim_slot(); }).and_then([&] {
    return context_.sources.describe(start_, context_.devices);
  });
  if (!described) return could_not_start(described.error());
  launch_ = placed(std::move(*described));
  if (launch_->start.mps_percent != start_.mps_percent)
    context_.scheduler.task_lacks_mps(
        id_, "BOINC's wrapper may drop the variables that lead to this card's server");
  context_.launcher.fill_slot(*launch_, lifeline_.guard([this](const Result<>& filled) {
    filled ? post_(event::SlotFilled{}, false) : could_not_start(filled.error());
  }));
}

void TaskRun::carry_out(const effect::StartProcess& effect) {
  launch_->start.standby = effect.standby;
  const auto store = [this](KeeperToken token) {
    return context_.records.change_now(id_, [&](TaskRecord& record) {
      record.cards = cards();
      record.keeper = token;
      record.phase = run::stored_phase(state_);
      record.mps_percent = launch_->start.mps_percent;
      write_clock(record, record.checkpoint);
    });
  };
  auto process = context_.launcher.start(*launch_, effect.wait, store, news());
  if (!process) return could_not_start(process.error());
  if (*process == nullptr) return;
  process_ = std::move(*process);
  context_.disk.process_started(*launch_);
  process_->set_excusable(context_.scheduler.excuses_failure(id_));
  ran_on_ = cards_in_words(launch_->assignment);
  const char* verb = effect.standby ? "standing by" : record().checkpointed ? "resumed" : "started";
  context_.sources.log_about(id_).info("{} on {}", verb, ran_on_);
  post_(event::ProcessStarted{}, true);
}

void TaskRun::carry_out(const effect::SyncOutputs& /*effect*/) {
  if (ran_on_.empty()) return post_(event::Synced{}, true);
  context_.launcher.sync_outputs(*launch_,
                                 lifeline_.guard([this](const Result<>& result) { synced(result); }));
}

void TaskRun::carry_out(const effect::FreeSlot& /*effect*/) {
  if (slot_) context_.launcher.free_slot(*slot_, id_, std::nullopt);
}

/// The files go before the store hears of it. After a crash in between, the process is found either to have
/// failed with its excuse, or to have been cut off.
void TaskRun::carry_out(const effect::DropFailure& effect) {
  const bool starts_over = !record().checkpointed && !effect.keeps_slot;
  context_.launcher.drop_failure(*launch_, starts_over);
  if (starts_over) {
    carry_out(effect::FreeSlot{});
    slot_.reset();
  }
  context_.records.note(id_, [&](TaskRecord& record) {
    record.slot = slot_;
    record.slot_in_doubt = effect.keeps_slot && !record.checkpointed;
  });
}

// To the process.

void TaskRun::carry_out(const effect::OpenGate& /*effect*/) { process_->open_gate(); }

void TaskRun::carry_out(const effect::SetSuspended& effect) { process_->set_suspended(effect.mode); }

void TaskRun::carry_out(const effect::MoveVideoMemory& effect) {
  process_->move_video_memory(effect.verb, effect.size);
}

void TaskRun::carry_out(const effect::AskToEnd& effect) { process_->ask_to_end(effect.request); }

void TaskRun::carry_out(const effect::Kill& /*effect*/) { process_->kill(); }

void TaskRun::carry_out(const effect::Abandon& /*effect*/) { process_->abandon(); }

// To the scheduler.

void TaskRun::carry_out(const effect::TellReleased& /*effect*/) {
  context_.scheduler.task_released(id_, context_.loop.moment());
}

void TaskRun::carry_out(const effect::TellFinished& effect) {
  if (!effect.succeeded) process_->set_excusable(context_.scheduler.excuses_failure(id_));
  context_.scheduler.task_finished(
      id_, effect.succeeded || !card_fault_.empty() || inherited_excuse() || record().slot_in_doubt,
      context_.loop.moment());
}

void TaskRun::carry_out(const effect::TellParking& effect) {
  context_.scheduler.parking_changed(id_, effect.news, context_.loop.moment());
  if (effect.news.kind != sched::ParkingNews::Kind::kParked) return;
  most_parked_ = std::max(most_parked_, Bytes{effect.news.size.count * std::ssize(start_.cards)});
  context_.statistics_changed();
}

void TaskRun::carry_out(const effect::Unbook& effect) {
  using enum sched::Exit::Kind;
  sched::Exit exit = effect.exit;
  if (exit.kind == kInterrupted || exit.kind == kStandbyFailed || exit.kind == kExcused)
    exit.progress = record().checkpoint;
  as_queued_ = context_.scheduler.find_task(id_);
  context_.scheduler.task_exited(id_, exit, context_.loop.moment());
  WorkSource* source = context_.sources.source_of(id_);
  if (exit.kind == kFailed && source != nullptr) source->task_failed(id_);
  context_.statistics_changed();
}

void TaskRun::carry_out(const effect::Unqueue& /*effect*/) {
  as_queued_ = context_.scheduler.find_task(id_);
  context_.scheduler.remove_task(id_);
}

// To the store and the task's source.

void TaskRun::carry_out(const effect::StorePhase& /*effect*/) {
  context_.records.change(id_, [this](TaskRecord& record) {
    record.phase = run::stored_phase(state_);
    write_clock(record, process_->status().progress);
  });
}

void TaskRun::carry_out(const effect::StoreAbort& effect) {
  context_.records.change(id_, [&](TaskRecord& record) { record.outcome = effect.outcome; });
}

void TaskRun::carry_out(const effect::Requeue& effect) {
  context_.records.change(id_, [&](TaskRecord& record) {
    record.keeper.reset();
    if (effect.gave_up) ++record.give_ups;
  });
  if (effect.unbooked && as_queued_) context_.scheduler.put_task(*as_queued_);
}

void TaskRun::carry_out(const effect::StartOver& /*effect*/) {
  carry_out(effect::FreeSlot{});
  context_.records.change(id_, [](TaskRecord& record) { record = {}; });
  if (!as_queued_) return;
  as_queued_->checkpoint = {};
  as_queued_->cards.clear();
  context_.scheduler.put_task(*as_queued_);
}

void TaskRun::carry_out(const effect::Deliver& effect) {
  Outcome outcome = effect.outcome;
  outcome.ran_on = ran_on_;
  if (context_.hooks.on_outcome && start_.version != VersionId{})
    context_.hooks.on_outcome(outcome.kind, start_.cards.empty() ? record().cards : cards());
  const auto conclude = [&](TaskRecord& record) {
    record.keeper.reset();
    record.outcome = outcome;
  };
  context_.records.change(id_, conclude, [&context = context_, id = id_] { hand_to_source(context, id); });
}

// To the rest of the client.

void TaskRun::carry_out(const effect::SuspectCards& /*effect*/) {
  if (!start_.cards.empty() && context_.hooks.on_failure_on_card) context_.hooks.on_failure_on_card();
}

void TaskRun::carry_out(const effect::RunFewer& effect) {
  if (effect.shortage != DiskWatch::bygone_shortage()) context_.limiter.run_fewer(effect.shortage);
}

void TaskRun::carry_out(const effect::Say& effect) {
  const Log log = context_.sources.log_about(id_);
  effect.severity == Severity::kNotice ? log.notice("{}", effect.text) : log.info("{}", effect.text);
}

Result<> TaskRun::claim_slot() {
  Launcher& launcher = context_.launcher;
  if (slot_ && record().version == start_.version && launcher.slot_belongs_to(*slot_, id_)) return {};
  carry_out(effect::FreeSlot{});
  const Result<int> taken = launcher.take_slot(id_);
  slot_ = taken ? std::optional{*taken} : std::nullopt;
  context_.records.note(id_, [&](TaskRecord& record) {
    record = {.slot = slot_, .version = start_.version, .give_ups = record.give_ups};
  });
  return taken.map([](int /*slot*/) {});
}

Launch TaskRun::placed(Launch launch) const {
  launch.slot_number = slot_.value_or(0);
  launch.slot = context_.launcher.slot_path(launch.slot_number);
  launch.checkpoint = record().checkpoint;
  return launch;
}

/// News that changes no state goes straight to whoever needs it.
ProcessNews TaskRun::news() {
  return {
      .spawned =
          [this](int pid) {
            if (run::is_booked(state_)) context_.scheduler.task_spawned(id_, pid);
          },
      .reached_gate =
          [this] {
            if (run::is_booked(state_)) context_.scheduler.task_reached_gate(id_, context_.loop.moment());
            context_.reconsider();
          },
      // Until now it has only been loading.
      .passed_gate = [this] { busy_since_ = context_.loop.uptime(); },
      .released = [this] { post_(event::CardsReleased{}, false); },
      .finished = [this](int exit_status) { finished(exit_status); },
      .checkpointed = [this](const sched::Progress& progress) { note_checkpoint(progress); },
      .posted =
          [this] {
            if (WorkSource* source = context_.sources.source_of(id_)) source->app_posted(id_, launch_->slot);
          },
      .unresponsive = [this] { post_(event::Unresponsive{}, false); },
      .parking_answered =
          [this](coproc::ParkingAnswer answer) { post_(event::ParkingAnswered{std::move(answer)}, false); },
      .exited = [this](ProcessExit exit) { post_(exited(std::move(exit)), true); },
  };
}

void TaskRun::note_checkpoint(const sched::Progress& progress) {
  context_.records.change(id_, [&](TaskRecord& record) {
    record.checkpointed = true;
    record.checkpoint = progress;
    record.give_ups = 0;
    write_clock(record, progress);
  });
  if (run::is_booked(state_)) context_.scheduler.task_checkpointed(id_, progress, context_.loop.moment());
  context_.reconsider();
}

/// A library may not pass on that the disk was the cause.
void TaskRun::could_not_start(const Error& error) {
  const Result<> disk = error.shortage == Shortage::kNone ? context_.shortages.check_disk() : Result<>{};
  post_(event::CouldNotStart{disk ? error : disk.error()}, true);
}

void TaskRun::finished(int exit_status) {
  const Result<> host = exit_status != 0 && run::is_at_work(state_) ? check_host() : Result<>{};
  post_(event::Finished{exit_status, host ? std::nullopt : std::optional{host.error()}}, false);
}

/// An app may be quicker to fail than the driver is to tell why.
void TaskRun::synced(const Result<>& result) {
  const auto* syncing = std::get_if<run::Syncing>(&state_);
  const bool failed_by_itself =
      syncing != nullptr && syncing->outcome.kind == Outcome::Kind::kFailed && !record().outcome;
  if (!failed_by_itself || start_.cards.empty() || !context_.hooks.hear_from_cards)
    return post_(event::Synced{result}, false);
  context_.hooks.hear_from_cards(lifeline_.guard([this, result] {
    post_(event::Synced{result, card_fault_}, false);
  }));
}

event::Exited TaskRun::exited(ProcessExit exit) const {
  if (exit.disk_was_full) context_.disk.note_full();
  const Result<> host = exit.kind == ProcessExit::Kind::kFailed ? check_host() : Result<>{};
  if (!host) exit.shortage = host.error();
  if (most_parked_ > Bytes{})
    exit.peak_memory = std::max(exit.peak_memory - most_parked_, process_->status().memory);
  exit.excused = exit.excused || inherited_excuse() || context_.scheduler.excuses_failure(id_) ||
                 (record().slot_in_doubt && !exit.temporary);
  WorkSource* source = context_.sources.source_of(id_);
  const bool bad_outputs = exit.kind == ProcessExit::Kind::kSucceeded && source != nullptr && launch_ &&
                           !source->outputs_look_right(id_, launch_->slot);
  // Few apps check their writes.
  if (const Result<> disk = bad_outputs ? check_disk() : Result<>{}; !disk) {
    exit.kind = ProcessExit::Kind::kFailed;
    exit.message = "did not write its outputs";
    exit.shortage = disk.error();
  }
  return {std::move(exit), record().give_ups, bad_outputs, card_fault_};
}

bool TaskRun::inherited_excuse() const { return process_ && process_->status().inherited_excuse; }

Result<> TaskRun::check_disk() const {
  return context_.shortages.check_disk().and_then([this] { return context_.disk.check_since(id_, began_); });
}

/// An app that fails does not say what it lacked, so the host is asked.
Result<> TaskRun::check_host() const {
  STOKER_TRY(check_disk());
  // The others that failed with it may have given their processes back by now.
  STOKER_TRY(context_.limiter.check_processes_since(began_));
  const bool alone = context_.limiter.count_processes() <= 1;
  return context_.launcher.check_spare_processes(spare_processes_wanted(record().give_ups, alone));
}

void TaskRun::write_clock(TaskRecord& record, const sched::Progress& progress) const {
  record.halted = std::holds_alternative<run::Halted>(state_);
  const bool stands = record.halted || run::stored_phase(state_) == run::StoredPhase::kParked;
  record.clock_origin = (stands ? Instant{} : context_.loop.uptime()) - progress.run_time;
}

const TaskRecord& TaskRun::record() const {
  static const TaskRecord none;
  const OfferedTask* task = context_.records.find(id_);
  return task == nullptr ? none : task->record;
}

std::vector<coproc::DeviceId> TaskRun::cards() const {
  std::vector<coproc::DeviceId> ids;
  for (const sched::AssignedCard& assigned : start_.cards) ids.push_back(assigned.card);
  return ids;
}

void hand_to_source(const RunContext& context, TaskId id) {
  const OfferedTask* task = context.records.find(id);
  if (task == nullptr) return;
  const TaskRecord record = task->record;  // The source may remove the task.
  const Outcome& outcome = *record.outcome;
  const Log log = context.sources.log_about(id);
  if (outcome.kind == Outcome::Kind::kSucceeded) {
    log.info("finished after {}", to_string(outcome.run_time));
  } else {
    log.info("{}: {}", outcome.kind == Outcome::Kind::kFailed ? "failed" : "aborted", outcome.message);
  }
  const bool has_slot = record.slot && context.launcher.slot_belongs_to(*record.slot, id);
  context.sources.source_of(id)->collect(id, outcome,
                                         has_slot ? context.launcher.slot_path(*record.slot) : Path{});
}

}  // namespace stoker::client
