// Tells a bad card from a bad app, and sets the culprit aside for a while.
//
// A card is to blame if what fails on it works on another, or if several apps fail on it. An app is to blame
// if it fails on several cards, or on the only one. Backing off the whole project, as BOINC does, was turned
// down: it idles the good cards and lets the bad one eat the queue that is already there.
#pragma once

#include "sched/state/bookings.h"
#include "sched/state/plan_builder.h"
#include "sched/state/point_failures.h"
#include "sched/state/stored.h"

namespace stoker::sched::policy {

class Breaker {
 public:
  /// Something has been set aside.
  struct Trip {
    std::string culprit;
    std::string notice;
    std::vector<const Process*> doomed;  ///< Those that run under it, and would fail the same way.
    bool blames_card = false;
    std::optional<DeviceId> place;  ///< Unless it is set aside everywhere.
  };

  Breaker(const Clock& clock, const Catalog& catalog, const Bookings& bookings)
      : clock_(clock), catalog_(catalog), bookings_(bookings) {}

  /// Returns the names of whatever is back in use after having been set aside.
  [[nodiscard]] std::vector<std::string> record_success(const Process& process);
  /// `process` must no longer be booked as running.
  [[nodiscard]] std::optional<Trip> record_failure(const Process& process);
  /// In place of that, for a version that was only being tried on this model of card. One failure is enough,
  /// and counts against nothing else.
  [[nodiscard]] std::optional<Trip> record_failed_try(const Process& process);
  /// Gives another try to those whose time is up, and returns whether there were any.
  [[nodiscard]] bool end_pauses();
  /// Asks for a look whenever a pause or a trial ends.
  void plan_wakes(PlanBuilder& plan) const;
  void forget(VersionId id);

  [[nodiscard]] std::optional<Reason> set_aside(const Offer& offer) const;
  [[nodiscard]] std::optional<Reason> set_aside(const Card& card) const;
  /// One failure short of the limit, a suspect gets no task while another has yet to outlive those that
  /// failed.
  [[nodiscard]] std::optional<Reason> on_trial(const Offer& offer) const;
  /// How often the version has been set aside in this place since it last succeeded there.
  [[nodiscard]] int trips(const Offer& offer) const;
  /// Whether another version of its project has succeeded where this one fails: ever, or since it was first
  /// set aside.
  [[nodiscard]] bool has_sound_sibling(const Offer& offer, bool lately) const;
  [[nodiscard]] std::set<VersionId> versions() const;

  /// The versions that have been set aside. Cards are left out, since a restart is how they are mended.
  [[nodiscard]] std::string to_text() const;
  /// Ignores a line that is another part's, or makes no sense.
  void load(const StoredLine& line);

 private:
  /// A card, a version, or a version on one card. A missing half stands for "any".
  struct Key {
    std::optional<VersionId> version;
    std::optional<DeviceId> place;

    [[nodiscard]] bool covers(const Process& process) const;
    auto operator<=>(const Key&) const = default;
  };

  /// A run of failures.
  struct Suspect {
    int failures = 0;
    std::set<std::int64_t> witnesses;  ///< A version's cards, or the first two of a card's apps.
    Seconds longest{};
    int trips = 0;
    std::optional<Instant> until;      ///< Set while it is set aside.
    std::optional<Time> stored_until;  ///< From before a restart, until the clock is known.
    bool outdone = false;              ///< See has_sound_sibling().

    /// A task that has run this long has got past whatever ended the others.
    [[nodiscard]] Instant outlived_at(const Process& process) const;
  };

  static std::array<Key, 3> keys_of(VersionId version, DeviceId place);
  [[nodiscard]] std::string label(const Key& key) const;
  [[nodiscard]] std::optional<Reason> aside_reason(const Key& key) const;
  [[nodiscard]] bool works_elsewhere(const Process& failed, const Suspect& suspect) const;
  [[nodiscard]] bool has_another_card(const Process& failed) const;
  void note_sibling(const Process& succeeded);
  const Suspect& count_failure(const Key& key, std::int64_t witness, const Process& failed);
  std::optional<Trip> judge_point(const Process& failed);
  std::optional<Trip> trip(const Key& key, std::string_view finding, int least_trips = 0);
  std::optional<Trip> judge(const Process& failed, const Suspect& app);

  const Clock& clock_;
  const Catalog& catalog_;
  const Bookings& bookings_;
  PointFailures points_{clock_, bookings_};  ///< Judges where a project's failures are not limited.
  std::map<Key, Suspect> suspects_;
  std::set<std::pair<VersionId, DeviceId>> proven_;  ///< Those whose last task succeeded.
};

}  // namespace stoker::sched::policy
