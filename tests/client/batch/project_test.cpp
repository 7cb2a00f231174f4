// The local project on the real engine: what it leaves in the store, and what it does when the host is short.
#include "client/batch/project.h"

#include <gmock/gmock.h>

#include "client/batch/admission.h"
#include "client/batch/results.h"
#include "tests/support/fake_clock.h"
#include "tests/support/no_descriptors.h"

namespace stoker::client {
namespace {

class LocalBatches : public testing::Test {
 protected:
  LocalBatches() {
    root.script("app", "cat in > out");
    root.write("a", "a");
    root.write("b", "b");
    boot();
  }

  void boot() {
    project.reset();
    engine.reset();
    engine.emplace(loop, *store, data.path(), sched::Host{.cpus = 2, .memory = gib(8)}, log);
    engine->set_devices({});
    project.emplace(loop, *store, *engine, data.path(), log);
  }

  Admitted submit(const std::string& out, std::vector<std::string> arguments,
                  std::vector<Path> inputs = {"a", "b"}) {
    for (Path& input : inputs) input = root / input;
    return project->submit(check_batch({root / "app", inputs, std::move(arguments), root / out}).value())
        .value();
  }

  [[nodiscard]] bool until(const std::function<bool()>& condition) {
    return test::run_until(loop, [&] {
      clock.advance(Seconds{0.01});
      return condition() && !loop.working();
    });
  }
  [[nodiscard]] bool all_done() {
    return until([&] { return project->unfinished() == 0; });
  }

  [[nodiscard]] std::int64_t rows_in(const std::string& table) const {
    return store->db().query_integer("SELECT count(*) FROM " + table).value().value();
  }

