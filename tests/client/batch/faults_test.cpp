// A card that reports a fault under a task of `stoker run`.
#include "tests/client/batch/desk.h"

namespace stoker::test {
namespace {

constexpr const char* kTwoCardsWithEcc = R"({"cards": [
    {"id": "0", "pci": "0000:01:00.0", "ecc": true, "vendor": "nvidia", "name": "A100", "compute_capability": "8.0",
     "memory_bytes": 40000000000, "compute_units": 108, "lanes_per_unit": 64, "clock_mhz": 1410},
    {"id": "1", "pci": "0000:02:00.0", "ecc": true, "vendor": "nvidia", "name": "A100", "compute_capability": "8.0",
     "memory_bytes": 40000000000, "compute_units": 108, "lanes_per_unit": 64, "clock_mhz": 1410}]})";

TEST(CardFaults, TheDriversWordDecidesWhoIsBlamed) {
  struct Case {
    const char* event;
    const char* then;
    long runs;
    bool sets_aside;
    const char* told;
  };
  for (const Case& c : {Case{"8 79", "exec sleep 600", 2, true, "Xid 79, it has fallen off the bus"},
                        Case{"2 0", "exit 1", 2, true, "a double-bit ECC error"},
                        Case{"lost", "exit 1", 2, true, "the driver has lost it"},
                        Case{"32768 1", "exec sleep 600", 2, true, "the driver asks for a reset"},
                        Case{"32768 3", "exit 1", 1, false, ""}, Case{"8 94", "exit 1", 2, false, ""},
                        Case{"8 31", "exit 1", 1, false, ""}}) {
    SCOPED_TRACE(c.event);
    Desk desk{{"a"}};
    desk.use_rig(kTwoCardsWithEcc);
    desk.script("app", fmt::format(R"(cd '{}'; echo $1 >> log; [ $(wc -l < log) -gt 1 ] && exit
        until [ -e rig/events/$1.watched ]; do sleep 0.01; done; echo {} >> rig/events/$1; {})",
                                   desk.path().native(), c.event, c.then));
    const Finished done = desk.run({"--class", "cuda", "app", "a", "--", "{device}"});
    const std::string said = done.out + done.err;
    EXPECT_EQ(done.status, c.runs == 2 ? 0 : 1) << said;
    EXPECT_EQ(desk.logged("0") + desk.logged("1"), c.runs);
    EXPECT_EQ(said.find("is set aside") != std::string::npos, c.sets_aside) << said;
    EXPECT_THAT(said, HasSubstr(c.told));
    if (c.sets_aside) {
      EXPECT_EQ(desk.logged("0"), 1);
    }
  }
}

TEST(CardFaults, ContainedErrorsThatKeepComingSetTheCardAside) {
  Desk desk{{"a"}};
  desk.use_rig(kTwoCardsWithEcc);
  desk.script("app", fmt::format(R"(cd '{}'; [ -e bad ] || echo $1 > bad; [ $(cat bad) = $1 ] || exit 0
      until [ -e rig/events/$1.watched ]; do sleep 0.01; done; echo 8 94 >> rig/events/$1; exit 1)",
                                 desk.path().native()));
  const Finished done = desk.run({"--class", "cuda", "app", "a", "--", "{device}"});
  EXPECT_EQ(done.status, 0) << done.out << done.err;
  EXPECT_THAT(done.out + done.err, HasSubstr("is set aside"));
}

TEST(CardFaults, NoEventIsLostWhileAnotherCardIsSetAside) {
  Desk desk{{"a", "b"}};
  desk.use_rig(kTwoCardsWithEcc);
  // The second fault comes as soon as the first has cost its task the lock.
  desk.script("app", fmt::format(R"(cd '{}'; [ -e over ] && exit
      until [ -e rig/events/0.watched ] && [ -e rig/events/1.watched ]; do sleep 0.01; done
      if [ $1 = 0 ]; then exec 6> lock; flock 6; : > locked; echo 8 48 >> rig/events/0; exec sleep 600; fi
      until [ -e locked ]; do sleep 0.01; done
      flock lock true; : > over; echo 8 94 >> rig/events/1; exit 1)",
                                 desk.path().native()));
  const Finished done = desk.run({"--class", "cuda", "app", "a", "b", "--", "{device}"});
  EXPECT_EQ(done.status, 0) << done.out << done.err;
}

}  // namespace
}  // namespace stoker::test
