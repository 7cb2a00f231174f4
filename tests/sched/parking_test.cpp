// Tasks that leave their cards without losing work.
#include "tests/sched/rig.h"

namespace stoker::sched {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using ParkingKind = ParkingNews::Kind;

Device new_gpu(DeviceId id) {
  Device device = gpu(id);
  device.cuda->driver_cuda_version = 13000;
  return device;
}

/// Its cards have a driver that parks, and it answers the scheduler's orders when the test says so.
struct ParkingRig : Rig {
  explicit ParkingRig(std::vector<Device> devices = {new_gpu(kA)}, Bytes memory = gib(64))
      : Rig(std::move(devices), 8, memory) {
    scheduler.set_rules({.tune = true, .mps = false});
  }

  /// The first has run for ten minutes.
  TaskId begin(int count = 1, PlanClass plan_class = cuda(), Bytes memory = {}) {
    const TaskId first = add(app("long", std::move(plan_class)), count, 20 * kHour, 14 * kDay, memory);
    step();
    step(Seconds{600});
    return first;
  }
  void pause(Pause::Manner manner = Pause::Manner::kStop) {
    scheduler.set_pauses({.all = Pause{manner, "you have paused it"}});
    step();
  }
  void resume() {
    scheduler.set_pauses({});
    step();
  }
  void answer(TaskId id, const ParkingNews& news) {
    ASSERT_EQ(moving.erase(id), 1U) << "no order awaits an answer";
    if (news.kind == ParkingKind::kRestored) halted.erase(id);
    scheduler.parking_changed(id, news, moment());
    step();
  }
  void park(TaskId id) { answer(id, {ParkingKind::kParked, gib(4)}); }
  void restore(TaskId id) { answer(id, {ParkingKind::kRestored}); }
};

TEST(Parking, APausedTaskGoesOnWhereItWasAndBeforeOthers) {
  ParkingRig rig;
  const TaskId task = rig.begin(2);
  EXPECT_TRUE(rig.scheduler.would_park(task));
  rig.pause();
  EXPECT_THAT(rig.why("long_1"), HasSubstr("being parked: you have paused it"));
  rig.park(task);
  EXPECT_THAT(rig.why("Card A"),
              HasSubstr("long_1: parked, with 4.0 GiB of video memory kept in main memory"));
  const auto left = rig.scheduler.time_left(task);
  rig.step(5 * kHour);
  EXPECT_EQ(rig.scheduler.time_left(task), left);
  rig.resume();
  EXPECT_EQ(rig.moving.at(task), gib(4));
  rig.restore(task);
  EXPECT_THAT(rig.on(kA), ElementsAre(task));
  EXPECT_THAT(rig.stops, IsEmpty());
  EXPECT_EQ(rig.notices, "");
}

TEST(Parking, ItYieldsToAnotherProgramUntilThatIsQuiet) {
  ParkingRig rig;
  rig.scheduler.set_rules({.yieldings = {{}}, .tune = true, .mps = false});
  const auto read = [&](int times, double load, const std::vector<coproc::CardUser>& users) {
    while (times-- > 0) {
      const coproc::Reading reading{.device = kA, .utilisation = load, .users = users};
      rig.scheduler.set_readings(std::array{reading}, rig.after(Seconds{2}));
      rig.step();
    }
  };
  const TaskId task = rig.begin();
  const coproc::CardUser own{1000 + static_cast<int>(raw(task)), gib(4)};
  const coproc::CardUser game{7, gib(2)};
  read(2, 1, {own});
  read(2, 1, {own, game});
  rig.park(task);
  read(60, 1, {game});
  EXPECT_THAT(rig.why("long_1"), HasSubstr("kept in main memory: another program uses the card"));
  read(31, 0, {});
  rig.restore(task);
  EXPECT_THAT(rig.on(kA), ElementsAre(task));
  EXPECT_THAT(rig.stops, IsEmpty());
}

TEST(Parking, WhatCannotBeParkedIsStoppedAndThatIsSaidOnce) {
  Device slice = new_gpu(kA);
  slice.slice_of = "GPU-1";
  struct Case {
    Device card;
    PlanClass plan_class;
    Rules rules;
    std::string said;
  };
  const std::vector<Case> cases{
      {new_gpu(kA), built_in("opencl"), {.tune = true}, "no OpenCL program"},
      {slice, cuda(), {.tune = true}, "MIG slice"},
      {gpu(kA), cuda(), {.tune = true}, "driver 570"},
      {new_gpu(kA), cuda(), {.tune = false}, ""},
      {new_gpu(kA), cuda(), {.tune = true, .park = false}, ""},
  };
  for (const Case& c : cases) {
    ParkingRig rig{{c.card}};
    rig.scheduler.set_rules(c.rules);
    EXPECT_FALSE(rig.scheduler.would_park(rig.begin(1, c.plan_class)));
    for (int time = 0; time < 2; ++time) {
      rig.pause();
      rig.resume();
    }
    EXPECT_THAT(rig.stops, SizeIs(2)) << c.said;
    EXPECT_THAT(rig.notices, HasSubstr(c.said));
    EXPECT_EQ(std::ranges::count(rig.notices, '\n'), c.said.empty() ? 0 : 1) << rig.notices;
  }
}

TEST(Parking, ADrainAndARestStayWhatTheyAre) {
  ParkingRig rig;
  const TaskId task = rig.begin();
  rig.pause(Pause::Manner::kHalt);
  EXPECT_THAT(rig.why("long_1"), HasSubstr("halted in memory"));
  rig.pause(Pause::Manner::kDrain);
  rig.checkpoint(task, 0.1);
  rig.step();
  EXPECT_THAT(rig.stops, SizeIs(1));
  EXPECT_THAT(rig.moving, IsEmpty());
}

TEST(Parking, ARefusalEndsInAStopAndALastingOneIsRemembered) {
  for (const bool lasting : {false, true}) {
    ParkingRig rig;
    const TaskId task = rig.begin();
    rig.pause();
    rig.answer(task, {ParkingKind::kRefused, {}, "the driver says no", lasting});
    EXPECT_THAT(rig.stops, SizeIs(1));
    EXPECT_THAT(rig.notices, HasSubstr("long_1 cannot be parked: the driver says no"));
    rig.resume();
    EXPECT_EQ(rig.scheduler.would_park(task), !lasting);
  }
}

TEST(Parking, OnlyWhatFitsIntoMainMemoryIsParked) {
  ParkingRig rig{{new_gpu(kA), new_gpu(kB)}, gib(16)};
  const TaskId first = rig.begin(2, cuda(), gib(1));
  const TaskId second{raw(first) + 1};
  rig.pause();
  rig.answer(first, {ParkingKind::kTooLarge, gib(10)});
  ASSERT_GE(rig.moving.at(first), gib(10));
  EXPECT_TRUE(std::get<Park>(rig.plan.actions.at(0)).again);
  rig.answer(second, {ParkingKind::kTooLarge, gib(10)});
  EXPECT_THAT(rig.stops, IsEmpty());
  rig.answer(first, {ParkingKind::kParked, gib(10)});
  ASSERT_THAT(rig.stops, SizeIs(1));
  EXPECT_EQ(rig.stops[0].task, second);
  EXPECT_THAT(rig.notices, HasSubstr("would not fit"));

  rig.scheduler.set_host({.cpus = 8, .memory = gib(8)});
  rig.step();
  EXPECT_THAT(rig.stops.back().reason, HasSubstr("tasks may now use only 8.0 GiB"));
}

TEST(Parking, AnUrgentTaskNeedNotWaitForACheckpoint) {
  ParkingRig rig;
  const TaskId lengthy = rig.begin(2);
  const TaskId urgent = rig.add(rig.app("short", cuda(), kQ), 1, kHour, 5 * kHour);
  rig.step(Seconds{60});
  EXPECT_FALSE(rig.live.contains(urgent)) << "the video memory is not free yet";
  rig.park(lengthy);
  EXPECT_THAT(rig.on(kA), ElementsAre(urgent));
  rig.step(kHour);
  rig.end(urgent);
  rig.step();
  rig.restore(lengthy);
  EXPECT_THAT(rig.on(kA), ElementsAre(lengthy));
  EXPECT_THAT(rig.stops, IsEmpty());
}

TEST(Parking, AParkedTaskThatHasBecomeUrgentTakesItsCardBack) {
  ParkingRig rig;
  const TaskId due = rig.add(rig.app("short", cuda(), kQ), 1, kHour, 5 * kHour);
  rig.step();
  rig.scheduler.hold_task(due, Hold::kSuspendedByUser);
  rig.step(Seconds{600});
  rig.park(due);
  const TaskId lengthy = rig.begin();
  ASSERT_THAT(rig.on(kA), ElementsAre(lengthy));
  rig.scheduler.hold_task(due, Hold::kNone);
  rig.step(Seconds{600});
  rig.park(lengthy);
  rig.restore(due);
  EXPECT_THAT(rig.on(kA), ElementsAre(due));
}

TEST(Parking, ItGivesUpItsMemoryRatherThanLeaveACardIdle) {
  ParkingRig rig{{new_gpu(kA)}, gib(16)};
  const TaskId first = rig.begin(2, cuda(), gib(7));
  rig.scheduler.hold_task(first, Hold::kSuspendedByUser);
  rig.step();
  rig.park(first);
  EXPECT_THAT(rig.stops.at(0).reason, HasSubstr("long_2 needs the main memory"));
  EXPECT_THAT(rig.on(kA), SizeIs(1));
}

TEST(Parking, ItWaitsForRoomAndLetsOthersRunIfAnotherProgramHasIt) {
  ParkingRig rig;
  const TaskId task = rig.begin(2);
  rig.pause();
  rig.park(task);
  rig.resume();
  rig.answer(task, {ParkingKind::kNoRoom, gib(1)});
  EXPECT_THAT(rig.why("long_1"), HasSubstr("needs 4.0 GiB of video memory, but only 1.0 GiB is free"));
  EXPECT_THAT(rig.on(kA), IsEmpty());
  rig.step(Seconds{3});
  rig.answer(task, {ParkingKind::kNoRoom, gib(1)});
  const TaskId other = rig.on(kA).at(0);
  rig.step(kHour);
  rig.end(other);
  rig.step();
  rig.restore(task);
  EXPECT_THAT(rig.on(kA), ElementsAre(task));
}

TEST(Parking, TasksGoBackToOneCardInTurn) {
  ParkingRig rig;
  const TaskId first = rig.begin(4, cuda(0.5));
  const TaskId second{raw(first) + 1};
  rig.pause();
  rig.park(first);
  rig.park(second);
  rig.resume();
  EXPECT_THAT(rig.moving, SizeIs(1));
  rig.restore(first);
  rig.restore(second);
  EXPECT_THAT(rig.on(kA), ElementsAre(first, second));
}

TEST(Parking, AStrandedTaskMovesForItsDeadlineOrOnceItHasWaitedAsLongAsItHadWorked) {
  for (const bool no_room : {false, true}) {
    for (const bool due : {false, true}) {
      SCOPED_TRACE(testing::Message{} << "no room " << no_room << ", due " << due);
      ParkingRig rig{{new_gpu(kA), new_gpu(kB)}};
      const TaskId task = rig.begin();
      const DeviceId own = rig.live.at(task).cards.at(0).card;
      rig.pause();
      rig.park(task);
      if (no_room) {
        rig.step(kHour);  // A pause of the host is no time that it could have used.
        rig.resume();
        rig.answer(task, {ParkingKind::kNoRoom, gib(1)});
      } else {
        rig.scheduler.set_pauses({.cards = {{own, {Pause::Manner::kStop, "you have paused it"}}}});
      }
      const auto wait = [&](Seconds span) {
        rig.step(span);
        if (rig.moving.contains(task)) rig.answer(task, {ParkingKind::kNoRoom, gib(1)});
      };
      wait(Seconds{500});
      EXPECT_THAT(rig.stops, IsEmpty());
      if (due) rig.booted += 12.5 * kDay;
      wait(Seconds{due ? 1 : 101});
      EXPECT_THAT(rig.stops, SizeIs(1));
      rig.step(Seconds{3});  // It is known to be large, so the other card is measured first.
      EXPECT_THAT(rig.on(own == kA ? kB : kA), ElementsAre(task));
    }
  }
}

}  // namespace
}  // namespace stoker::sched
