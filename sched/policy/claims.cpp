#include "sched/policy/claims.h"

#include <tuple>

#include "sched/policy/rank.h"
#include "sched/policy/room.h"
#include "sched/policy/stages.h"

namespace stoker::sched::policy {
namespace {

/// For so long, a card on which a task has just run is known to be as good as it was.
constexpr Seconds kStaysOurs{10};

bool is_own_work(const Queue& queue) { return queue.project->facts.traits.own_work; }

/// Video memory that others hold is no reason to pass over a daemon's card, since the daemon takes its own
/// along. Nor is it one to hand the card back, or the two would pass it to and fro.
bool could_start_on(const World& world, const Queue& queue, const Offer& offer) {
  const Card& card = *offer.card;
  if (card.is_cpu() || share_in_use(card) > 0) return false;
  const bool claimed = world.owners.claimed(card.id());
  const bool with_daemon = world.owners.with_daemon(card.id());
  if (claimed && with_daemon) return true;
  const auto reason = Room{world, {}}.obstacle(queue.head(), offer);
  return !reason || (reason->cause == Cause::kVideoMemoryTaken && (claimed || with_daemon));
}

std::vector<const Offer*> idle_cards_for(const World& world, const Queue& queue) {
  std::vector<const Offer*> idle = queue.on_cards;
  std::erase_if(idle, [&](const Offer* offer) { return !could_start_on(world, queue, *offer); });
  return idle;
}

/// How many of its tasks could start now, if there were cards for all.
std::size_t tasks_to_start(const Queue& queue) {
  std::size_t tasks = queue.ready.size();
  for (const Limit* limit : queue.on_cards.front()->limits) {
    if (!limit->on_each) tasks = std::min(tasks, static_cast<std::size_t>(limit->most));
  }
  return tasks;
}

void want_idle_cards(const World& world, const Queue& queue, std::set<DeviceId>& wanted) {
  std::vector<const Offer*> idle = idle_cards_for(world, queue);
  const auto unclaimed = [&](const Offer* offer) { return !world.owners.claimed(offer->place()); };
  const auto unread = [&](const Offer* offer) { return awaits_load(world, queue, *offer->card); };
  if (std::ranges::any_of(idle, unread)) std::erase_if(idle, unclaimed);
  std::ranges::stable_sort(idle, {}, [&](const Offer* offer) {
    return std::tuple{unclaimed(offer), load_for(world, queue, *offer->card), -offer->fit.flops};
  });
  for (std::size_t tasks = tasks_to_start(queue); tasks > 0 && !idle.empty(); --tasks) {
    const auto team = choose_team(idle);
    if (team.empty()) return;
    for (const Offer* offer : team) {
      wanted.insert(offer->place());
      std::erase(idle, offer);
    }
  }
}

}  // namespace

void take_claims(World& world, Claims claims) {
  for (const DeviceId id : world.owners.set(std::move(claims))) {
    world.loads.clear(id);
    if (world.bookings.card(id) != nullptr) world.video_memory.outdate(id);
  }
  world.queues.forget_routes();
}

CardLoads::Load load_for(const World& world, const Queue& queue, const Card& card) {
  using Load = CardLoads::Load;
  if (!is_own_work(queue)) return Load::kNone;
  if (world.owners.with_daemon(card.id())) return Load::kDaemon;
  return std::max(world.loads.of(card.id()),
                  world.video_memory.others_hold(card) ? Load::kMemory : Load::kNone);
}

bool awaits_load(const World& world, const Queue& queue, const Card& card) {
  return is_own_work(queue) && world.loads.awaited(card.id());
}

void look_at_loads(World& world) {
  const auto known = [&](const Offer* offer) {
    return world.owners.claimed(offer->place()) || world.now() < offer->card->used_at + kStaysOurs;
  };
  for (const auto& [key, queue] : world.queues.all()) {
    if (!is_own_work(queue) || queue.ready.empty() || queue.on_cards.size() < 2) continue;
    const std::size_t need =
        tasks_to_start(queue) * static_cast<std::size_t>(queue.on_cards.front()->cards());
    if (need >= queue.on_cards.size() || queue.head().suspended()) continue;
    const std::vector<const Offer*> idle = idle_cards_for(world, queue);
    if (need >= idle.size() || static_cast<std::size_t>(std::ranges::count_if(idle, known)) >= need) continue;
    for (const Offer* offer : idle) {
      if (!known(offer) && !world.owners.with_daemon(offer->place()))
        world.loads.await_reading(*offer->card, world.plan);
    }
  }
}

void want_cards(World& world) {
  const bool asks = world.owners.asks_first();
  std::set<DeviceId> wanted;
  for (const auto& [id, process] : world.bookings.processes()) {
    // A daemon's task that goes on for long after its release must not keep a batch waiting.
    const bool off_cards =
        process.parking.off_cards || (process.released() && !process.in_grace(world.now()));
    if (!process.cpu_work && (asks || !off_cards)) wanted.insert(process.cards.begin(), process.cards.end());
  }
  if (asks) {
    for (const Queue* queue : waiting_queues(world, kGpuSide)) want_idle_cards(world, *queue, wanted);
  }
  world.plan.want_cards({wanted.begin(), wanted.end()});
}

}  // namespace stoker::sched::policy