  test::Scratch root;
  test::Scratch data;
  test::FakeClock clock;
  Loop loop{clock};
  Log log{[](const LogEntry&) {}};
  std::unique_ptr<Store> store = Store::open(loop, data / "stoker.db").value();
  std::optional<Engine> engine;
  std::optional<LocalProject> project;
};

TEST(BatchGroups, KeepTheirVersionsUnlessThatWouldChangeAnotherBatch) {
  struct Case {
    const char* name;
    std::optional<int> per_card;
    std::vector<GroupMember> replaced, others;
    int want;
  };
  const std::vector<Case> cases{
      {"the first", 2, {}, {}, 0},
      {"joins its like", 2, {}, {{0, {}}, {3, 2}}, 3},
      {"keeps away from the unlike", {}, {}, {{0, 2}, {2, 4}}, 1},
      {"changes its own", 4, {{1, 2}}, {{0, 4}}, 1},
      {"leaves one that it shares", 4, {{0, 2}}, {{0, 2}}, 1},
      {"stays in one that it shares", 2, {{1, 2}}, {{0, 2}, {1, 2}}, 1},
  };
  for (const Case& c : cases) EXPECT_EQ(choose_group(c.per_card, c.replaced, c.others), c.want) << c.name;
}

TEST_F(LocalBatches, LeaveOnlyARowForEachFolderOfResults) {
  for (const std::string name : {"one", "two", "three"}) {
    submit(name, {name});
    EXPECT_EQ(rows_in("version"), 1);
    ASSERT_TRUE(all_done());
    EXPECT_EQ(submit(name, {name}).done, 2);
    for (const char* table : {"app", "version", "task", "local_batch", "local_batch_version"})
      EXPECT_EQ(rows_in(table), 0) << table;
  }
  EXPECT_EQ(rows_in("local_task"), 6);
  EXPECT_TRUE(project->apps().versions.empty());

  ASSERT_TRUE(remove_tree(root / "one") && remove_tree(root / "two/a"));
  submit("four", {});
  ASSERT_TRUE(all_done());
  EXPECT_EQ(rows_in("local_task"), 5);
  EXPECT_EQ(submit("two", {"two"}).done, 1);
}

TEST_F(LocalBatches, RowsOfDeletedFoldersGoAFewWithEachBatch) {
  for (int n = 0; n < 100; ++n) {
    LocalTask row{.folder = root / (n < 40 ? fmt::format("kept/{}", n) : fmt::format("gone/{}", n)),
                  .state = LocalTask::State::kDone};
    if (n < 40) root.write(Path{row.folder} / "out", "");
    ASSERT_TRUE(LocalTables{store->db()}.save(row));
  }
  std::vector<std::int64_t> left;
  for (const char* out : {"x", "y", "z"}) {
    submit(out, {});
    ASSERT_TRUE(all_done());
    left.push_back(rows_in("local_task WHERE folder LIKE '%/gone/%'"));
  }
  EXPECT_THAT(left, testing::ElementsAre(60, 28, 0));
  EXPECT_EQ(rows_in("local_task"), 46);
}

TEST_F(LocalBatches, ResultsOnAVolumeThatIsNotMountedAreNotForgotten) {
  ASSERT_TRUE(make_folders(root / "mount_point"));
  LocalTask row{.folder = root / "mount_point/results/a", .state = LocalTask::State::kDone};
  ASSERT_TRUE(LocalTables{store->db()}.save(row));
  submit("other", {});
  ASSERT_TRUE(all_done());
  EXPECT_EQ(rows_in("local_task WHERE folder LIKE '%/mount_point/%'"), 1);
}

TEST_F(LocalBatches, AVersionStaysForATaskThatAnEarlierRunLeft) {
  ASSERT_TRUE(project->set_suspended(true));
  submit("r", {});
  boot();
  ASSERT_TRUE(project->set_suspended(false));
  submit("r", {}, {"a"});
  ASSERT_TRUE(all_done());
  EXPECT_EQ(rows_in("version"), 1);

  submit("r", {"other arguments"}, {"b"});
  EXPECT_EQ(rows_in("version"), 1) << "the first has lost its last task";
  ASSERT_TRUE(all_done());
  EXPECT_EQ(rows_in("version"), 0);
}

TEST_F(LocalBatches, AQueuedTaskGivesWayToAnotherOnlyWhenAsked) {
  ASSERT_TRUE(project->set_suspended(true));
  submit("r", {"1"}, {});
  BatchRequest second{.program = root / "app", .arguments = {"2"}, .out = root / "r"};
  EXPECT_THAT(project->submit(check_batch(second).value()).error().message,
              testing::HasSubstr("still queued"));
  second.again = true;
  EXPECT_TRUE(project->submit(check_batch(second).value()));
  EXPECT_EQ(project->unfinished(), 1);
}

TEST_F(LocalBatches, ALongSweepIsOneVersionAndReachesTheEngineInSlices) {
  ASSERT_TRUE(project->set_suspended(true));
  BatchRequest request{.program = root / "app",
                       .arguments = {"{n}"},
                       .out = root / "r",
                       .class_name = "cpu",
                       .sweep = Sweep{root.path(), {}, {"n"}, {"n"}}};
  project->saves_late = true;
  root.write("2099", "named by the last point");
  for (int n = 0; n < 2100; ++n) request.sweep->points.push_back({std::to_string(n)});
  ASSERT_TRUE(project->submit(check_batch(request).value()));
  EXPECT_EQ(project->unfinished(), 2100);
  EXPECT_LT(rows_in("task"), 2100);
  EXPECT_TRUE(until([&] { return rows_in("task") == 2100; }));
  EXPECT_THAT(LocalTables{store->db()}.find(root / "r/n=2099").value().value().given,
              testing::HasSubstr("a?2099"));
  EXPECT_EQ(rows_in("version"), 1);
}

TEST_F(LocalBatches, WhatTasksAreSaidToNeedIsKeptForThem) {
  root.script("app", "sleep 600");
  const std::vector<std::pair<TaskTerms, std::size_t>> cases{
      {{}, 2}, {{.memory = gib(5)}, 1}, {{.cpus = 2}, 1}};
  for (const auto& [terms, at_once] : cases) {
    const BatchRequest request{.program = root / "app",
                               .inputs = {root / "a", root / "b"},
                               .out = root / "r",
                               .again = true,
                               .terms = terms};
    ASSERT_TRUE(project->submit(check_batch(request).value()));
    ASSERT_TRUE(until([&, &least = at_once] { return engine->active_tasks().size() >= least; }));
    // Long enough for the tasks to be measured, and found to use next to nothing.
    for (int second = 0; second < 30; ++second) {
      clock.advance(Seconds{1});
      ASSERT_TRUE(until([] { return true; }));
    }
    EXPECT_EQ(engine->active_tasks().size(), at_once);
  }
}

TEST_F(LocalBatches, AReplacementCanBeRepeatedAfterACrash) {
  root.write("r/a/out", "old");
  root.write("r/a/stale", "");
  const Delivery fresh{.slot = root.write("slot/out", "new").parent_path(),
                       .folder = root / "r/a",
                       .attempt = root / "r/.stoker/attempts/a",
                       .stale = {"out", "stale"}};
  for (int round = 0; round < 2; ++round) {
    Delivery delivery = fresh;
    ASSERT_TRUE(deliver_results(delivery));
    EXPECT_THAT(delivery.names, testing::ElementsAre("out"));
    EXPECT_EQ(root.read("r/a/out"), "new");
    EXPECT_EQ(list_folder(root / "r/a").size(), 1);
  }
}

TEST_F(LocalBatches, ShowSuspendAndAbortTheirTasksLikeAnySource) {
  WorkSource& source = *project;
  EXPECT_FALSE(source.info().listed);
  ASSERT_TRUE(source.set_suspended(true));
  submit("r", {});
  ASSERT_TRUE(source.suspend_task("b#2", true));
  std::vector<std::string> shown;
  source.each_task([&](const TaskInfo& task) {
    shown.push_back(fmt::format("{} {} {} {}", task.name, task.short_name, task.app, task.suspended));
  });
  EXPECT_THAT(shown, testing::ElementsAre("a#1 a app false", "b#2 b app true"));
  source.abort_task("a#1", 1, "not wanted");
  EXPECT_TRUE(until([&] { return !source.find_task("a#1"); }));
  EXPECT_TRUE(source.find_task("b#2"));
}

TEST_F(LocalBatches, WithoutDescriptorsNoFolderPassesForEmpty) {
  Delivery delivery{.slot = root.write("slot/out", "result").parent_path(), .folder = root / "r"};
  {
    const test::NoDescriptors none;
    EXPECT_EQ(deliver_results(delivery).error().shortage, Shortage::kDescriptors);
    EXPECT_EQ(admit(nullptr, {}, delivery.slot, {}).error().shortage, Shortage::kDescriptors);
  }
  ASSERT_TRUE(deliver_results(delivery));
  EXPECT_THAT(delivery.names, testing::ElementsAre("out"));
  EXPECT_EQ(root.read("r/out"), "result");
}

}  // namespace
}  // namespace stoker::client
