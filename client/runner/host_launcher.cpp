#include "client/runner/host_launcher.h"

#include <algorithm>
#include <csignal>

#include "client/runner/app_info_origin.h"
#include "client/runner/app_process.h"
#include "client/runner/headroom.h"
#include "client/runner/remains.h"
#include "client/runner/slot.h"

namespace stoker::client {
namespace {

constexpr int kDescriptorsForAStart = 11;
constexpr int kDescriptorsToAdopt = 7;
/// With these, the tasks that run can still be collected, uploaded and reported.
constexpr int kDescriptorsInReserve = 12;
constexpr std::size_t kMostLinksMadeOnLoop = 64;

/// It keeps its slot as after an interruption, but tuning has to hear of a failure.
void blame_lost_server(ProcessExit& exit) {
  exit.excused = exit.lost_server = true;
  if (exit.kind != ProcessExit::Kind::kInterrupted) return;
  exit.kind = ProcessExit::Kind::kFailed;
  exit.message = "lost its MPS server";
}

}  // namespace

HostLauncher::HostLauncher(Loop& loop, const Path& data_dir, const Result<std::set<int>>& slots_in_use,
                           MpsHost mps_host)
    : loop_(loop),
      settings_{data_dir, private_program("stoker-keeper")},
      gauge_(loop),
      slots_(loop, data_dir, slots_in_use),
      idle_workers_(loop, [this] { on_idle_workers_changed(); }),
      mps_(loop, data_dir, std::move(mps_host),
           {.changed = [this] { on_idle_workers_changed(); },
            .obstacle = [this](coproc::DeviceId card, const std::string& why) { on_mps_obstacle(card, why); },
            .lost =
                [this](TaskId task) {
                  running_.at(task).lost_server = true;
                  on_mps_lost(task);
                }}) {
  raise_descriptor_limit();
  // libuv makes its threads for the first piece of work, and aborts if tasks have taken every process by
  // then.
  loop.in_background([] { return true; }, [](bool) {});
}

void HostLauncher::free_slot(int slot, TaskId task, std::optional<KeeperToken> leftover) {
  if (leftover) note_end_of_app(slot, settings_.data_dir);
  KeeperLink keeper{loop_, {}};
  if (!leftover || !keeper.connect(*leftover).value_or(true)) {
    if (leftover) end_remains(slot, *leftover);
    return slots_.give_back(slot, task);
  }
  keeper.send({SIGKILL, true});
  slots_.abandon(slot, task);
}

void HostLauncher::drop_failure(const Launch& launch, bool outputs_too) {
  ::unlink((launch.slot / kFinishName).c_str());
  if (outputs_too) remove_linked_outputs(launch.slot, launch.job);
}

void HostLauncher::fill_slot(const Launch& launch, Done then) {
  const bool copies = std::ranges::count(launch.job.files, SlotFile::Kind::kCopy, &SlotFile::kind) > 0;
  const bool has_past = !launch.job.boinc_app &&
                        (path_exists(launch.slot / kInitDataName) || path_exists(launch.job.results_folder));
  const bool checkpointed = launch.checkpoint.run_time > Seconds{};
  if (!copies && !has_past && launch.job.files.size() <= kMostLinksMadeOnLoop &&
      !slots_.has_work(launch.slot_number))
    return then(client::fill_slot(launch.slot, launch.job, checkpointed));
  slots_.work_in(
      launch.slot_number,
      [slot = launch.slot, job = launch.job, checkpointed] {
        return client::fill_slot(slot, job, checkpointed);
      },
      std::move(then));
}

void HostLauncher::sync_outputs(const Launch& launch, Done then) {
  slots_.work_in(
      launch.slot_number, [slot = launch.slot, job = launch.job] { return client::sync_outputs(slot, job); },
      std::move(then));
}

void HostLauncher::measure_disk(const Launch& launch, std::function<void(DiskUse)> then) {
  loop_.in_background(
      [launch, data_dir = settings_.data_dir] { return measure_disk_use(disk_terms(launch, data_dir)); },
      lifeline_.guard(std::move(then)));
}

void HostLauncher::free_disk(const Launch& launch, std::vector<StrayFile> strays, Done then) {
  const bool with_slot = slots_.belongs_to(launch.slot_number, launch.start.task);
  slots_.work_in(
      launch.slot_number,
      [launch, data_dir = settings_.data_dir, strays = std::move(strays), with_slot] {
        client::free_disk(disk_terms(launch, data_dir), strays, with_slot);
        return Result<>{};
      },
      std::move(then));
}

void HostLauncher::free_disk_of_runaways(const std::set<int>& watched,
                                         std::function<void(const std::string&)> tell_owner) {
  const std::vector<int> slots = slots_that_may_fill_disk(settings_.data_dir);
  for (const int slot : slots) {
    if (watched.contains(slot) || slots_.has_work(slot)) continue;
    const auto sentences = std::make_shared<std::vector<std::string>>();
    slots_.work_in(
        slot,
        [slot, sentences, sharers = static_cast<int>(slots.size()), data_dir = settings_.data_dir] {
          *sentences = free_disk_if_runaway(slot, sharers, data_dir);
          return Result<>{};
        },
        [sentences, tell_owner](const Result<>&) { std::ranges::for_each(*sentences, tell_owner); });
  }
}

Bytes HostLauncher::disk_room() const { return client::disk_room(settings_.data_dir / "slots"); }

void HostLauncher::end_remains(int slot, KeeperToken keeper) {
  // They are killed here and now, since the store is about to forget the token.
  if (!kill_remains(keeper)) return;
  slots_.work_in(
      slot,
      [keeper] {
        outwait_remains(keeper);
        return Result<>{};
      },
      [](const Result<>&) {});
}

Result<std::unique_ptr<TaskProcess>> HostLauncher::start(const Launch& described, WorkerWait wait,
                                                         const StoreToken& store, ProcessNews news) {
  STOKER_TRY(check_room());
  auto lease = described.start.mps_percent > 0 ? mps_.lease(described) : std::optional{MpsLease{}};
  STOKER_TRY(lease);
  if (!*lease) return nullptr;
  Launch launch = described;
  launch.mps_folder = (*lease)->folder;
  const std::string kind = process_kind(launch);
  auto worker = idle_workers_.take(kind);
  if (!worker) {
    if (idle_workers_.make_way(launch.start) && wait != WorkerWait::kNone) return nullptr;
    if (wait == WorkerWait::kComingOrLeaving && worker_is_coming(launch, kind)) return nullptr;
  }

  const bool had_worker = worker.has_value();
  const KeeperToken token = new_keeper_token();
  if (is_held_to_disk(launch.job)) STOKER_TRY(note_disk_terms(launch, token, settings_.data_dir));
  STOKER_TRY(note_servers_app(launch, settings_.data_dir));
  auto process = make_process(launch, news);
  const Result<> started = process->clear_record().and_then([&] { return store(token); }).and_then([&] {
    return process->start(token, patience, std::move(worker), std::move((*lease)->line));
  });
  // An idle worker may have died just now, which says nothing about this task.
  if (!started) note_end_of_app(launch.slot_number, settings_.data_dir);
  if (!started) return had_worker ? start(launch, wait, store, std::move(news)) : fail(started.error());
  running_[launch.start.task] = {process.get(), launch.slot_number, token, kind};
  mps_.add_client(launch);
  return process;
}

Result<Adoption> HostLauncher::adopt(const Launch& launch, KeeperToken token, Instant clock_origin,
                                     ProcessNews news) {
  // A process that is left alone is soon ended by its keeper, so this may use the reserve.
  STOKER_TRY(check_descriptors(kDescriptorsToAdopt));
  auto process = make_process(launch, std::move(news));
  const Result<bool> alive = process->adopt(token, clock_origin);
  STOKER_TRY(alive);
  if (*alive) STOKER_TRY(mps_.adopt_client(launch));
  if (*alive) running_[launch.start.task] = {process.get(), launch.slot_number, token};
  if (!*alive && process->lost_keeper()) end_remains(launch.slot_number, token);
  if (!*alive) note_end_of_app(launch.slot_number, settings_.data_dir);
  auto exit = *alive ? std::nullopt : std::optional{process->read_unseen_exit()};
  return Adoption{std::move(process), std::move(exit)};
}

Result<> HostLauncher::check_spare_processes(int count) { return check_processes(count); }

void HostLauncher::dismiss_idle_workers() {
  idle_workers_.dismiss_all();
  mps_.dismiss_all();
}

Result<> HostLauncher::check_room() const {
  return check_descriptors(kDescriptorsForAStart + (running_.empty() ? 0 : kDescriptorsInReserve));
}

bool HostLauncher::worker_is_coming(const Launch& launch, const std::string& kind) const {
  return idle_workers_.has_had(launch.start.version) && std::ranges::any_of(running_, [&](const auto& other) {
           return other.second.done_with_cards && other.second.kind == kind;
         });
}

std::unique_ptr<AppProcess> HostLauncher::make_process(const Launch& launch, ProcessNews news) {
  return std::make_unique<AppProcess>(loop_, settings_, gauge_, launch,
                                      tracking(launch.start, std::move(news)), [this] {
                                        std::vector<coproc::ParkingLoad> loads;
                                        for (const auto& [task, other] : running_) {
                                          if (auto load = other.process->parking_load())
                                            loads.push_back(std::move(*load));
                                        }
                                        return loads;
                                      });
}

/// Adds this launcher's own bookkeeping to what the engine does with the news.
ProcessNews HostLauncher::tracking(const sched::Start& start, ProcessNews news) {
  news.released = [this, task = start.task, released = news.released] {
    if (const auto own = running_.find(task); own != running_.end()) own->second.done_with_cards = true;
    released();
  };
  news.finished = [this, task = start.task, finished = news.finished](int exit_status) {
    if (exit_status != 0) mps_.doubt_server_of(task);
    finished(exit_status);
  };
  news.exited = [this, start, exited = news.exited](ProcessExit exit) {
    const Running ended = std::move(running_.extract(start.task).mapped());
    if (auto keeper = ended.process->take_resting()) {
      exit.process_stays = true;
      idle_workers_.add(std::move(*keeper), ended.process->status().pid, start,
                        ended.process->told_to_end() ? "" : ended.kind);
    } else if (ended.process->lost_keeper()) {
      end_remains(ended.slot, ended.keeper);
    }
    note_end_of_app(ended.slot, settings_.data_dir);
    mps_.remove_client(start.task, exit.kind);
    if (ended.lost_server) blame_lost_server(exit);
    exited(std::move(exit));
  };
  return news;
}

}  // namespace stoker::client
