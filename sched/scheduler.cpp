#include "sched/scheduler.h"

#include <algorithm>

#include "sched/policy/answers.h"
#include "sched/policy/claims.h"
#include "sched/policy/demand.h"
#include "sched/policy/estimate.h"
#include "sched/policy/events.h"
#include "sched/policy/explain.h"
#include "sched/policy/invariants.h"
#include "sched/policy/leftovers.h"
#include "sched/policy/lesser_cards.h"
#include "sched/policy/main_memory.h"
#include "sched/policy/orders.h"
#include "sched/policy/outlook.h"
#include "sched/policy/parking.h"
#include "sched/policy/pauses.h"
#include "sched/policy/readings.h"
#include "sched/policy/routes.h"
#include "sched/policy/stages.h"
#include "sched/policy/tuning_books.h"
#include "sched/policy/work_fetch.h"

namespace stoker::sched {

using namespace policy;

namespace {

/// How long loaded statistics wait for their versions and projects, from the next decision on.
constexpr Seconds kWaitForVersions{600};

}  // namespace

struct Scheduler::State {
  World world;
  Reservations reserved;                 ///< As the last decision left them.
  std::uint64_t obeyed_revision = 0;     ///< Of the catalog: no running task breaks a rule of that time.
  bool awaits_versions = false;          ///< Statistics have been loaded...
  std::optional<Instant> awaited_until;  ///< ...and lose their leftovers then.

  void move_clock(Moment now) {
    const Seconds passed = world.clock.move_to(now);
    world.shares.charge(world.bookings.processes(), passed);
    world.work_meter.pass_time(passed);
  }

  const Process* process(TaskId id, Moment now) {
    move_clock(now);
    return world.bookings.find(id);
  }

  /// Makes what is derived from the events agree with them.
  void catch_up(Moment now) {
    move_clock(now);
    world.queues.catch_up(world.now(), world.clock.date());
    if (world.breaker.end_pauses()) world.queues.forget_routes();
    refresh_routes(world);
    world.shares.recount(world.bookings.processes());
    world.video_memory.catch_up();
  }

  void drop_unclaimed_statistics() {
    if (!awaited_until) awaited_until = world.now() + kWaitForVersions;
    if (world.now() < *awaited_until) return;
    for (const VersionId id : leftover_versions(world)) forget_version(world, id);
    for (const ProjectId id : leftover_projects(world)) forget_project(world, id);
    awaits_versions = false;
  }

