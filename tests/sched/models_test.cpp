// Unlike cards: which one a request describes, and where its tasks then run.
#include "tests/sched/rig.h"

namespace stoker::sched {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

Device of_generation(Device card, int major) {
  card.compute_capability = {major, 0};
  return card;
}

Device integrated(Device card) {
  card.integrated = true;
  return card;
}

class Models : public testing::Test {
 protected:
  ResourceRequest asked() { return rig_.request(kP, {source_}).resources[Resource::kNvidia]; }

  /// Answers the request that is due with `count` tasks of an hour on the card that it describes.
  void answer(AppVersion& version, int count, Seconds due = 7 * kDay) {
    const WorkRequest request = rig_.request(kP, {source_});
    const Device& card = request.resources[Resource::kNvidia].describe == kA ? old_ : new_;
    if (count > 0) {
      const std::size_t model = note_sending(version.sent_for, card, 1e9);
      rig_.scheduler.put_version(version);
      const TaskId first = rig_.add(version, count, kHour, due);
      for (auto task = rig_.tasks.find(first); task != rig_.tasks.end(); ++task) {
        task->second.sent_for = model;
        rig_.scheduler.put_task(task->second);
      }
    }
    rig_.scheduler.fetch_answered(request, {{0, count}}, rig_.moment());
    rig_.step();
  }

  /// The new card has had no work, and the old one has a queue.
  AppVersion feed_only_the_old_card() {
    AppVersion version = rig_.app("old", cuda());
    answer(version, 0);
    answer(version, 9);
    return version;
  }

