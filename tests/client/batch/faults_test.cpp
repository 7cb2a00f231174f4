// A card that reports a fault under a task of `stoker run`.
#include "tests/client/batch/desk.h"

namespace stoker::test {
namespace {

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
                        Case{"8 94", "exit 1", 2, false, ""}, Case{"8 31", "exit 1", 1, false, ""}}) {
    SCOPED_TRACE(c.event);
    Desk desk{{"a"}};
    desk.use_rig(R"({"cards": [
        {"id": "0", "pci": "0000:01:00.0", "ecc": true, "vendor": "nvidia", "name": "A100", "compute_capability": "8.0",
         "memory_bytes": 40000000000, "compute_units": 108, "lanes_per_unit": 64, "clock_mhz": 1410},
        {"id": "1", "pci": "0000:02:00.0", "ecc": true, "vendor": "nvidia", "name": "A100", "compute_capability": "8.0",
         "memory_bytes": 40000000000, "compute_units": 108, "lanes_per_unit": 64, "clock_mhz": 1410}]})");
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

}  // namespace
}  // namespace stoker::test
