// Work that must grow no faster than the job, and must not all fall into one turn of the loop.
#include "tests/client/project/volunteer.h"
#include "tests/client/turns/work_count.h"

namespace stoker::client::remote {
namespace {

class Growth : public Volunteer {
 protected:
  std::size_t work_for_inputs(const std::string& task, int count) {
    std::string files;
    std::string refs;
    for (int n = 0; n < count; ++n) {
      files += server.file(fmt::format("{}_input_file_{}", task, n), "data");
      refs += fmt::format("<file_ref><file_name>{}_input_file_{}</file_name></file_ref>", task, n);
    }
    const std::string reply = server.version(test::kAppThatSucceeds) + files + server.task(task, {refs});
    return test::work_of([&] {
      exchange(reply);
      EXPECT_TRUE(until([&] { return !project().tasks().find(task)->downloading; }, Seconds{0.001}));
    });
  }

  void fill_with_tasks_that_wait(std::size_t count) {
    std::string reply = server.version(test::kAppThatSucceeds);
    for (std::size_t n = 0; n < count; ++n) reply += server.task(fmt::format("t{}", n));
    exchange(reply);
  }

  void suspend_project() {
    exchange();
    EXPECT_TRUE(project().set_suspended(true));
  }

  [[nodiscard]] std::size_t count_ended() const {
    return static_cast<std::size_t>(std::ranges::count_if(project().tasks().all(), [&](const auto& entry) {
      const ProjectTask& task = entry.second;
      return task.ending || engine->status(*task.id)->phase == run::Phase::kEnded;
    }));
  }

  void abort_all() {
    std::vector<std::string> names;
    for (const auto& [name, task] : project().tasks().all()) names.push_back(name);
    for (const std::string& name : names) project().abort_task(name, 203, "aborted");
  }
};

TEST_F(Growth, TenTimesTheInputsOfATaskTakeTenTimesTheWork) {
  settings.max_transfers = settings.max_transfers_per_project = 8;
  projects->configure(settings);
  suspend_project();
  const std::size_t usual = work_for_inputs("small", 30);
  EXPECT_LT(work_for_inputs("large", 300), 20 * usual);
}

TEST_F(Growth, ManyTasksAreAbortedOverManyTurnsAndReportedInFewRequests) {
  constexpr std::size_t kTasks = 2000;
  suspend_project();
  fill_with_tasks_that_wait(kTasks);
  projects->stop();
  EXPECT_TRUE(project().set_suspended(false));
  abort_all();
  for (std::size_t before = 0; before < kTasks; loop.poll()) {
    const std::size_t ended = count_ended();
    ASSERT_LT(ended - std::exchange(before, ended), kTasks / 5);
    ASSERT_TRUE(ended == kTasks || engine->has_aborts_waiting());
    ASSERT_THAT(engine->active_tasks(), IsEmpty());
  }
  ASSERT_TRUE(until([&] { return project().tasks().reportable().size() == kTasks; }));
  const std::size_t requests = server.requests.size();
  projects->start();
  ASSERT_TRUE(until([&] { return project().tasks().all().empty(); }));
  EXPECT_LE(server.requests.size() - requests, 5);
  EXPECT_EQ(server.report("t1999").integer_of("exit_status"), 203);
}

TEST_F(Growth, AbortsThatWaitForTheirTurnOutlastAShutdown) {
  suspend_project();
  fill_with_tasks_that_wait(100);
  abort_all();
  ASSERT_TRUE(engine->has_aborts_waiting());
  restart();
  EXPECT_EQ(count_ended(), 100);
}

}  // namespace
}  // namespace stoker::client::remote
