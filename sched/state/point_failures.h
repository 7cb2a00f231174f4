// Tells a bad card from a run of bad points, for a batch whose tasks may fail by their own fault.
//
// Failures in a row prove nothing there: bad points fail fast, so one healthy card takes them all. A card is
// blamed only if it goes on failing while the points in between succeed on other cards. So that other cards
// get some of those, it waits after each further failure. Running a failed point again on another card was
// turned down, since the user says how often a point is tried.
#pragma once

#include "sched/state/bookings.h"
#include "sched/state/plan_builder.h"

namespace stoker::sched::policy {

class PointFailures {
 public:
  PointFailures(const Clock& clock, const Bookings& bookings) : clock_(clock), bookings_(bookings) {}

  void record_success(const Process& process);
  /// For a task on one card. Returns the card's failures in a row if it is to blame for them.
  [[nodiscard]] std::optional<int> record_failure(const Process& process);
  void plan_wakes(PlanBuilder& plan) const;
  void forget(VersionId id) { versions_.erase(id); }

  /// The card's failures in a row, while it waits for another card to try the next point.
  [[nodiscard]] std::optional<int> waits(VersionId version, DeviceId card) const;

 private:
  static constexpr int kFirstAllowance = 3;

  /// One version on one card.
  struct Record {
    int failures = 0;                 ///< In a row.
    int allowance = kFirstAllowance;  ///< Fewer than these raise no doubt.
    int telling = 0;                  ///< Beyond those, the failures that came after a success elsewhere.
    bool has_succeeded = false;
    bool succeeded_elsewhere = false;  ///< A task that began after the last failure has.
    Instant failed_at;
    Seconds longest{};

    [[nodiscard]] bool doubted() const { return failures >= allowance; }
    [[nodiscard]] Instant waits_until() const;
    [[nodiscard]] Instant outlived_at(const Process& other) const;
  };

  /// The version's running tasks on other cards, as long as those cards have not failed themselves.
  [[nodiscard]] std::vector<const Process*> witnesses(VersionId version, DeviceId card) const;
  [[nodiscard]] bool works_elsewhere(VersionId version, DeviceId card, const Record& record) const;

  const Clock& clock_;
  const Bookings& bookings_;
  std::map<VersionId, std::map<DeviceId, Record>> versions_;
};

}  // namespace stoker::sched::policy
