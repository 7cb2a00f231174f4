// The scheduler's own books: that they agree, that the check notices when not, and that they do not grow.
#include "sched/policy/invariants.h"
#include "sched/policy/orders.h"
#include "sched/policy/routes.h"
#include "tests/sched/rig.h"

namespace stoker::sched {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// As the last release wrote it: app version 1 takes 600 s for a task rated at 60, and stands by.
constexpr std::string_view kStoredByRelease =
    "pace 1 1 1e-08 1e-08 10000000000000 1\npace 77 1 2 2 10000000000000 0\n"
    "habits 1 1 0.3 -1 0\nhabits 77 0 0 0.5 1048576\nused 2 0 5e+15\nused 88 1 2\n";

TEST(Leftovers, TheLastBatchLeavesAsLittleAsTheFirst) {
  Rig rig{{gpu(kA), gpu(kB)}};
  for (int batch = 0; batch < 50; ++batch) {
    const ProjectId project{100 + batch};
    const AppVersion app = rig.app(fmt::format("app{}", batch), cuda(), batch % 2 == 0 ? kLocal : project);
    rig.add(app, 2);
    rig.step();
    const TaskId good = rig.on(kA).at(0);
    const TaskId bad = rig.on(kB).at(0);
    rig.scheduler.task_reached_gate(good, rig.after(Seconds{1}));
    rig.end(good);
    // Its version goes while one process is still there.
    if (app.project == kLocal) rig.scheduler.remove_version(app.id);
    rig.scheduler.task_reached_gate(bad, rig.moment());
    rig.end(bad, batch % 3 == 0 ? Exit::Kind::kFailed : Exit::Kind::kSucceeded);
    rig.scheduler.remove_project(project);
    rig.step();
    ASSERT_EQ(std::ranges::count(rig.scheduler.save_statistics(), '\n'), 3) << "one line for each project";
  }
}

TEST(Leftovers, StoredStatisticsLoadAndThoseThatNoOneClaimsAreDropped) {
  Rig rig{{gpu(kA)}};
  rig.scheduler.load_statistics(kStoredByRelease);
  rig.step(kDay);
  rig.step(Seconds{60});
  const AppVersion app = rig.app("late", cuda());
  EXPECT_THAT(rig.scheduler.save_statistics(), AllOf(HasSubstr("pace 77 "), HasSubstr("used 88 ")));
  rig.step(kHour);
  EXPECT_THAT(rig.scheduler.save_statistics(),
              AllOf(Not(HasSubstr(" 77 ")), Not(HasSubstr(" 88 ")), HasSubstr("habits 1 1 0.3 -1 0 0\n")));
  EXPECT_NEAR(rig.scheduler.time_left(rig.add(app, 1, Seconds{60})).value().count(), 600, 1);
  EXPECT_THAT(rig.why("P"), HasSubstr("has had 100% of recent computing"));
}

/// Two waiting tasks and a card, with the parts laid open.
struct OpenWorld : policy::World {
  OpenWorld() {
    bookings.set_cards({gpu(kA)});
    catalog.put_project({.id = kP});
    shares.open_account(kP, catalog);
    fetch_history.open(kP);
    catalog.put_version({VersionId{1}, AppId{1}, kP, "a", cuda()});
    for (const int id : {1, 2}) queues.put({TaskId{id}, kP, AppId{1}, "t"}, catalog.project(kP));
    policy::refresh_routes(*this);
  }

  void book(int id, policy::Bookings::Arrival arrival) {
    const policy::Entry& entry = *queues.find(TaskId{id});
    policy::book(*this, entry, entry.queue->on_cards, arrival, 0);
  }
};

TEST(Invariants, EachKindOfFaultIsNoticed) {
  using enum policy::Bookings::Arrival;
  struct Case {
    std::function<void(OpenWorld&)> spoil;
    const char* fault;
  };
  const std::vector<Case> cases{
      {[](OpenWorld& world) { world.book(2, kAdopted); }, nullptr},
      {[](OpenWorld& world) { world.book(2, kStarted); }, "Card A is booked 2 times over"},
      {[](OpenWorld& world) { world.queues.take(TaskId{2}); }, "neither waits nor has a process"},
      {[](OpenWorld& world) { world.queues.put_back(TaskId{1}, {}, ""); }, "both waits and has a process"},
      {[](OpenWorld& world) { world.queues.note_checkpoint(TaskId{2}, {}, VersionId{1}, {}); },
       "wrong queue"},
      {[](OpenWorld& world) { world.statistics.note_cpu_use(VersionId{9}, 1); }, "version 9 is gone"},
      {[](OpenWorld& world) { world.shares.close_account(kP); }, "lacks its share"},
  };
  for (const Case& c : cases) {
    OpenWorld world;
    world.book(1, kStarted);
    c.spoil(world);
    const auto faults = policy::broken_invariants(world, {}, false);
    if (c.fault == nullptr) {
      EXPECT_THAT(faults, IsEmpty());
    } else {
      EXPECT_THAT(faults, Contains(HasSubstr(c.fault)));
    }
  }
}

}  // namespace
}  // namespace stoker::sched
