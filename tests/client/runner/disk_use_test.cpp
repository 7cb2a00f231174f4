#include "client/runner/disk_use.h"

#include <gmock/gmock.h>

#include "client/runner/slot.h"
#include "tests/support/scratch.h"

namespace stoker::client {
namespace {

TEST(DiskUse, WhatAProjectHasNotReckonedWithHasAnAllowance) {
  const auto stray = [](Bytes size) { return std::vector<StrayFile>{{.size = size}}; };
  struct Case {
    const char* name;
    DiskUse use;
    int sharers;
    Bytes counted;
  };
  const std::vector<Case> cases{
      {"its own files count in full", {gib(1), gib(100), gib(2)}, 0, gib(2)},
      {"a little in /tmp is free", {gib(1), gib(100), {}, gib(3)}, 0, {}},
      {"more counts", {gib(1), gib(100), {}, gib(6)}, 0, gib(2)},
      {"so does most of a small disk", {mib(10), mib(100), {}, mib(95)}, 0, mib(15)},
      {"and more than its share of a full one", {mib(10), mib(100), {}, mib(45)}, 2, mib(20)},
      {"the victim of a full disk", {mib(10), gib(100), mib(1), gib(1), {}, stray(gib(1))}, 8, mib(1)},
      {"its project's folder", {mib(10), mib(100), {}, {}, {}, stray(mib(90))}, 1, mib(40)},
      {"empty files", {mib(10), mib(100), {}, {}, mib(90)}, 1, mib(40)},
      {"no bound, and room to spare", {{}, gib(100), gib(60)}, 0, {}},
      {"no bound, and none", {{}, gib(100), gib(100)}, 1, gib(50)},
      {"no bound, and there never was any", {{}, mib(2), mib(2)}, 1, {}},
  };
  for (const Case& c : cases) EXPECT_EQ(c.use.counted(c.sharers).count, c.counted.count) << c.name;
}

TEST(DiskUse, ARunawayLosesWhatItWroteAndNothingElse) {
  const test::Scratch data;
  using Kind = SlotFile::Kind;
  const Launch launch{.start = {.task = TaskId{7}},
                      .job = {.program = "../../projects/p/app",
                              .files = {{"in", "../../projects/p/in", Kind::kSoftLink},
                                        {"out", "../../projects/p/out", Kind::kSoftLink, true}},
                              .disk_bound = Bytes{5}},
                      .slot = data / "slots/0"};
  for (const char* name : {"slots/0/deep/junk", "slots/0/stoker_tmp/junk", "slots/0/stderr.txt",
                           "projects/p/in", "projects/p/out", "slots/0/stoker_task_7"})
    data.write(name, "1234");
  std::filesystem::create_symlink(data / "projects", launch.slot / "link");
  ASSERT_TRUE(note_disk_terms(launch, KeeperToken{-9}, data.path()));
  const DiskTerms terms = disk_terms({.start = launch.start, .slot = launch.slot}, data.path());
  EXPECT_EQ(terms.keeper, KeeperToken{-9});
  const DiskUse use = measure_disk_use(terms);
  EXPECT_EQ(use.bound, Bytes{5});
  EXPECT_EQ(use.own, Bytes{16});
  EXPECT_EQ(use.temporary, Bytes{4});
  free_disk(terms, {}, true);
  EXPECT_THAT(list_folder(launch.slot),
              testing::UnorderedElementsAre(launch.slot / kStderrName, slot_marker(launch.slot, terms.task)));
  EXPECT_THAT(list_folder(data / "projects/p"), testing::ElementsAre(data / "projects/p/in"));
}

}  // namespace
}  // namespace stoker::client
