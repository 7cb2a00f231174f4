#include "sched/state/strays.h"

namespace stoker::sched::policy {
namespace {

/// Long enough to import PyTorch. The watch ends, since a container's processes never show in a reading.
constexpr Seconds kCloseWatch{15};
constexpr Seconds kWholeWatch{120};

}  // namespace

void Strays::ask(const Process& process, PlanBuilder& plan) {
  if (!unseen_.contains(process.id())) return;
  Record& record = versions_[process.version];
  if (!record.strays && record.found.contains(process.place())) return;
  const Instant from = record.first_start.try_emplace(process.place(), process.since).first->second;
  if (clock_.now() >= from + kWholeWatch) return;
  clock_.now() < from + kCloseWatch ? plan.want_readings_soon() : plan.want_readings();
  plan.wake_at(from + kCloseWatch);
  plan.wake_at(from + kWholeWatch);
}

bool Strays::note_astray(const Process& process) {
  if (unseen_.erase(process.id()) == 0) return false;
  Record& record = versions_[process.version];
  if (!std::exchange(record.strays, true)) record.first_start.clear();
  return true;
}

void Strays::note_on_own_card(const Process& process) {
  if (unseen_.erase(process.id()) > 0) versions_[process.version].found.insert(process.place());
}

bool Strays::isolates(VersionId id) const {
  const auto found = versions_.find(id);
  return found != versions_.end() && found->second.strays;
}

}  // namespace stoker::sched::policy
