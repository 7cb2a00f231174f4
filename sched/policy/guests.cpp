#include "sched/policy/guests.h"

#include "sched/policy/estimate.h"
#include "sched/policy/rank.h"

namespace stoker::sched::policy {
namespace {

bool was_sent_for(const World& world, const QueueKey& key, const Offer& offer) {
  const std::vector<SentFor>& sent_for = offer.version->facts.sent_for;
  if (!key.sent_for || *key.sent_for >= sent_for.size()) return !is_untried(world, offer);
  return sent_for[*key.sent_for].describes(offer.card->device);
}

bool has_own_work(const World& world, const Card& card, const Leaving& leaving) {
  return std::ranges::any_of(waiting_queues(world, kGpuSide), [&](const Queue* queue) {
    const Offer* offer = queue->at_home_on(&card);
    return offer != nullptr && !Room{world, {}}.barrier(queue->head(), *offer, leaving);
  });
}

bool is_being_tried(const World& world, const Entry& entry, const Offer& offer) {
  return std::ranges::any_of(world.bookings.processes(), [&](const auto& one) {
    const Process& other = one.second;
    const Card* card = world.bookings.card(other.place());
    return other.entry != &entry && other.version == offer.version->facts.id && card != nullptr &&
           same_model(card->device, offer.card->device);
  });
}

}  // namespace

bool is_untried(const World& world, const Offer& offer) {
  return offer.foreign &&
         std::ranges::none_of(world.statistics.of(offer.version->facts.id).paces, [&](const auto& one) {
           const Card* card = world.bookings.card(one.first);
           return card != nullptr && same_model(card->device, offer.card->device);
         });
}

std::vector<const Offer*> guest_offers(const World& world, const QueueKey& key,
                                       std::span<const Offer* const> offers) {
  std::vector<const Offer*> homes;
  std::vector<const Offer*> guests;
  for (const Offer* offer : offers) (was_sent_for(world, key, *offer) ? homes : guests).push_back(offer);
  if (!guests.empty() && choose_team(homes).empty()) guests.clear();
  return guests;
}

bool too_slow_at_home(const World& world, const Queue& queue, double work, Time deadline) {
  return std::ranges::all_of(queue.on_cards, [&](const Offer* offer) {
    const Seconds length{pace(world, *offer, queue.key.sized).value_or(0) * work};
    return queue.is_guest(*offer) || world.clock.date() + with_margin(length) > deadline;
  });
}

std::optional<Reason> unwelcome(const World& world, const Entry& entry, const Offer& offer,
                                const Leaving& leaving) {
  const Queue& queue = *entry.queue;
  if (!offer.foreign && queue.as_guest.empty()) return std::nullopt;
  const Process* process = world.bookings.find(entry.task.id);
  if (process != nullptr && process->is_on(offer.place())) return std::nullopt;
  if (is_untried(world, offer) && is_being_tried(world, entry, offer))
    return Reason{Cause::kUntried, world.catalog.label(offer.version->facts.id)};
  if (!queue.is_guest(offer) || tier_of(world, entry, kGpuSide) == Tier::kUrgent ||
      too_slow_at_home(world, queue, entry.work_left(), entry.deadline())) {
    return std::nullopt;
  }
  if (world.fetch_history.goes_without(entry.task.project, *offer.card) &&
      !has_own_work(world, *offer.card, leaving)) {
    return std::nullopt;
  }
  const auto at_home = [&](const Offer* other) { return !queue.is_guest(*other); };
  return Reason{Cause::kOtherModel, (*std::ranges::find_if(queue.on_cards, at_home))->card->device.name};
}

}  // namespace stoker::sched::policy
