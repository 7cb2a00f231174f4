#include "sched/policy/events.h"

#include "sched/policy/guests.h"
#include "sched/policy/leftovers.h"
#include "sched/policy/main_memory.h"
#include "sched/policy/orders.h"
#include "sched/policy/routes.h"

namespace stoker::sched::policy {
namespace {

/// Of a GPU task, once it has run long enough to tell.
std::optional<double> cpu_use(const Process& process, const Progress& progress) {
  const Seconds run = progress.run_time - process.first.run_time;
  const Seconds cpu = progress.cpu_time - process.first.cpu_time;
  if (process.cpu_work || process.released_at || run < Seconds{10} || cpu <= Seconds{}) return std::nullopt;
  return cpu / run;
}

void count_success(World& world, const Process& process, const Exit& exit) {
  // What comes after a release, be it sleep or work on a CPU, does not keep a card busy.
  if (process.released_at) {
    if (process.run_time_at_release) world.statistics.note_run_time(process, *process.run_time_at_release);
  } else if (exit.progress.run_time > Seconds{}) {
    world.statistics.note_run_time(process, exit.progress.run_time);
    if (const auto cpus = cpu_use(process, exit.progress))
      world.statistics.note_cpu_use(process.version, *cpus);
  } else {
    world.statistics.note_run_time(process, process.progress.run_time);
  }
  learn_memory(world, process, exit);
  // Tuning reads the card often enough to measure even short tasks.
  if (process.tuned)
    world.statistics.infer_video_memory(process.version, process.tuned->study->record().needs.gpu_ram);
  world.statistics.note_process_stays(process.version, exit.process_stays);
  for (const std::string& name : world.breaker.record_success(process)) {
    world.plan.notify(name + " has finished a task and is back in use.");
    world.queues.forget_routes();
  }
  world.fetch_history.end_backoff(process.entry->task.project, process.place());
}

void count_failure(World& world, const Process& process) {
  refresh_routes(world);
  const Offer* offer =
      process.cards.size() == 1 ? world.catalog.offer(process.version, process.place()) : nullptr;
  const bool only_tried = offer != nullptr && is_untried(world, *offer);
  const auto trip =
      only_tried ? world.breaker.record_failed_try(process) : world.breaker.record_failure(process);
  // Blaming one suspect may have cleared another.
  world.queues.forget_routes();
  if (!trip) return;
  const Version* version = world.catalog.version(process.version);
  Culprit culprit{trip->blames_card, trip->place, process.entry->project().facts.name,
                  version != nullptr ? version->facts.app_name : ""};
  world.plan.add(Notice{.text = trip->notice, .set_aside = std::move(culprit)});
  world.plan.want_statistics_saved();
  for (const Process* doomed : trip->doomed) stop(world, *doomed, trip->culprit + " is set aside");
}

}  // namespace

void note_gate(World& world, const Process& process) {
  world.statistics.note_gate(process, world.now());
  world.bookings.note_gate(process);
}

void note_progress(World& world, const Process& process, const Progress& progress) {
  if (!process.works()) return;
  world.bookings.note_progress(process, progress);
  world.work_meter.note_progress(process);
  if (const auto cpus = cpu_use(process, progress)) {
    if (!process.usage.cpus_are_stated) world.bookings.note_cpu_use(process, *cpus);
    world.statistics.note_cpu_use(process.version, *cpus);
  }
}

void note_checkpoint(World& world, const Process& process, const Progress& progress) {
  note_progress(world, process, progress);
  world.bookings.note_checkpoint(process);
  if (process.tuned) process.tuned->study->needs().checkpoints = true;
  world.queues.note_checkpoint(process.id(), progress, process.version, process.cards);
}

void note_release(World& world, const Process& process) {
  // One that has no card is a CPU task already.
  if (process.released_at || process.cards.empty()) return;
  world.work_meter.note_done(process);
  world.bookings.release(process, world.host.flops_per_cpu);
}

void note_finish(World& world, const Process& process, bool succeeded) {
  if (process.phase == Phase::kFinished) return;
  // A success counts only once the exit bears it out. So does a standby's failure, which may be no fault of
  // the task: the exit tells.
  const bool fails_now = !succeeded && process.phase != Phase::kStandby && !excuses_failure(process);
  if (succeeded) world.work_meter.note_done(process);
  world.plan.withdraw_stop(process.id());
  world.bookings.finish(process, fails_now);
  if (fails_now) count_failure(world, process);
}

void note_exit(World& world, TaskId id, const Exit& exit) {
  world.plan.withdraw_stop(id);
  world.card_checks.forget(id);
  world.strays.forget(id);
  const Process process = world.bookings.unbook(id);
  world.work_meter.note_exit(process, exit);
  if (exit.kind == Exit::Kind::kExcused && process.most_crowded &&
      world.suspects.note_failure(process, exit.retry_reason))
    world.queues.keep_alone(id);
  if (exit.kind == Exit::Kind::kSucceeded) count_success(world, process, exit);
  if (exit.kind == Exit::Kind::kFailed && !process.failure_counted) count_failure(world, process);
  if (exit.gives_up_again && process.entry->project().facts.traits.limits_failures)
    count_failure(world, process);
  if (exit.kind == Exit::Kind::kStandbyFailed) {
    world.queues.bar_from_standby(id);
    world.statistics.note_standby_failure(process.version, world.now());
  }
  if (world.catalog.version(process.version) == nullptr) forget_version(world, process.version);
  if (!runs_again(exit)) return forget_task(world, id, exit.kind, process.most_crowded.value_or(Sharing{}));
  const bool waits = exit.retry_after > Seconds{};
  world.queues.put_back(id, waits ? std::optional{world.now() + exit.retry_after} : std::nullopt,
                        exit.retry_reason);
}

void forget_task(World& world, TaskId id, Exit::Kind end, const Sharing& last) {
  world.suspects.close(id, end, last);
  world.work_meter.forget(id);
  world.queues.remove(id);
}

/// Of one that was adopted under MPS, the setting may be unknown.
bool excuses_failure(const Process& process) { return process.most_crowded || process.mps_percent > 0; }

bool runs_again(const Exit& exit) {
  return exit.kind == Exit::Kind::kInterrupted || exit.kind == Exit::Kind::kStandbyFailed ||
         exit.kind == Exit::Kind::kExcused;
}

}  // namespace stoker::sched::policy
