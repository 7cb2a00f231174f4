#include "sched/policy/world.h"

#include <algorithm>
#include <bit>

namespace stoker::sched::policy {
namespace {

/// Keeps three bits, so that tasks of nearly one size share a lane and the lanes stay few.
std::int64_t memory_class(Bytes memory) {
  const auto size = static_cast<std::uint64_t>(std::max<std::int64_t>(memory.count, 0));
  const int dropped = std::max(static_cast<int>(std::bit_width(size)) - 3, 0);
  return static_cast<std::int64_t>(size >> dropped << dropped);
}

Ticket ticket_of(Entry& entry) { return {entry.deadline(), entry.order, &entry}; }

}  // namespace

DeviceId Offer::place() const { return card != nullptr ? card->id() : kCpuId; }

double Entry::work_left() const {
  return size() * (1 - std::clamp(task.checkpoint.fraction_done, 0.0, 0.99));
}

const Offer* Lane::on(const Card* card) const {
  if (card == nullptr) return on_cpus;
  const auto found = std::ranges::find(on_cards, card, &Offer::card);
  return found != on_cards.end() ? *found : nullptr;
}

Seconds Process::run_time(Time now) const {
  return progress.run_time + (computes ? std::max(now - progress_at, Seconds{}) : Seconds{});
}

Card* World::card(DeviceId id) {
  const auto found = std::ranges::find(cards, id, &Card::id);
  return found != cards.end() ? &*found : nullptr;
}

const Card* World::card(DeviceId id) const {
  const auto found = std::ranges::find(cards, id, &Card::id);
  return found != cards.end() ? &*found : nullptr;
}

const Habits& World::habits(VersionId id) const {
  static const Habits none;
  const auto found = experience.habits.find(id);
  return found != experience.habits.end() ? found->second : none;
}

void World::wake_at(Time time) {
  if (time > now()) plan.next_look = std::min(plan.next_look.value_or(time), time);
}

void World::restack_lanes() {
  for (auto& [key, lane] : lanes) lane.stale = true;
  outlook.stale = true;
}

std::string label(const World& world, VersionId version) {
  const auto found = world.versions.find(version);
  if (found == world.versions.end()) return "the app";
  const AppVersion& facts = found->second.facts;
  std::string text = "app " + facts.app_name;
  if (!facts.plan_class.name.empty()) text += fmt::format(" ({})", facts.plan_class.name);
  const ProjectState& project = world.projects.at(facts.project);
  return project.local() ? text : fmt::format("{} of {}", text, project.facts.name);
}

void file_entry(World& world, Entry& entry) {
  const Task& task = entry.task;
  const LaneKey key{task.project,
                    task.app,
                    task.version,
                    task.cards,
                    memory_class(task.memory),
                    task.fpops_estimate.has_value()};
  Lane& lane = world.lanes[key];
  if (lane.members++ == 0) {
    lane.key = key;
    lane.project = &world.projects.at(task.project);
  }
  entry.lane = &lane;
}

void unfile_entry(World& world, Entry& entry) {
  for (Card& card : world.cards) {
    if (card.held_for == &entry) card.held_for = nullptr;
  }
  if (world.cpus_held_for == &entry) world.cpus_held_for = nullptr;
  if (--entry.lane->members == 0) world.lanes.erase(LaneKey{entry.lane->key});
  entry.lane = nullptr;
}

void enqueue(World& world, Entry& entry) {
  Lane& lane = *entry.lane;
  if (entry.task.deadline) world.outlook.stale = true;
  if (entry.not_before) {
    world.postponed.emplace(*entry.not_before, entry.task.id);
  } else if (entry.task.hold == Hold::kDownloading) {
    ++lane.downloading;
    lane.downloading_work += entry.work_left();
    lane.download_began.reset();
  } else if (entry.task.hold == Hold::kNone) {
    lane.ready.insert(lane.ready.end(), ticket_of(entry));
    lane.ready_work += entry.work_left();
  }
}

void dequeue(World& world, Entry& entry) {
  Lane& lane = *entry.lane;
  if (entry.not_before) {
    world.postponed.erase({*entry.not_before, entry.task.id});
  } else if (entry.task.hold == Hold::kDownloading) {
    lane.downloading_work = --lane.downloading > 0 ? lane.downloading_work - entry.work_left() : 0;
  } else if (entry.task.hold == Hold::kNone) {
    lane.ready.erase(ticket_of(entry));
    lane.ready_work = lane.ready.empty() ? 0 : lane.ready_work - entry.work_left();
    if (lane.ready.empty()) lane.waiting_since.reset();
  }
}

void requeue_postponed(World& world) {
  while (!world.postponed.empty() && world.postponed.begin()->first <= world.now()) {
    Entry& entry = world.entries.at(world.postponed.begin()->second);
    dequeue(world, entry);
    entry.not_before.reset();
    enqueue(world, entry);
  }
  if (!world.postponed.empty()) world.wake_at(world.postponed.begin()->first);
}

}  // namespace stoker::sched::policy
