#include <gmock/gmock.h>

#include "api/support/files.h"
#include "tests/api/slot.h"

namespace stoker::test {
namespace {

constexpr std::string_view kAllRows = "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n";

void run_rows(Slot& slot, const std::string& how, const std::string& end = {}) {
  slot.start({API_ROWS, how, end});
  if (end == "stop") {
    ASSERT_TRUE(slot.app_says("waiting"));
    slot.order("<checkpoint/><quit/>");
  }
  const Finished app = slot.app().wait();
  EXPECT_EQ(app.status == 0, end != "kill") << app.err;
}

TEST(AppOutputs, HoldEachRowOnceAfterAStopOrAKill) {
  for (const char* how : {"stdio", "local", "flushed", "heap", "global", "thread", "reopened", "cout"}) {
    for (const char* end : {"stop", "kill"}) {
      Slot slot{Slot::kWithGate};
      run_rows(slot, how, end);
      run_rows(slot, how, "kill");  // Resuming must be repeatable.
      run_rows(slot, how);
      EXPECT_EQ(slot.read("rows"), kAllRows) << how << ", " << end;
    }
  }
}

TEST(AppOutputs, AreCompleteOnTheDiskAfterAStop) {
  Slot slot{Slot::kWithGate};
  run_rows(slot, "local", "stop");
  EXPECT_EQ(slot.read("rows"), kAllRows.substr(0, 14));
}

TEST(AppOutputs, AreFollowedThroughBoincsLinks) {
  const Scratch project;
  Slot slot{Slot::kBoinc};
  slot.write("rows", fmt::format("<soft_link>{}</soft_link>\n", (project / "result_0").native()));
  run_rows(slot, "flushed", "kill");
  run_rows(slot, "flushed");
  EXPECT_EQ(project.read("result_0"), kAllRows);
}

TEST(AppOutputs, AreLeftAloneIfRewrittenOrBeingUploaded) {
  Slot slot{Slot::kWithGate};
  for (const char* name : {"grown", "rewritten", "uploaded", "stderr.txt"}) slot.write(name, "old");
  run_rows(slot, "local", "kill");
  for (const char* name : {"grown", "uploaded", "stderr.txt"}) slot.write(name, "old and new");
  slot.write("rewritten", "new and longer");
  slot.write("boinc_ufr_uploaded", "");
  run_rows(slot, "local");
  EXPECT_EQ(slot.read("grown"), "old");
  EXPECT_EQ(slot.read("rewritten"), "new and longer");
  EXPECT_EQ(slot.read("uploaded"), "old and new");
  EXPECT_EQ(slot.read("stderr.txt"), "old and new");
}

TEST(AppOutputs, InASweepAreThoseOfTheSlotAndTheResultsButNotTheCallers) {
  const Scratch slot;
  const Scratch results;
  Slot caller{Slot::kWithGate};
  slot.write("init_data.xml", "");
  const Environment sweep{{"STOKER_SLOT", slot.path()}, {"STOKER_RESULTS", results.path()}};
  for (const char* end : {"kill", ""}) {
    results.write("log", *end != '\0' ? "old" : "old and new");
    caller.write("log", *end != '\0' ? "old" : "old and new");
    caller.start({API_ROWS, "local", end}, sweep);
    caller.app().wait();
  }
  EXPECT_EQ(slot.read("rows"), kAllRows);
  EXPECT_EQ(results.read("log"), "old");
  EXPECT_EQ(caller.read("log"), "old and new");
  EXPECT_FALSE(caller.has("stoker_checkpoint"));
}

TEST(AppOutputs, LoseNothingInAUsersFolder) {
  const Scratch folder;
  folder.write("notes", "mine");
  run({API_ROWS, "flushed", "kill"}, {}, folder.path());
  folder.write("notes", "mine, and more");
  EXPECT_THAT(run({API_ROWS, "flushed"}, {}, folder.path()).err, testing::HasSubstr("stoker_cut_rows"));
  EXPECT_EQ(folder.read("rows"), kAllRows);
  EXPECT_EQ(folder.read("stoker_cut_rows"), "4\n5\n6\n");
  EXPECT_EQ(folder.read("notes"), "mine, and more");
}

TEST(AppOutputs, ACheckpointWithoutTheirRecordStillLoads) {
  Slot slot{Slot::kWithGate};
  const std::string row{"\x08\0\0\0", 4};
  slot.write("stoker_checkpoint", api::seal(row) + row);
  run_rows(slot, "local");
  EXPECT_EQ(slot.read("rows"), "8\n9\n");
}

}  // namespace
}  // namespace stoker::test
