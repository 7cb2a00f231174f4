#include "sched/state/point_failures.h"

#include <cmath>

namespace stoker::sched::policy {
namespace {

/// For a card on which the version has succeeded.
constexpr int kProvenAllowance = 12;
constexpr int kTellingFailures = 2;
constexpr Seconds kFirstWait{5};
constexpr int kMostDoubledWaits = 12;

}  // namespace

Instant PointFailures::Record::waits_until() const {
  return failed_at + kFirstWait * std::pow(2.0, std::min(failures - allowance, kMostDoubledWaits));
}

Instant PointFailures::Record::outlived_at(const Process& other) const {
  return other.since + 2 * longest + Seconds{1};
}

void PointFailures::record_success(const Process& process) {
  if (process.cards.size() != 1) return;
  auto& cards = versions_[process.version];
  for (auto& [card, record] : cards) {
    if (process.since >= record.failed_at) record.succeeded_elsewhere = true;
  }
  cards[process.place()] = {.allowance = kProvenAllowance, .has_succeeded = true};
}

std::optional<int> PointFailures::record_failure(const Process& process) {
  auto& cards = versions_[process.version];
  Record& own = cards[process.place()];
  if (own.has_succeeded && own.failures == 0) {
    // This card was sound a moment ago, so there are bad points about.
    for (auto& [card, other] : cards) {
      if (!other.doubted() || other.telling >= kTellingFailures) continue;
      other.allowance = 2 * other.failures;
      other.telling = 0;
    }
  }
  // One that ran beside the last failure says nothing new.
  if (own.doubted() && process.since >= own.failed_at &&
      works_elsewhere(process.version, process.place(), own))
    ++own.telling;
  ++own.failures;
  own.failed_at = clock_.now();
  own.succeeded_elsewhere = false;
  own.longest = std::max(own.longest, clock_.now() - process.since);
  return own.telling >= kTellingFailures ? std::optional{own.failures} : std::nullopt;
}

void PointFailures::plan_wakes(PlanBuilder& plan) const {
  for (const auto& [version, cards] : versions_) {
    for (const auto& [card, record] : cards) {
      if (!waits(version, card)) continue;
      plan.wake_at(record.waits_until());
      for (const Process* other : witnesses(version, card)) plan.wake_at(record.outlived_at(*other));
    }
  }
}

std::optional<int> PointFailures::waits(VersionId version, DeviceId card) const {
  const auto cards = versions_.find(version);
  if (cards == versions_.end()) return std::nullopt;
  const auto found = cards->second.find(card);
  if (found == cards->second.end()) return std::nullopt;
  const Record& record = found->second;
  if (!record.doubted() || clock_.now() >= record.waits_until() || witnesses(version, card).empty() ||
      works_elsewhere(version, card, record))
    return std::nullopt;
  return record.failures;
}

std::vector<const Process*> PointFailures::witnesses(VersionId version, DeviceId card) const {
  const auto& cards = versions_.at(version);
  std::vector<const Process*> found;
  for (const auto& [id, process] : bookings_.processes()) {
    if (process.version != version || process.phase != Phase::kRunning || process.is_on(card)) continue;
    const auto record = cards.find(process.place());
    if (record == cards.end() || record->second.failures == 0) found.push_back(&process);
  }
  return found;
}

bool PointFailures::works_elsewhere(VersionId version, DeviceId card, const Record& record) const {
  return record.succeeded_elsewhere ||
         std::ranges::any_of(witnesses(version, card), [&](const Process* other) {
           return other->since >= record.failed_at && clock_.now() >= record.outlived_at(*other);
         });
}

}  // namespace stoker::sched::policy
