// What becomes of a task whose card has a fault, whichever of the two is heard of first.
#include <gmock/gmock.h>

#include "tests/client/runs/client_rig.h"

namespace stoker::test {
namespace {

class CardFault : public testing::Test {
 protected:
  CardFault() {
    rig.engine().hear_from_cards = [this](std::function<void()> then) { heard = std::move(then); };
    rig.settle();
    rig.host.app_of(task)->progress.run_time = Seconds{100};
    rig.host.app_of(task)->checkpoint();
    card = rig.host.app_of(task)->cards.at(0);
  }

  void set_card_aside() {
    rig.engine().excuse_tasks_on(card, "its card had a fault");
    rig.engine().kill_apps_on(card);
    std::vector<coproc::Device> devices = rig.engine().devices();
    std::ranges::find(devices, card, &coproc::Device::id)->unusable_because = "a fault";
    rig.engine().set_devices(devices);
  }

  void end_in_failure() {
    rig.host.app_of(task)->end(client::ProcessExit::Kind::kFailed, 1);
    rig.settle();
  }

  void expect_resumed_elsewhere() {
    rig.settle();
    EXPECT_FALSE(rig.tasks.at(task).outcome);
    ASSERT_NE(rig.host.app_of(task), nullptr);
    EXPECT_NE(rig.host.app_of(task)->cards.at(0), card);
    EXPECT_GE(rig.engine().status(task)->checkpoint.run_time, Seconds{100});
    EXPECT_THAT(rig.engine().scheduler().check_invariants(), testing::IsEmpty());
  }

  ClientRig rig{2, 4};
  TaskId task = rig.add();
  coproc::DeviceId card{};
  std::function<void()> heard;
};

TEST_F(CardFault, BeforeTheExit) {
  set_card_aside();
  EXPECT_TRUE(rig.host.app_of(task)->killed);
  end_in_failure();
  expect_resumed_elsewhere();
}

TEST_F(CardFault, BetweenBoincFinishAndTheExit) {
  rig.host.app_of(task)->finish(1);
  set_card_aside();
  end_in_failure();
  expect_resumed_elsewhere();
}

TEST_F(CardFault, AfterTheExit) {
  end_in_failure();
  ASSERT_TRUE(heard);
  set_card_aside();
  heard();
  expect_resumed_elsewhere();
}

TEST_F(CardFault, OnAnotherCardExcusesNothing) {
  end_in_failure();
  for (const coproc::Device& device : rig.engine().devices()) {
    if (device.id != card) rig.engine().excuse_tasks_on(device.id, "its card had a fault");
  }
  heard();
  rig.settle();
  EXPECT_EQ(rig.tasks.at(task).outcome.value().kind, client::Outcome::Kind::kFailed);
}

TEST_F(CardFault, SparesATaskThatIsDone) {
  rig.host.app_of(task)->finish(0);
  set_card_aside();
  EXPECT_FALSE(rig.host.app_of(task)->killed);
  rig.host.app_of(task)->end(client::ProcessExit::Kind::kSucceeded);
  rig.settle();
  EXPECT_EQ(rig.tasks.at(task).outcome.value().kind, client::Outcome::Kind::kSucceeded);
}

}  // namespace
}  // namespace stoker::test
