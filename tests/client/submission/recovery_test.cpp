// A batch on a server, through lost replies, limits, outages and interruptions.
#include <csignal>

#include "tests/client/submission/office.h"

namespace stoker::test {
namespace {

class Recovery : public Office {
 protected:
  void SetUp() override { pack_script(kWritesItsValue); }

  void expect_each_done_once(std::size_t tasks) {
    EXPECT_EQ(server.jobs.size(), tasks);
    EXPECT_EQ(results("r").size(), 3 * tasks);
    EXPECT_TRUE(list_folder(desk / "r/.stoker/pieces").empty());
  }
};

TEST_F(Recovery, TheReplyToEachStepMayBeLost) {
  desk.write("1", "one");
  desk.write("2", "the larger, which goes up first");
  server.tamper = [&](const std::string& call, WebAnswer& answer) {
    const bool has_effect = call.ends_with("_batch") && call != "query_batch";
    if (has_effect || call == "upload_files" || call == "get_output") {
      if (server.calls[call] == (call == "upload_files" ? 2 : 1)) answer.cut_at = 20;
    }
  };
  const Finished sent = stoker(sweep("1,2"));
  ASSERT_EQ(sent.status, 0) << sent.out << sent.err;
  EXPECT_THAT(sent.out, HasSubstr("Waiting for the server"));
  expect_each_done_once(2);
  EXPECT_EQ(server.batches.size(), 1U);
  EXPECT_EQ(server.files_uploaded, 2U);
  EXPECT_EQ(server.calls["get_output"], 3) << "only the one that was cut short is fetched again";
}

TEST_F(Recovery, TheCommandMayBeKilledWhileItWaitsForAnyReply) {
  for (const char* last : {"create_batch", "submit_batch", "result_status", "get_output", "retire_batch"}) {
    bool reached = false;
    const int earlier = server.calls[last];
    server.tamper = [&](const std::string& call, WebAnswer& answer) {
      // One result has arrived before it.
      if (call == last && (call != "get_output" || server.calls[call] == earlier + 2))
        reached = answer.silent = true;
    };
    Command command = start(sweep("1,2,3"));
    ASSERT_TRUE(run_until(loop, [&] { return reached; })) << last << command.output();
    command.signal(SIGKILL);
    command.wait();
    server.tamper = [](const std::string& /*call*/, WebAnswer& /*answer*/) {};
  }
  EXPECT_THAT(stoker(sweep("1,2,3")).out, HasSubstr("3 skipped"));
  expect_each_done_once(3);
  EXPECT_EQ(server.calls["get_output"], 4);
}

TEST_F(Recovery, AServerMayDieWithOnlySomeJobsMade) {
  server.tamper = [&](const std::string& call, WebAnswer& answer) {
    if (call != "submit_batch" || server.calls[call] > 1) return;
    server.jobs.pop_back();
    server.batches[0].state = 0;
    answer = {.status = 500};
  };
  ASSERT_EQ(stoker(sweep("1,2,3")).status, 0);
  expect_each_done_once(3);
}

TEST_F(Recovery, JobsThatAServerHasForgottenAreSentAnew) {
  server.hosts_work = false;
  ASSERT_EQ(stoker(sweep("1,2", {"--detach"})).status, 0);
  server.jobs.clear();
  server.hosts_work = true;
  ASSERT_EQ(stoker(sweep("1,2")).status, 0);
  expect_each_done_once(2);
}

TEST_F(Recovery, ItWaitsOutMaintenanceAndCtrlCLeavesTheBatchRunning) {
  server.hosts_work = false;
  Command command = start(sweep("1,2"));
  ASSERT_TRUE(run_until(loop, [&] { return server.calls["query_batch"] >= 3; }));
  server.outage = WebAnswer{
      "<error><error_num>-183</error_num><error_msg>project down for maintenance</error_msg></error>"};
  ASSERT_TRUE(run_until(loop, [&] { return server.calls["outage"] >= 2; }));
  command.signal(SIGINT);
  const Finished stopped = finish(command);
  EXPECT_EQ(stopped.status, 130);
  EXPECT_THAT(stopped.out, HasSubstr("Waiting for the server: project down for maintenance"));
  EXPECT_THAT(stopped.out, HasSubstr("The server carries on with 2 tasks"));

  server.outage.reset();
  server.hosts_work = true;
  EXPECT_EQ(stoker(sweep("1,2")).status, 0);
  expect_each_done_once(2);
}

TEST_F(Recovery, ALargeBatchGoesInPiecesThatTheServerTakes) {
  std::vector<std::string> values;
  for (int n = 0; n < 230; ++n) values.push_back(std::to_string(n));
  for (int n = 0; n < 12; ++n) desk.write(values[n], values[n]);
  server.hosts_work = false;
  server.max_file_uploads = 3;
  server.post_max_size = 30'000;
  const Finished sent = stoker(sweep(join(values, ","), {"--detach"}));
  ASSERT_EQ(sent.status, 0) << sent.err;
  EXPECT_EQ(server.jobs.size(), 230U);
  EXPECT_GT(server.batches.size(), 2U);
  EXPECT_EQ(server.files_uploaded, 12U);
  EXPECT_THAT(stoker(sweep(join(values, ","), {"--detach"})).out, HasSubstr("carries on with 230 tasks"));
  EXPECT_EQ(server.jobs.size(), 230U);
}

TEST_F(Recovery, CancellingKeepsWhatIsDoneAndTheSameCommandSendsTheRest) {
  server.hosts_work = false;
  ASSERT_EQ(stoker(sweep("1,2,3", {"--detach"})).status, 0);
  server.work(1);
  const Finished cancelled = stoker(sweep("1,2,3", {"--cancel"}));
  EXPECT_EQ(cancelled.status, 0);
  EXPECT_THAT(cancelled.out, HasSubstr("Called off 2 tasks"));
  EXPECT_EQ(desk.read("r/n=1/out"), "1\n");
  EXPECT_TRUE(server.jobs.at(2).cancelled);

  server.hosts_work = true;
  EXPECT_THAT(stoker(sweep("1,2,3")).out, HasSubstr("2 done, 0 failed, 1 skipped"));
}

TEST_F(Recovery, AnotherCommandLeavesTheJobsThatAreAwayUnlessItReplacesThem) {
  server.hosts_work = false;
  ASSERT_EQ(stoker(sweep("1,2", {"--detach"})).status, 0);
  EXPECT_THAT(stoker(sweep("1,2") + Words{"more"}).err, HasSubstr("which is still queued"));
  ASSERT_EQ(stoker(sweep("1", {"--detach", "--again"})).status, 0);
  ASSERT_EQ(server.jobs.size(), 3U);
  EXPECT_TRUE(server.jobs[0].cancelled);
  EXPECT_FALSE(server.jobs[1].cancelled);

  JobServer other{loop, desk / "pack"};
  EXPECT_THAT(stoker({"sweep", "--project", other.url(), "--out", "r", "--", "./job.sh"}).err,
              HasSubstr("has tasks at " + server.url()));
  server.hosts_work = true;
  EXPECT_THAT(stoker(sweep("1,2")).out, HasSubstr("2 done"));
  EXPECT_EQ(server.jobs.size(), 3U);
}

TEST_F(Recovery, AFileThatIsEditedMeanwhileOutdatesItsTask) {
  desk.write("data", "first");
  server.hosts_work = false;
  ASSERT_EQ(stoker(sweep("data", {"--detach"})).status, 0);
  desk.write("data", "second");
  server.hosts_work = true;
  stoker(sweep("data"));
  EXPECT_EQ(stoker(sweep("data")).status, 0);
  ASSERT_EQ(server.jobs.size(), 2U);
  EXPECT_EQ(server.jobs[1].inputs["given_0"], "second");
}

TEST_F(Recovery, AResultOfAnotherBuildIsNotDone) {
  server.hosts_work = false;
  ASSERT_EQ(stoker(sweep("1", {"--detach"})).status, 0);
  pack_script("true");
  desk.script("job.sh", kWritesItsValue);
  server.hosts_work = true;
  const Finished mixed = stoker(sweep("1"));
  EXPECT_EQ(mixed.status, 1);
  EXPECT_THAT(mixed.out, HasSubstr("sent for version 1.00 of the app, but ran under 1.01"));
}

TEST_F(Recovery, KeepCollectsTasksThatAreAwayAfterAnEditButNotAsTheNewBuilds) {
  server.hosts_work = false;
  ASSERT_EQ(stoker(sweep("1", {"--detach"})).status, 0);
  desk.script("job.sh", R"(echo new > "$1/out")");
  server.hosts_work = true;
  EXPECT_THAT(stoker(sweep("1")).err, HasSubstr("add --keep"));
  EXPECT_THAT(stoker(sweep("1", {"--keep"})).out, HasSubstr("outdates 1 result"));
  EXPECT_EQ(desk.read("r/n=1/out"), "1\n");
  pack_script(R"(echo new > "$1/out")");
  ASSERT_EQ(stoker(sweep("1")).status, 0);
  EXPECT_EQ(desk.read("r/n=1/out"), "new\n");
}

TEST_F(Office, WhatWasPackedMustBeWhatTheUserHasNow) {
  desk.write("lib.sh", "one");
  pack_script(kWritesItsValue, {"--with", "lib.sh", "--deadline", "2h"});
  EXPECT_THAT(desk.read("pack/templates/job.sh_in"), HasSubstr("<delay_bound>7200<"));
  EXPECT_THAT(stoker(sweep("1", {"--dry-run"})).err,
              testing::AllOf(HasSubstr("packed for CPUs"), HasSubstr("of class cpu")));
  desk.write("lib.sh", "two");
  EXPECT_THAT(stoker(sweep("1")).err, HasSubstr("/lib.sh; run `stoker pack` again"));
  ASSERT_TRUE(remove_tree(desk / "lib.sh"));
  EXPECT_THAT(stoker(sweep("1")).err, HasSubstr("get lib.sh as it was packed"));
  ASSERT_EQ(stoker({"pack", "--out", "pack", "--wrapper", kLinkedApp, "--installed", "echo"}).status, 0);
  EXPECT_THAT(stoker(far("sweep") + Words{"--app", "echo", "--again", "--", "true"}).err,
              HasSubstr("runs echo, and not true"));
}

TEST_F(Office, EqualFilesStayApartAndAnOpenClSweepSeesOnlyItsCard) {
  for (const char* name : {"a", "b"}) desk.write(name, "");
  pack_script(R"(echo x >> a; cat b; echo "$CUDA_VISIBLE_DEVICES $3")", {"--class", "opencl"});
  ASSERT_EQ(stoker(far("sweep") + Words{"--", "./job.sh", "a", "b", "{device}"}).status, 0);
  EXPECT_EQ(desk.read("r/task/stdout.txt"), "1 0\n");
}

TEST_F(Recovery, HaltingCallsOffTheRest) {
  pack_script("exit 1");
  server.hosts_work = false;
  server.tamper = [&](const std::string& call, WebAnswer& /*answer*/) {
    if (call == "submit_batch") server.work(1);
  };
  const Finished halted = stoker(sweep("1,2,3", {"--halt-after", "1"}));
  EXPECT_EQ(halted.status, 1);
  EXPECT_THAT(halted.out, HasSubstr("Called off 2 tasks"));
  EXPECT_TRUE(server.jobs.at(2).cancelled);
}

}  // namespace
}  // namespace stoker::test