  Device old_ = of_generation(gpu(kA, 4, 3), 7);
  Device new_ = of_generation(gpu(kB, 24, 80), 8);
  Rig rig_{{old_, new_}};
  FetchSource source_{.project = kP, .refused = {{true}}};
};

TEST_F(Models, EachAsksForItselfAndAtFirstOnlyForWhatCanRunNow) {
  EXPECT_EQ(asked().describe, kB);
  EXPECT_EQ(asked().req_secs, Seconds{1});
  EXPECT_EQ(asked().req_instances, 1);
  EXPECT_THAT(rig_.why("Card A"), HasSubstr("work is wanted, after the request for Card B"));
  AppVersion for_new = rig_.app("new", cuda());
  answer(for_new, 2);
  EXPECT_THAT(rig_.on(kA), IsEmpty());
  EXPECT_THAT(rig_.why("new_2"), HasSubstr("only for Card B, and this card is slower, smaller or older"));

  EXPECT_EQ(asked().describe, kA);
  AppVersion for_old = rig_.app("old", cuda());
  answer(for_old, 1);
  EXPECT_THAT(rig_.apps_on(kA), ElementsAre("old"));
  EXPECT_THAT(rig_.apps_on(kB), ElementsAre("new"));
  EXPECT_EQ(asked().describe, kA) << "it has the least queued";
  EXPECT_NEAR(asked().req_secs / kHour, 0.6 * 24 - 1, 0.1);
}

TEST_F(Models, ATaskStaysOnItsModelUntilTheOtherCanGetNoWork) {
  AppVersion version = rig_.app("both", cuda());
  answer(version, 1);
  answer(version, 5);
  rig_.end(rig_.on(kB).at(0));
  rig_.step();
  EXPECT_THAT(rig_.on(kB), IsEmpty());
  EXPECT_THAT(rig_.why("both_3"), HasSubstr("it was sent for Card A, and this card takes work of its own"));

  source_ = {.project = kP, .barred_because = "a request is under way", .barred_briefly = true};
  asked();
  rig_.step();
  EXPECT_THAT(rig_.on(kB), IsEmpty());
  source_ = {.project = kP, .barred_because = "it is set to no new tasks"};
  asked();
  rig_.step();
  EXPECT_THAT(rig_.on(kB), SizeIs(1));
}

TEST_F(Models, ASlowCardThatIsRatedLikeTheFastOneIsNotFlooded) {
  AppVersion version = rig_.app("both", cuda());
  answer(version, 60);
  answer(version, 1);
  EXPECT_EQ(asked().req_secs, Seconds{});
  EXPECT_THAT(to_string(asked().reason_for(kA)), HasSubstr("has been timed yet"));
  rig_.now += Seconds{1350};
  rig_.checkpoint(rig_.on(kB).at(0), 1);
  rig_.end(rig_.on(kB).at(0));
  rig_.step();
  // So a task takes 10 hours on the slow card, which has room for 4.8 more. The server counts one for each.
  source_.contacting = true;
  EXPECT_EQ(asked().describe, kA);
  EXPECT_NEAR(asked().req_secs / kHour, 0.48, 0.05);
}

TEST_F(Models, AGuestComesAfterTheCardsOwnWork) {
  feed_only_the_old_card();
  ASSERT_THAT(rig_.apps_on(kB), ElementsAre("old"));
  rig_.scheduler.set_rules({.exclusions = {{{.id = kA}, {"Q"}}}});
  rig_.add(rig_.app("own", cuda(), kQ), 2, kHour, 30 * kDay);
  for (int turn = 0; turn < 2; ++turn) {
    rig_.now += Seconds{100};
    rig_.end(rig_.on(kB).at(0));
    rig_.step();
    EXPECT_THAT(rig_.apps_on(kB), ElementsAre("own"));
  }
}

TEST_F(Models, ABuildThatFailsOnABetterCardCostsOneTaskAndNotTheCard) {
  feed_only_the_old_card();
  rig_.end(rig_.on(kB).at(0), Exit::Kind::kFailed);
  rig_.step(5 * kHour);
  EXPECT_THAT(rig_.on(kB), IsEmpty());
  EXPECT_THAT(rig_.on(kA), SizeIs(1));
  EXPECT_THAT(rig_.notices,
              HasSubstr("on Card B is set aside after 1 failed task in a row: the project sent"));
  EXPECT_THAT(rig_.scheduler.plan_fetch({&source_, 1}, rig_.moment()).give_back, IsEmpty());
  rig_.add(rig_.app("other", cuda(), kQ));
  rig_.step();
  EXPECT_THAT(rig_.apps_on(kB), ElementsAre("other"));
}

TEST_F(Models, OneTaskTriesABuildForAllCardsOfAModel) {
  Device twin = new_;
  twin.id = kC;
  rig_.scheduler.set_devices({old_, new_, twin});
  feed_only_the_old_card();
  EXPECT_THAT(rig_.live, SizeIs(2));
  EXPECT_THAT(rig_.why("old_9"), HasSubstr("gets one task at a time until one has succeeded"));
  rig_.now += Seconds{200};
  rig_.checkpoint(rig_.on(kB).at(0), 1);
  rig_.end(rig_.on(kB).at(0));
  rig_.step();
  EXPECT_THAT(rig_.live, SizeIs(3));
}

TEST_F(Models, TasksMoveToSaveADeadlineOrWhenTheirCardIsGone) {
  AppVersion version = rig_.app("both", cuda());
  answer(version, 1);
  rig_.end(rig_.on(kB).at(0));
  ASSERT_EQ(asked().describe, kA);
  answer(version, 5, 3 * kHour);
  EXPECT_THAT(rig_.on(kB), SizeIs(1));

  Rig rig{{new_}};
  AppVersion old = rig.app("old", cuda());
  note_sending(old.sent_for, old_, 1e9);
  rig.scheduler.put_version(old);
  rig.add(old);
  rig.step();
  EXPECT_THAT(rig.on(kB), SizeIs(1));
}

TEST_F(Models, ARefusedModelLetsTheOthersAskAndALostReplyIsAskedForAgain) {
  AppVersion version = rig_.app("a", cuda());
  answer(version, 0);
  rig_.scheduler.clear_fetch_backoff(kP);
  EXPECT_EQ(asked().describe, kA);
  source_.unanswered = {kB};
  EXPECT_EQ(asked().describe, kB);
}

TEST_F(Models, RoomUnderAServersLimitGoesToTheCardWithTheLeastWork) {
  AppVersion for_new = rig_.app("new", cuda());
  AppVersion for_old = rig_.app("old", cuda());
  answer(for_new, 1);
  answer(for_old, 5);
  ASSERT_EQ(asked().describe, kB);
  answer(for_new, 0);
  ASSERT_EQ(asked().describe, kA) << "while nothing is reported, the refusal holds";

  source_.makes_room = true;
  EXPECT_EQ(asked().describe, kB);
  EXPECT_GT(asked().req_secs, Seconds{});
  answer(for_new, 0);
  EXPECT_EQ(asked().describe, kA) << "so it was not the limit";
}

TEST(CardModels, ACardGetsABuildOnlyIfItEqualsTheOneThatItWasSentFor) {
  struct Case {
    const char* name;
    Device sent_for;
    Device other;
    bool equals;
  };
  const std::vector<Case> cases{
      {"better in all", gpu(kA, 8, 10), gpu(kB, 12, 20), true},
      {"a little less memory", gpu(kA, 8, 10), gpu(kB, 7.8, 10), true},
      {"smaller", gpu(kA, 24, 10), gpu(kB, 6, 20), false},
      {"slower", gpu(kA, 8, 20), gpu(kB, 24, 10), false},
      {"older", gpu(kA), of_generation(gpu(kB, 24, 20), 7), false},
      {"shared memory makes no large card", gpu(kA, 8, 17), integrated(gpu(kB, 30, 1)), false},
      {"nor does it demand one", integrated(gpu(kA, 30, 1)), gpu(kB, 8, 17), true},
  };
  for (const Case& c : cases)
    EXPECT_EQ(CardModel::of(c.sent_for).is_equalled_by(c.other, true), c.equals) << c.name;
  EXPECT_TRUE(is_better_card(gpu(kA, 8, 17), integrated(gpu(kB, 30, 1))));
}

TEST(CardModels, AfterATakeOverEveryCardThatBoincUsedGoesOnWorking) {
  for (const int pooled : {1, 2, 3}) {
    Rig rig{{of_generation(gpu(kA, 4, 3), 7), gpu(kB, 24, 80), gpu(kC, 20, 60)}};
    AppVersion version = rig.app("a", cuda());
    version.sent_for = {{{.memory = gib(24), .compute_capability = 806}, 0, pooled}};
    rig.scheduler.put_version(version);
    rig.add(version, 5, kHour);
    rig.step();
    EXPECT_THAT(rig.on(kB), SizeIs(1));
    EXPECT_THAT(rig.on(kC), SizeIs(pooled >= 2 ? 1 : 0));
    EXPECT_THAT(rig.on(kA), SizeIs(pooled >= 3 ? 1 : 0));
  }
}

}  // namespace
}  // namespace stoker::sched
