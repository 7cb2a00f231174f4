#include "client/runner/disk_use.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include "client/runner/keeper/wire.h"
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
      {"but not if it has hardly written", {mib(10), mib(100), {}, {}, {}, stray(mib(90)), mib(1)}, 1, {}},
      {"empty files", {mib(10), mib(100), {}, {}, mib(90)}, 1, mib(40)},
      {"no bound, and room to spare", {{}, gib(100), gib(60)}, 0, {}},
      {"no bound, and none", {{}, gib(100), gib(100)}, 1, gib(50)},
      {"no bound, and there never was any", {{}, mib(2), mib(2)}, 1, {}},
  };
  for (const Case& c : cases) EXPECT_EQ(c.use.counted(c.sharers).count, c.counted.count) << c.name;
}

TEST(DiskUse, OnlyTheLargestStraysAreBlamed) {
  const DiskUse use{.room = mib(100),
                    .strays = {{.name = "notes", .size = mib(1)}, {.name = "junk", .size = mib(90)}}};
  EXPECT_THAT(use.strays_to_blame(0), testing::ElementsAre(testing::Field(&StrayFile::name, "junk")));
}

/// This process plays the task, on a disk that has lost most of its room.
class DiskOfATask : public testing::Test {
 protected:
  DiskOfATask() {
    data.write("slots/0/stoker_task_7", "");
    ::getrlimit(RLIMIT_LOCKS, &usual);
    const rlimit marked{keeper::mark_of(raw(terms.keeper)), usual.rlim_max};
    ::setrlimit(RLIMIT_LOCKS, &marked);
  }
  ~DiskOfATask() override { ::setrlimit(RLIMIT_LOCKS, &usual); }

  test::Scratch data;
  DiskTerms terms{.task = TaskId{7},
                  .keeper = KeeperToken{std::int64_t{::getpid()} << 2},
                  .bound = gib(1),
                  .room = gib(1e8),
                  .began = std::time(nullptr),
                  .slot = data / "slots/0",
                  .project = data / "projects/p"};
  rlimit usual{};
};

TEST_F(DiskOfATask, OnlyWhatItWasSeenToMakeIsRemovedAndAllIsNamed) {
  for (const char* name : {"junk", "read", "unpacked"}) data.write(terms.project / name, "1234");
  std::filesystem::last_write_time(terms.project / "unpacked",
                                   std::filesystem::last_write_time(terms.slot) - std::chrono::hours{1});
  const auto written = open_file(terms.project / "junk", O_WRONLY);
  const auto read = open_file(terms.project / "read", O_RDONLY);
  std::vector<StrayFile> strays = measure_disk_use(terms).strays;
  // The test's own output may be a file in /tmp.
  std::erase_if(strays, [](const StrayFile& stray) { return stray.place != StrayFile::Place::kProject; });
  free_disk(terms, strays, false);
  EXPECT_THAT(list_folder(terms.project),
              testing::UnorderedElementsAre(terms.project / "read", terms.project / "unpacked"));
  using testing::HasSubstr;
  EXPECT_THAT(fate_of_strays(strays),
              testing::ElementsAre(HasSubstr("Removed " + (terms.project / "junk").native()),
                                   testing::AllOf(HasSubstr("may be yours"), HasSubstr("p/unpacked"))));
}

TEST_F(DiskOfATask, RoomThatIsMadeLaterCounts) {
  terms.room = Bytes{1};
  EXPECT_GT(measure_disk_use(terms).room, mib(1));
}

TEST_F(DiskOfATask, WhatCannotBeMeasuredIsBlamedOnAFullDisk) {
  EXPECT_FALSE(measure_disk_use(terms).hidden);
  Path deep = terms.slot;
  while (deep.native().size() < 3900) deep /= std::string(100, 'd');
  ASSERT_TRUE(make_folders(deep));
  const DiskUse use = measure_disk_use(terms);
  EXPECT_FALSE(use.is_over(0));
  EXPECT_TRUE(use.is_over(1));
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
