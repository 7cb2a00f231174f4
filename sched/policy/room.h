// Whether a task can start now. Placement and `why` ask the same functions, so an explanation cannot drift
// from the decision.
#pragma once

#include "sched/policy/reservations.h"
#include "sched/state/world.h"

namespace stoker::sched::policy {

/// Tells the running tasks that will be gone by the time that matters.
using Leaving = std::function<bool(const Process&)>;

/// A view, which follows the world and the reservations as they change.
class Room {
 public:
  Room(const World& world, const Reservations& reserved) : world_(world), reserved_(reserved) {}

  /// What stands in the way, however much room is made: limits, the breaker, a deadline, other programs.
  [[nodiscard]] std::optional<Reason> barrier(const Entry& entry, const Offer& offer,
                                              const Leaving& leaving = {}) const;
  /// What stands in the way until other tasks of ours end.
  [[nodiscard]] std::optional<Reason> lack(const Entry& entry, const Offer& offer) const;
  [[nodiscard]] std::optional<Reason> obstacle(const Entry& entry, const Offer& offer) const;

  /// Whether the process limit leaves a place for one more task on the card, or on the CPUs if that is null.
  [[nodiscard]] std::optional<Reason> lack_of_process(const Card* card, const Leaving& leaving = {}) const;
  /// Whether one more process can open the card while those that are there keep their memory.
  [[nodiscard]] std::optional<Reason> lack_of_overlap(const Offer& offer) const;
  [[nodiscard]] std::optional<Reason> lack_of_host_memory(const Entry& entry, const Offer& offer) const;
  /// Tuning shares a card only so far as tasks have been seen to fit.
  [[nodiscard]] std::optional<Reason> lack_of_measured_memory(const Offer& offer) const;

 private:
  [[nodiscard]] std::optional<Reason> limit_reached(const Offer& offer, const Limit& limit,
                                                    const Leaving& leaving) const;
  [[nodiscard]] std::optional<Reason> lack_of_cpus(const Entry& entry, const Offer& offer) const;
  [[nodiscard]] std::optional<Reason> lack_of_card(const Entry& entry, const Offer& offer) const;

  const World& world_;
  const Reservations& reserved_;
};

/// The part of the card that computing tasks hold.
[[nodiscard]] double share_in_use(const Card& card, const Leaving& leaving = {});
[[nodiscard]] bool has_share_free(const Card& card, const Tenancy& tenancy, const Leaving& leaving = {});
/// Whether it is halted only for want of room on its card.
[[nodiscard]] bool waits_for_room(const World& world, const Process& process);
/// The same, for a task that is not to share. The others then make way.
[[nodiscard]] bool claims_whole_card(const World& world, const Process& process);

/// Whether it is a halted CPU task that neither the user nor a want of memory holds back.
[[nodiscard]] bool waits_for_cpus(const Process& process);

/// The CPUs that are not needed to drive the cards.
[[nodiscard]] double cpus_left_by_cards(const World& world);
/// Those of them that released tasks leave to CPU tasks.
[[nodiscard]] double cpus_for_cpu_work(const World& world);
/// Whether a CPU task that needs this many may compute now.
[[nodiscard]] bool has_cpus_free(const World& world, double need, bool urgent);

}  // namespace stoker::sched::policy
