// What goes to a server and comes back, and what is refused.
#include "tests/client/submission/office.h"

namespace stoker::test {
namespace {

using Travel = Office;

TEST_F(Travel, ASweepGivesWhatItGivesLocallyWhateverItsValuesHold) {
  pack_script(R"(mkdir "$1/deep"; printf '[%s]' "$2" "$NOTE" > "$1/deep/words"; [ ! -f "$2" ] || cat "$2"
echo "$2" >&2)");
  desk.write("data/a b", "named\n");
  desk.write("t.csv",
             "v,n\n$PWD,1\n\"\"\"q\"\" 'q'\",2\n<a>&amp;,3\n\\0101\\n,4\n\"é\nx\n\",5\n,6\n$(touch x),7\n"
             "data/a b,8\n--wu_name,9\n");
  const Words words{"--table", "t.csv", "--env", "NOTE= {v}", "--", "./job.sh", "{out}", "{v}", "{n}"};
  const Finished sent = stoker(far("sweep") + words);
  ASSERT_EQ(sent.status, 0) << sent.out << sent.err;
  EXPECT_THAT(sent.out, HasSubstr("node3 (host 7)  9\n\n9 done, 0 failed"));
  EXPECT_THAT(sent.err, HasSubstr("the tasks take data/a b along"));
  ASSERT_EQ(stoker(Words{"sweep", "--class", "cpu", "--out", "local"} + words).status, 0);
  EXPECT_EQ(results("r"), results("local"));
  EXPECT_EQ(results("r").size(), 27U);
  EXPECT_THAT(desk.read("r/tasks.csv"), HasSubstr(",done,12.500,node3 (host 7),"));

  EXPECT_THAT(stoker(Words{"sweep", "--class", "cpu", "--out", "r"} + words).out, HasSubstr("9 skipped"));
  EXPECT_EQ(server.batches.at(0).state, 4) << "retired";
  for (const WebRequest& request : server.requests())
    EXPECT_THAT(request.path, Not(HasSubstr(JobServer::kKey)));
}

TEST_F(Travel, InputsGoUpOnceAndKeepTheirNames) {
  pack_script(R"(basename "$1" > name; cat "$2" > out; if [ -d in ]; then cat in/sub/x; else cat in; fi)");
  for (const char* name : {"a.txt", "twin", "folder/sub/x"}) desk.write(name, "same");
  desk.write("empty", "");
  desk.write("shared", "for all");
  const Words words{"job.sh", "a.txt", "twin", "folder", "empty", "--", "{input}", desk / "shared"};
  ASSERT_EQ(stoker(far("run") + words).status, 0);
  ASSERT_EQ(stoker(Words{"run", "--out", "local"} + words).status, 0);
  EXPECT_EQ(results("r"), results("local"));
  EXPECT_EQ(desk.read("r/a.txt/name"), "a.txt\n");

  desk.write("r/twin/mine", "kept");
  ASSERT_EQ(stoker(far("run") + Words{"--again"} + words).status, 0);
  EXPECT_EQ(server.jobs.size(), 8U);
  EXPECT_EQ(server.files_uploaded, 3U);
  EXPECT_EQ(desk.read("r/twin/mine"), "kept");
}

TEST_F(Travel, ATaskIsToldOfItsCardAsItIsLocally) {
  pack_script(R"(echo "$* [${CUDA_VISIBLE_DEVICES-}]"; [ ! -f table ] || cat table)",
              {"--class", "cuda", "--with", desk.write("lib/table", "packed\n")});
  ASSERT_EQ(stoker(far("run") + Words{"--class", "cuda", "job.sh", "--", "x"}).status, 0);
  EXPECT_EQ(desk.read("r/job.sh/stdout.txt"), "x --device 1 []\n");
  ASSERT_EQ(stoker(far("sweep") + Words{"--set", "n=1", "--", "./job.sh", "cuda:{device}", "{n}"}).status, 0);
  EXPECT_EQ(desk.read("r/n=1/stdout.txt"), "cuda:0 1 [1]\npacked\n");
}

TEST_F(Travel, WhatAScriptLeavesRunningMayFinish) {
  pack_script(R"((while kill -0 $$ 2> /dev/null; do sleep 0.05; done; echo whole > "$1/out") &)");
  ASSERT_EQ(stoker(sweep("1")).status, 0);
  EXPECT_EQ(desk.read("r/n=1/out"), "whole\n");
}

TEST_F(Travel, ALinkedAppGoesAsItIs) {
  ASSERT_EQ(stoker({"pack", "--out", "pack", kLinkedApp}).status, 0);
  const Scratch steering;
  steering.write("a \"b\" & c/all.go", "");
  desk.write("one", "ERROR: only the result's first word");
  const Words words{kLinkedApp, "one", "--", (steering / "a \"b\" & c/").native()};
  const Finished sent = stoker(far("run") + words);
  ASSERT_EQ(sent.status, 0) << sent.out << sent.err;
  EXPECT_THAT(sent.err, HasSubstr("every host must have"));
  EXPECT_EQ(results("r"), (std::map<Path, std::string>{{"one/out", "ERROR: only the result's first word"},
                                                       {"one/stdout.txt", ""},
                                                       {"one/stderr.txt", ""}}));

  EXPECT_THAT(stoker(far("run") + Words{"--env", "A=b", kLinkedApp}).err, HasSubstr("--env cannot go"));
  EXPECT_THAT(stoker(far("run") + Words{kLinkedApp, "--", "a<b"}).err, HasSubstr("it looks like XML"));
  const Finished failed = stoker(far("run") + Words{kLinkedApp, "--", steering.path()});  // It has no `in`.
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.out, HasSubstr("failed on node3 (host 7): process exited with code 1\n  | "));
}

TEST_F(Travel, AFailureShowsItsHostAndStderrAndIsTriedAgain) {
  pack_script(
      R"([ "$2" = 0 ] || { echo said; printf '<no> & "never"\033[2J\n' >&2; touch "$1/part"; exit "$2"; })");
  const Finished failed = stoker(sweep("0,3,127", {"--retries", "1"}));
  EXPECT_EQ(failed.status, 1);
  for (const std::string status : {"3", "127"}) {
    EXPECT_THAT(failed.out,
                HasSubstr("failed on node3 (host 7): exit status " + status + "\n  | <no> & \"never\""));
    EXPECT_EQ(desk.read("r/n=" + status + "/stdout.txt"), "said\n");
  }
  EXPECT_THAT(failed.out, Not(HasSubstr("\033")));
  ASSERT_EQ(server.jobs.size(), 5U);
  EXPECT_TRUE(server.jobs[1].is_done() && path_exists(desk / "r/n=3/part")) << "its host is not to blame";
  EXPECT_FALSE(server.jobs[2].is_done()) << "this host may lack something";

  server.has_pages = false;
  const Finished again = stoker(sweep("0,3,127"));
  EXPECT_THAT(again.out, HasSubstr("n=127 failed: error while computing"));
  EXPECT_THAT(again.out, HasSubstr("0 done, 2 failed, 1 skipped"));
  EXPECT_EQ(stoker(sweep("0", {"--again"})).status, 0) << "results need none of the pages";
}

TEST_F(Travel, RefusalsComeBeforeAnythingIsSent) {
  pack_script(kWritesItsValue);
  desk.write("big", std::string(2000, 'x'));
  desk.write("key", "ffff");
  for (int n = 0; n < 101; ++n) desk.write(fmt::format("many/{}", n), "");
  server.upload_max_filesize = 1000;
  const std::vector<std::pair<Words, std::string>> cases{
      {sweep("1", {"--app", "other"}), "has no app other; make one with `stoker pack"},
      {sweep("1", {"--key-file", "key"}), "no account with that key"},
      {sweep("1", {"--key-file", JobServer::kKey}), "--key-file names no file"},
      {sweep("1", {"--cards", "0"}), "--cards cannot go to a server"},
      {sweep("1", {"--time-limit", "1h"}), "--time-limit cannot go to a server"},
      {sweep("1", {"--class", "cuda"}), "was packed with others (class cpu)"},
      {sweep("1", {"--env", "A={uuid}"}), "{uuid} cannot go to a server"},
      {sweep("1", {"--env", "A={device}"}), "packed without a card"},
      {sweep("1", {"--submit"}), "add --detach"},
      {sweep("1,big"), "raise upload_max_filesize"},
      {sweep("1,many"), "more than 100 files"},
      {sweep("1,../" + desk.path().filename().native() + "/big"), "lies outside this folder"},
      {{"run", "--detach", "--out", "r", "job.sh"}, "add --project URL"}};
  for (const auto& [words, said] : cases) {
    const Finished refused = stoker(words);
    EXPECT_EQ(refused.status, 2) << said;
    EXPECT_THAT(refused.err, HasSubstr(said));
    EXPECT_THAT(refused.err, Not(HasSubstr(JobServer::kKey)));
  }
  EXPECT_THAT(stoker(sweep("1", {"--dry-run", "--class", "cpu"})).out, HasSubstr("job.sh"));
  desk.script("job.sh", "true");
  EXPECT_THAT(stoker(sweep("1")).err, HasSubstr("the server has another build"));
  server.may_submit = false;
  EXPECT_THAT(stoker(sweep("1")).err, HasSubstr("bin/manage_privileges grant USER_ID job.sh"));
  server.outage = WebAnswer{
      fmt::format("<error><error_msg>can't parse request message: {}</error_msg></error>", JobServer::kKey)};
  EXPECT_THAT(stoker(sweep("1")).err, HasSubstr("can't parse request message: (account key)"));
  EXPECT_TRUE(server.batches.empty());
  EXPECT_TRUE(server.files.empty());
}

TEST_F(Travel, AResultCannotLeaveItsFolder) {
  pack_script(R"(cd "$1"; echo x > out; ln -s out near; ln -s /etc/passwd far; ln -s ../.. up)");
  server.hosts_work = false;
  ASSERT_EQ(stoker(sweep("1,2", {"--detach"})).status, 0);
  server.work();
  desk.write("evil/a", "");
  ASSERT_EQ(
      run({"/bin/sh", "-c", "tar -P --transform 's|a|files/../../../../../../escaped|' -cf ../evil.tar a"},
          {}, desk / "evil")
          .status,
      0);
  server.jobs.at(1).end->outputs[0] = desk.read("evil.tar");
  const Finished sent = stoker(sweep("1,2"));
  EXPECT_EQ(sent.status, 1);
  EXPECT_THAT(sent.out, HasSubstr("would lie outside the task's folder"));
  EXPECT_FALSE(path_exists(desk / "escaped"));
  EXPECT_EQ(desk.read("r/n=1/near"), "x\n");
  EXPECT_FALSE(path_exists(desk / "r/n=1/far") || path_exists(desk / "r/n=1/up"));
  EXPECT_THAT(desk.read("r/n=1/stderr.txt"), HasSubstr("far was left out"));

  desk.write("pack/templates/job.sh_out",
             replace_all(desk.read("pack/templates/job.sh_out"), "result.tar", "../x"));
  EXPECT_THAT(stoker(sweep("3")).err, HasSubstr("a result cannot be called \"../x\""));
}

}  // namespace
}  // namespace stoker::test
