#include "sched/policy/video_need.h"

namespace stoker::sched::policy {
namespace {

Bytes stated_by_user(const Usage& usage) { return usage.gpu_ram_is_guess ? Bytes{} : usage.gpu_ram; }

/// What is left of the declared figure, in view of what has been measured.
Bytes declared_in_force(const VersionStatistics& known, const Usage& usage) {
  if (!usage.gpu_ram_is_guess) return usage.gpu_ram;
  if (known.gpu_ram_settled) return {};
  return known.gpu_ram_inferred > Bytes{} ? std::min(usage.gpu_ram, known.gpu_ram_inferred) : usage.gpu_ram;
}

/// Some apps take whatever is free, and only a try shows that they can do with less.
bool deserves_try(const World& world, const Entry& entry, const Card& card) {
  const auto& since = entry.queue->waiting_since;
  return since && card.residents.empty() &&
         world.now() - std::max(*since, card.used_at) > world.rules.time_slice;
}

}  // namespace

Bytes video_memory_needed(const World& world, VersionId version, const Usage& usage) {
  const VersionStatistics& known = world.statistics.of(version);
  return std::max(declared_in_force(known, usage), known.gpu_ram);
}

Bytes footprint(const World& world, VersionId version, const Usage& usage, const Card& card) {
  const VersionStatistics& known = world.statistics.of(version);
  if (const Bytes declared = declared_in_force(known, usage); declared > Bytes{})
    return std::max(declared + kContextMemory, known.gpu_ram);
  if (known.gpu_ram > Bytes{}) return std::max(known.gpu_ram, kContextMemory);
  const double guess = static_cast<double>(card.device.memory.count) * std::min(usage.gpus, 1.0) / 10;
  return std::max(Bytes{static_cast<std::int64_t>(guess)}, kContextMemory);
}

Bytes video_memory_for_tasks(const World& world, const Card& card) {
  return std::max(card.device.memory - world.video_memory.taken(card), Bytes{});
}

Reason short_of_video_memory(const World& world, const Card& card, Bytes need, Bytes free) {
  const Cause cause = world.video_memory.others_hold(card) ? Cause::kVideoMemoryTaken : Cause::kVideoMemory;
  return {cause, to_string(world.video_memory.taken(card)), need, std::max(free, Bytes{})};
}

std::optional<Reason> lack_of_video_memory_alone(const World& world, const Entry& entry, const Offer& offer) {
  const Card& card = *offer.card;
  // A task that asks for nearly all of a card must not be kept off by the driver's own reserve.
  if (!world.video_memory.others_hold(card)) return std::nullopt;
  const Bytes free = video_memory_for_tasks(world, card);
  const VersionStatistics& known = world.statistics.of(offer.version->facts.id);
  const Bytes declared = declared_in_force(known, offer.fit.usage);
  // What a task took of a larger card says nothing about this one.
  const Bytes seen = known.gpu_ram <= card.device.memory ? known.gpu_ram : Bytes{};

  Bytes least = std::max(seen, std::min(declared, Bytes{card.device.memory.count / 3}));
  if (deserves_try(world, entry, card)) least = std::min(least, kContextMemory);
  if (std::max(least, stated_by_user(offer.fit.usage)) <= free) return std::nullopt;
  return short_of_video_memory(world, card, std::max(seen, declared), free);
}

std::optional<Reason> lack_of_video_memory_beside(const World& world, const Offer& offer) {
  const Card& card = *offer.card;
  if (card.residents.empty()) return std::nullopt;
  // Tuning has measured on this model of card, and keeps its own bound.
  const auto need_of = [&](VersionId version, const Usage& usage) {
    return offer.tuned ? stated_by_user(usage) : video_memory_needed(world, version, usage);
  };
  Bytes free = video_memory_for_tasks(world, card);
  for (const Process* resident : card.residents) free -= need_of(resident->version, resident->usage);
  const Bytes need = need_of(offer.version->facts.id, offer.fit.usage);
  if (need == Bytes{} || need <= free) return std::nullopt;
  return short_of_video_memory(world, card, need, free);
}

}  // namespace stoker::sched::policy
