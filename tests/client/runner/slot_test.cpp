#include "client/runner/slot.h"

#include <fcntl.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "base/xml/element.h"
#include "client/runner/assignment.h"
#include "client/runner/channels.h"
#include "client/runner/init_data.h"
#include "tests/support/scratch.h"

namespace stoker::client {
namespace {

using Kind = SlotFile::Kind;

TEST(Slot, OnlyOutputsAreRemovedAndNoLinkIsFollowed) {
  const test::Scratch data;
  for (const char* name : {"projects/p/in", "projects/p/out", "projects/p/both", "secrets/out"})
    data.write(name, "kept");
  std::filesystem::create_symlink(data / "secrets", data / "projects/p/deep");
  const Job job{.files = {{"in", "../../projects/p/in", Kind::kSoftLink},
                          {"out", "../../projects/p/out", Kind::kSoftLink, true},
                          {"old", "../../projects/p/both", Kind::kSoftLink},
                          {"new", "../../projects/p/both", Kind::kSoftLink, true},
                          {"far", "../../projects/p/deep/out", Kind::kSoftLink, true}},
                .confinement = {{data / "projects/p"}}};
  remove_linked_outputs(data / "slots/0", job);
  EXPECT_FALSE(path_exists(data / "projects/p/out"));
  for (const char* name : {"projects/p/in", "projects/p/both", "secrets/out"})
    EXPECT_EQ(data.read(name), "kept");
}

TEST(Slot, HoldsLinksAndCopiesAndKeepsTheAppsChanges) {
  const test::Scratch data;
  data.write("projects/p/table", "original");
  data.write("slots/0/boinc_temporary_exit", "60\n");
  const Job job{.files = {{"in", "../../projects/p/a&b", Kind::kSoftLink},
                          {"deep/table", "../../projects/p/table", Kind::kCopy},
                          {"made/out", {}, Kind::kNothing, true}},
                .boinc_app = true,
                .confinement = {{data / "projects/p"}}};
  ASSERT_TRUE(fill_slot(data / "slots/0", job));
  EXPECT_EQ(data.read("slots/0/in"), "<soft_link>../../projects/p/a&amp;b</soft_link>\n");
  EXPECT_EQ(data.read("slots/0/deep/table"), "original");
  EXPECT_TRUE(std::filesystem::is_empty(data / "slots/0/made"));
  EXPECT_FALSE(path_exists(data / "slots/0/boinc_temporary_exit"));
  data.write("slots/0/deep/table", "changed");
  ASSERT_TRUE(fill_slot(data / "slots/0", job));
  EXPECT_EQ(data.read("slots/0/deep/table"), "changed");
}

TEST(Slot, IsReadyOnlyOnceItsProgramsCanBeRun) {
  const test::Scratch data;
  data.script("projects/p/worker", "true");
  data.write("slots/0/stderr.txt", "");
  UniqueFd writer = open_file(data / "projects/p/worker", O_WRONLY).value();
  std::atomic<bool> closing = false;
  std::thread slow_child{[&] {
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    closing = true;
    writer = {};
  }};
  EXPECT_TRUE(fill_slot(data / "slots/0", {.files = {{"worker", "../../projects/p/worker", Kind::kSoftLink}},
                                           .boinc_app = true}));
  EXPECT_TRUE(closing);
  slow_child.join();
}

TEST(Slot, ALocalTaskStartsCleanUnlessItHasACheckpoint) {
  for (const bool checkpointed : {true, false}) {
    const test::Scratch data;
    for (const Path& name : {Path{"out"}, Path{"own/log"}, Path{kTmpName} / "half", Path{kStdoutName}})
      data.write("slot" / name, "old");
    data.write("results/half", "old");
    ASSERT_TRUE(fill_slot(data / "slot", {.results_folder = data / "results"}, checkpointed));
    EXPECT_EQ(list_folder(data / "slot").size(), checkpointed ? 4 : 0);
    EXPECT_EQ(read_folder(data / "results").value().size(), checkpointed ? 1 : 0);
  }
}

TEST(Slot, FollowsNoLinkThatTheAppPlanted) {
  const test::Scratch data;
  const Path secret = data.write("private/secret", "key");
  ASSERT_TRUE(make_folders(data / "slot"));
  for (const char* name : {"in", "boinc_mmap_file"})
    std::filesystem::create_symlink(secret, data / "slot" / name);
  std::filesystem::create_symlink(data / "private", data / "slot/deep");
  EXPECT_TRUE(fill_slot(data / "slot", {.files = {{"in", "x", Kind::kSoftLink}}, .boinc_app = true}));
  EXPECT_FALSE(
      fill_slot(data / "slot", {.files = {{"deep/secret", "x", Kind::kSoftLink}}, .boinc_app = true}));
  ASSERT_TRUE(make_folders(data / "project"));
  std::filesystem::create_symlink(secret, data / "project/input");
  EXPECT_FALSE(fill_slot(data / "slot", {.files = {{"copy", "../project/input", Kind::kCopy}},
                                         .boinc_app = true,
                                         .confinement = {{data / "project"}}}));
  EXPECT_FALSE(Channels::open(data / "slot"));
  EXPECT_TRUE(Channels::create(data / "slot"));
  EXPECT_EQ(data.read("private/secret"), "key");
}

TEST(Channels, AFullChannelKeepsItsMessage) {
  const test::Scratch slot;
  Channels channels = Channels::create(slot.path()).value();
  EXPECT_TRUE(channels.send(Channel::kHeartbeat, "first"));
  EXPECT_FALSE(channels.send(Channel::kHeartbeat, "second"));
  EXPECT_EQ(slot.read("boinc_mmap_file").size(), 8192);
  EXPECT_EQ(slot.read("boinc_mmap_file").substr(4096, 6), "\1first");
  EXPECT_EQ(channels.receive(Channel::kHeartbeat), "first");
  EXPECT_FALSE(channels.receive(Channel::kHeartbeat));
}

TEST(InitData, NumbersACardAsTheTaskWillSeeIt) {
  const coproc::DeviceId id{7};
  const std::vector<coproc::Device> devices{{.id = id,
                                             .uuid = "GPU-7",
                                             .vendor = coproc::Vendor::kNvidia,
                                             .name = "A & B",
                                             .cuda = {{coproc::CudaOrdinal{3}}}}};
  for (const bool isolate : {false, true}) {
    Launch launch{.start = {.cards = {{id}}, .isolate = isolate}};
    launch.assignment = assign_cards(launch.start, sched::Api::kCuda, devices).value();
    const xml::Element root = xml::parse(init_data_text(launch, "/data", 99), "").value();
    EXPECT_EQ(root.text_of("gpu_type"), "NVIDIA");
    EXPECT_EQ(root.integer_of("client_pid"), 99);
    EXPECT_EQ(root.integer_of("gpu_device_num"), isolate ? 0 : 3);
    EXPECT_EQ(root.find("stoker_device")->integer_of("cuda_ordinal"), isolate ? 0 : 3);
    EXPECT_EQ(root.find("stoker_device")->text_of("name"), "A & B");
    EXPECT_EQ(std::ranges::count(task_environment(launch).value(), "CUDA_VISIBLE_DEVICES=GPU-7"),
              isolate ? 1 : 0);
  }
}

}  // namespace
}  // namespace stoker::client