  void end(TaskId id, const Exit& exit) {
    if (const Process* booked = world.bookings.find(id)) {
      reserved.drop(*booked->entry);
      note_exit(world, id, exit);
    } else if (const Entry* entry = world.queues.find(id); entry != nullptr && !runs_again(exit)) {
      reserved.drop(*entry);
      forget_task(world, id, Exit::Kind::kAborted);
    }
  }
};

Scheduler::Scheduler() : state_(std::make_unique<State>()) {}
Scheduler::~Scheduler() = default;

void Scheduler::set_host(Host host) {
  state_->world.host = std::move(host);
  state_->world.catalog.mark_stale();
}

void Scheduler::set_devices(std::vector<coproc::Device> devices) {
  World& world = state_->world;
  std::set<DeviceId> measured;
  for (const coproc::Device& device : devices) {
    const Card* known = world.bookings.card(device.id);
    if (device.free_memory && (known == nullptr || device.free_memory != known->device.free_memory))
      measured.insert(device.id);
  }
  world.bookings.set_cards(std::move(devices));
  world.video_memory.set_cards(world.bookings.cards());
  find_lesser_cards(world);
  world.catalog.mark_stale();
  for (const DeviceId id : measured) {
    const Card& card = *world.bookings.card(id);
    if (card.device.free_memory) measure_memory(world, card, *card.device.free_memory, {});
  }
}

void Scheduler::set_rules(Rules rules) {
  state_->world.rules = std::move(rules);
  find_lesser_cards(state_->world);
  state_->world.catalog.mark_stale();
  state_->reserved.keep_places_under({});
}

void Scheduler::set_pauses(Pauses pauses) {
  state_->world.pauses = std::move(pauses);
  state_->world.queues.forget_routes();
}

void Scheduler::set_claims(Claims claims, Moment now) {
  state_->move_clock(now);
  take_claims(state_->world, std::move(claims));
}

void Scheduler::set_process_limit(std::optional<ProcessLimit> limit) {
  state_->world.process_limit = std::move(limit);
}

void Scheduler::set_mps_obstacle(coproc::DeviceId card, std::string obstacle) {
  state_->world.studies.set_mps_obstacle(card, std::move(obstacle));
  state_->world.catalog.mark_stale();
}

void Scheduler::set_readings(std::span<const coproc::Reading> readings, Moment now) {
  state_->move_clock(now);
  take_readings(state_->world, readings);
}

void Scheduler::put_project(Project project) {
  World& world = state_->world;
  const ProjectId id = project.id;
  world.catalog.put_project(std::move(project));
  world.shares.open_account(id, world.catalog);
  world.fetch_history.open(id);
}

void Scheduler::remove_project(ProjectId id) {
  World& world = state_->world;
  std::vector<TaskId> tasks;
  for (const auto& [task, entry] : world.queues.entries()) {
    if (entry.task.project == id) tasks.push_back(task);
  }
  for (const TaskId task : tasks) remove_task(task);
  std::vector<VersionId> versions;
  for (const auto& [version_id, version] : world.catalog.versions()) {
    if (version.facts.project == id) versions.push_back(version_id);
  }
  for (const VersionId version : versions) remove_version(version);
  world.catalog.remove_project(id);
  forget_project(world, id);
}

void Scheduler::put_version(AppVersion version) {
  if (!state_->world.catalog.projects().contains(version.project)) put_project({.id = version.project});
  state_->world.catalog.put_version(std::move(version));
}

void Scheduler::remove_version(VersionId id) {
  state_->world.catalog.remove_version(id);
  forget_version(state_->world, id);
}

void Scheduler::put_task(Task task) {
  World& world = state_->world;
  const ProjectId project = task.project;
  const std::optional<VersionId> version = task.version;
  const std::optional<Time> deadline = task.deadline;
  if (!world.catalog.projects().contains(project)) put_project({.id = project});
  if (world.queues.put(std::move(task), world.catalog.project(project)))
    world.fetch_history.note_new_task(project, version, deadline);
}

void Scheduler::hold_task(TaskId id, Hold hold) { state_->world.queues.hold(id, hold); }

void Scheduler::drain_task(TaskId id, bool drain) {
  Bookings& bookings = state_->world.bookings;
  if (const Process* process = bookings.find(id)) bookings.set_draining(*process, drain);
}

void Scheduler::remove_task(TaskId id) { state_->end(id, {Exit::Kind::kAborted}); }

std::optional<Start> Scheduler::adopt(TaskId id, VersionId version, std::span<const coproc::DeviceId> cards,
                                      Moment now, int mps_percent) {
  state_->catch_up(now);
  World& world = state_->world;
  const Entry* entry = world.queues.find(id);
  const Version* known = world.catalog.version(version);
  if (entry == nullptr || !entry->waiting || known == nullptr) return std::nullopt;
  std::vector<const Offer*> team;
  for (const DeviceId place : cards.empty() ? std::span{&kCpuId, 1} : cards) {
    const auto offer = std::ranges::find(known->offers, place, &Offer::place);
    if (offer == known->offers.end() || offer->refusal) return std::nullopt;
    team.push_back(&*offer);
  }
  return book(world, *entry, team, Bookings::Arrival::kAdopted, mps_percent);
}

void Scheduler::task_spawned(TaskId id, int pid) {
  Bookings& bookings = state_->world.bookings;
  if (const Process* process = bookings.find(id)) bookings.note_pid(*process, pid);
}

void Scheduler::task_lacks_mps(TaskId id, std::string obstacle) {
  if (const Process* process = state_->world.bookings.find(id))
    note_missing_mps(state_->world, *process, std::move(obstacle));
}

void Scheduler::task_reached_gate(TaskId id, Moment now) {
  if (const Process* process = state_->process(id, now)) note_gate(state_->world, *process);
}

void Scheduler::task_progressed(TaskId id, const Progress& progress, Moment now) {
  const Process* process = state_->process(id, now);
  if (process == nullptr) return;
  note_progress(state_->world, *process, progress);
  take_glimpse(state_->world, *process);
}

void Scheduler::task_measured(TaskId id, Bytes memory) {
  if (const Process* process = state_->world.bookings.find(id)) note_memory(state_->world, *process, memory);
}

void Scheduler::task_checkpointed(TaskId id, const Progress& progress, Moment now) {
  if (const Process* process = state_->process(id, now)) note_checkpoint(state_->world, *process, progress);
}

void Scheduler::task_released(TaskId id, Moment now) {
  if (const Process* process = state_->process(id, now)) note_release(state_->world, *process);
}

void Scheduler::task_finished(TaskId id, bool succeeded, Moment now) {
  if (const Process* process = state_->process(id, now)) note_finish(state_->world, *process, succeeded);
}

void Scheduler::parking_changed(TaskId id, const ParkingNews& news, Moment now) {
  state_->catch_up(now);
  if (const Process* process = state_->world.bookings.find(id)) note_parking(state_->world, *process, news);
}

void Scheduler::task_exited(TaskId id, const Exit& exit, Moment now) {
  state_->move_clock(now);
  state_->end(id, exit);
}

bool Scheduler::excuses_failure(TaskId id) const {
  const Process* process = state_->world.bookings.find(id);
  return process != nullptr && policy::excuses_failure(*process);
}

Plan Scheduler::decide(Moment now) {
  State& state = *state_;
  World& world = state.world;
  state.catch_up(now);
  if (state.awaits_versions) state.drop_unclaimed_statistics();

  watch_heat_and_yield(world);
  tune(world);
  reshare_cards(world);
  watch_deadlines(world);
  shed_memory(world);
  obey_pauses(world);
  evict(world);
  if (state.obeyed_revision != world.catalog.revision() && enforce_rules(world))
    state.obeyed_revision = world.catalog.revision();
  Reservations reserved = reserve_limits(world);
  restore_parked(world, reserved);
  promote_standbys(world, reserved);
  look_at_loads(world);
  place_on_cards(world, reserved);
  run_released_tasks(world);
  shed_cpu_work(world);
  place_on_cpus(world, reserved);
  preempt(world, reserved);
  give_up_parked(world, reserved);
  start_standbys(world, reserved);
  want_cards(world);
  watch_tasks(world);

  state.reserved = std::move(reserved);
  return world.plan.take();
}

FetchPlan Scheduler::plan_fetch(std::span<const FetchSource> sources, Moment now, Availability availability) {
  World& world = state_->world;
  world.fetch_history.set_sources(sources);
  world.fetch_history.set_availability(availability);
  state_->catch_up(now);
  FetchDecision decision = plan_requests(world, state_->reserved);
  world.fetch_history.set_refilling(std::move(decision.refilling));
  const std::vector<WorkRequest>& by_id = decision.plan.requests;
  FetchPlan plan{.look_again_in = decision.plan.look_again_in, .give_back = versions_to_give_back(world)};
  for (const FetchSource& source : sources) {
    const auto request = std::ranges::find(by_id, source.project, &WorkRequest::project);
    plan.requests.push_back(request != by_id.end() ? *request : WorkRequest{source.project});
  }
  return plan;
}

void Scheduler::fetch_answered(const WorkRequest& asked, const PerResource<int>& tasks_received, Moment now) {
  state_->catch_up(now);
  World& world = state_->world;
  if (world.catalog.projects().contains(asked.project)) record_answer(world, asked, tasks_received);
}

std::vector<Supply> Scheduler::supplies(Moment now) {
  state_->catch_up(now);
  return policy::supplies(state_->world, state_->reserved);
}

double Scheduler::recent_credit(std::string_view url) const {
  for (const auto& [id, project] : state_->world.catalog.projects()) {
    if (matches(url, project.facts)) return state_->world.shares.recent_credit(project);
  }
  return 0;
}

void Scheduler::clear_fetch_backoff(ProjectId id) {
  if (state_->world.catalog.projects().contains(id)) state_->world.fetch_history.end_backoffs(id);
}

std::vector<Explanation> Scheduler::explain(std::string_view name, Moment now) {
  state_->catch_up(now);
  return policy::explain(state_->world, state_->reserved, name);
}

std::optional<Pause> Scheduler::pause_of(coproc::DeviceId card) const {
  const Pause* pause = pause_on(state_->world, state_->world.bookings.card(card));
  return pause != nullptr ? std::optional{*pause} : std::nullopt;
}

std::vector<std::pair<std::string, Seconds>> Scheduler::cost_of_stop(std::optional<coproc::DeviceId> card,
                                                                     Moment now) {
  state_->move_clock(now);
  std::vector<std::pair<std::string, Seconds>> costs;
  for (const auto& [id, process] : state_->world.bookings.processes()) {
    const Seconds lost = lost_by_stop(state_->world, process);
    if (lost > Seconds{} && (!card || process.is_on(*card)))
      costs.emplace_back(process.entry->task.name, lost);
  }
  return costs;
}

bool Scheduler::would_park(TaskId id) const {
  refresh_routes(state_->world);
  const Process* process = state_->world.bookings.find(id);
  return process != nullptr && policy::would_park(state_->world, *process);
}

std::optional<Task> Scheduler::find_task(TaskId id) const {
  const Entry* entry = state_->world.queues.find(id);
  return entry == nullptr ? std::nullopt : std::optional{entry->task};
}

std::optional<Seconds> Scheduler::time_left(TaskId id) const {
  World& world = state_->world;
  refresh_routes(world);
  if (const Process* process = world.bookings.find(id)) return outlook(world, *process);
  const Entry* entry = world.queues.find(id);
  return entry != nullptr ? outlook(world, *entry) : std::nullopt;
}

std::optional<Seconds> Scheduler::time_limit(TaskId id) const {
  const Entry* entry = state_->world.queues.find(id);
  return entry != nullptr ? entry->time_limit : std::nullopt;
}

std::optional<Bytes> Scheduler::memory_limit(TaskId id) const {
  const Entry* entry = state_->world.queues.find(id);
  const Bytes most = most_memory(state_->world.host);
  return entry != nullptr && is_on_last_try(*entry) && most > Bytes{} ? std::optional{most} : std::nullopt;
}

std::string Scheduler::save_statistics() const {
  return state_->world.statistics.to_text() + state_->world.shares.to_text() +
         state_->world.breaker.to_text();
}

void Scheduler::load_statistics(std::string_view text) {
  for (const StoredLine& line : read_stored_lines(text)) {
    state_->world.statistics.load(line);
    state_->world.shares.load(line);
    state_->world.breaker.load(line);
  }
  state_->awaits_versions = true;
  state_->awaited_until.reset();
}

std::vector<TuningReport> Scheduler::tuning() const {
  refresh_routes(state_->world);
  return tuning_reports(state_->world);
}

bool Scheduler::forget_tuning(std::string_view key) { return forget_study(state_->world, key); }

std::string Scheduler::save_tuning() const { return state_->world.studies.to_text(); }

void Scheduler::load_tuning(std::string_view text) {
  state_->world.studies.load(text);
  state_->world.catalog.mark_stale();
}

std::uint64_t Scheduler::tuning_revision() const { return state_->world.studies.revision(); }

std::vector<std::string> Scheduler::check_invariants() const {
  return broken_invariants(state_->world, state_->reserved, state_->awaits_versions);
}

}  // namespace stoker::sched
