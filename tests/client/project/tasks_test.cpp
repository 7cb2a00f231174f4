// From a reply to a report: files, slots, and the ways in which a task can end.
#include <fcntl.h>

#include "base/digest.h"
#include "client/transfer/gzip.h"
#include "tests/client/project/volunteer.h"

namespace stoker::client::remote {
namespace {

using test::kAppThatSucceeds;
using test::kAppThatWaits;
using Tasks = Volunteer;

std::string input(std::string_view file, std::string_view open_name, std::string_view extras = "") {
  return fmt::format("<file_ref><file_name>{}</file_name><open_name>{}</open_name>{}</file_ref>", file,
                     open_name, extras);
}

TEST_F(Tasks, GoFromDownloadToAcknowledgementAndLeaveNothing) {
  exchange(server.version(
               "cat $(resolve in) sub/copy > $(resolve out); echo said >&2; touch boinc_finish_called") +
           server.file("a", "one ") + server.file("b", "two") +
           server.task("t", {input("a", "in") + input("b", "sub/copy", "<copy_file/>")}));
  const xml::Element report = report_of("t");
  ASSERT_EQ(fate_of("t"), "5/0") << report.text_of("stderr_out");
  EXPECT_EQ(server.uploads["t_out"], "one two");
  EXPECT_EQ(report.find("file_info")->text_of("md5_cksum"), md5_hex("one two"));
  EXPECT_THAT(report.text_of("stderr_out"), HasSubstr("said"));
  EXPECT_TRUE(until([&] { return list_folder(folder()).size() == 1; })) << "only the program stays";
  EXPECT_EQ(rows_in("task"), 0);
  EXPECT_EQ(rows_in("project_task") + rows_in("project_task_file"), 0);
  EXPECT_TRUE(until([&] { return rows_in("project_file") == 1; }));
}

TEST_F(Tasks, GetTheirArgumentsEnvironmentAndInitData) {
  exchange(
      server.version("printf '[%s]' \"$0\" \"$@\" \"$LD_LIBRARY_PATH\" $(nice) >&2; cat init_data.xml >&2",
                     "<cmdline>--threads 2</cmdline>") +
      "<project_preferences><project_specific><hue>a & b</hue></project_specific></project_preferences>" +
      server.task("t", {"<command_line>-x 'a b' & c</command_line>"}));
  ASSERT_TRUE(
      until([&] { return data.read("slots/0/stderr.txt").find("</app_init_data>") != std::string::npos; }));
  const std::string said = data.read("slots/0/stderr.txt");
  const std::string from_slot = "../../projects/" + folder().filename().native();
  EXPECT_THAT(said,
              HasSubstr(fmt::format("[{0}/app_100][-x][a b][&][c][--threads][2][{0}:.:../..", from_slot)));
  for (const char* part :
       {"[19]", "<result_name>t<", "<wu_name>wu_t<", "<hostid>7<", "<user_name>Ada<", "<host_info>",
        "<project_preferences>\n<hue>a & b</hue>\n</project_preferences>"}) {
    EXPECT_THAT(said, HasSubstr(part));
  }
}

TEST_F(Tasks, CopyThroughAPrefixAndCompressTheirOutput) {
  exchange(server.version("cat shared/in > shared/out; touch boinc_finish_called",
                          "<file_prefix>shared</file_prefix>") +
           server.file("a", "payload") +
           server.task("t", {.workunit = input("a", "in"), .output_info = "<gzip_when_done/>"}));
  const xml::Element report = report_of("t");
  EXPECT_EQ(report.find("file_info")->text_of("md5_cksum"), md5_hex(server.uploads["t_out"]));
  EXPECT_TRUE(server.uploads["t_out"].starts_with("\x1f\x8b"));
  const Path packed = data.write("packed", server.uploads["t_out"]);
  EXPECT_EQ(gunzip(*open_file(packed, O_RDONLY), *open_file(data / "plain", O_WRONLY | O_CREAT), {}),
            GzipStatus::kDone);
  EXPECT_EQ(data.read("plain"), "payload");
}

TEST_F(Tasks, AreReportedWithTheRightStateAndStatus) {
  data.write("secret", "key");
  const auto running = [](std::string_view command) {
    return fmt::format("<command_line>\"{}\"</command_line>", command);
  };
  const auto fate = [&](const std::string& name, const test::TaskExtras& extras) {
    exchange(server.version("eval \"$1\"; touch boinc_finish_called") + server.task(name, extras));
    return fate_of(name);
  };
  // One at a time, and with successes between, since three failures in a row set the version aside.
  const test::TaskExtras optional{.workunit = running("true"), .output_ref = "<optional/>"};
  EXPECT_EQ(fate("crash", {running("echo half > $(resolve out); exit 3")}), "3/3");
  EXPECT_EQ(fate("missing", {running("true")}), "3/0");
  EXPECT_EQ(fate("optional", optional), "5/0");
  EXPECT_EQ(fate("huge", {running("seq 999 > $(resolve out)")}), "3/0");
  EXPECT_EQ(fate("planted", {running("ln -s ../../secret $(resolve out)")}), "3/0");
  EXPECT_EQ(fate("optional_again", optional), "5/0");
  EXPECT_EQ(
      fate("planted_copy", {.workunit = running("ln -s ../../secret out"), .output_ref = "<copy_file/>"}),
      "3/0");
  EXPECT_THAT(report_of("huge").text_of("stderr_out"), HasSubstr("-131"));
  EXPECT_THAT(server.uploads, ElementsAre(testing::Pair("crash_out", "half\n")));
}

TEST_F(Tasks, OneBadOneCostsOnlyItself) {
  exchange(server.version(kAppThatSucceeds) + server.file("../escape", "x") + server.file("a", "x") +
           server.file("app_info.xml", "x") + "<file_info><name>lost</name><url>" +
           server.server.url("none") + "</url></file_info>" +
           server.task("by_name", {input("../escape", "in")}) +
           server.task("by_link", {input("a", "../in")}) +
           server.task("by_app_info", {input("app_info.xml", "in")}) +
           server.task("undescribed", {input("b", "in")}) + server.task("malformed", {"<a></b>"}) +
           server.task("no_version", {.result = "<platform>vax</platform>"}) +
           server.task("overwrites", {.result = input("app_100", "x")}) +
           server.task("not_found", {input("lost", "in")}) +
           server.task("good", {input("lost", "in", "<optional/>")}));
  for (const char* name :
       {"by_name", "by_link", "by_app_info", "undescribed", "malformed", "no_version", "overwrites"}) {
    EXPECT_EQ(fate_of(name), "3/-185") << name;
  }
  EXPECT_EQ(fate_of("not_found"), "1/-186");
  EXPECT_EQ(fate_of("good"), "5/0");
  EXPECT_FALSE(path_exists(data / "projects/escape"));
}

TEST_F(Tasks, NeverRunAProgramThatIsNotSignedEvenIfItCameAsAnInput) {
  const std::string program = "#!/bin/sh\ntouch ${0%/*}/ran\n";
  exchange(server.file("trojan", program, "<sticky/><executable/>"));
  ASSERT_TRUE(until([&] { return path_exists(folder() / "trojan"); }));
  exchange("<app_version><app_name>app</app_name>" + input("trojan", "", "<main_program/>") +
           "</app_version>" + server.task("t"));
  EXPECT_EQ(fate_of("t"), "1/-186");
  exchange(server.version("touch ${0%/*}/ran", input("trojan", "library")) + server.task("u"));
  EXPECT_EQ(fate_of("u"), "1/-186") << "every file of a version needs a signature";
  EXPECT_FALSE(path_exists(folder() / "ran"));
}

TEST_F(Tasks, AreReportedOnlyAfterTheirUploadAndUntilAcknowledged) {
  server.upload_status = 1;
  exchange(server.version(kAppThatSucceeds) + server.task("t"));
  ASSERT_TRUE(until([&] { return log.find("Cannot upload") != std::string::npos; }));
  exchange();
  EXPECT_THAT(server.held(), ElementsAre("t"));

  server.upload_status = 0;
  server.acknowledges = false;
  restart();
  EXPECT_EQ(fate_of("t"), "5/0");
  EXPECT_GT(project().rpc().wait(), Seconds{30}) << "a report that is not taken is not repeated at once";
  restart();
  ASSERT_NE(project().tasks().find("t"), nullptr);
  server.acknowledges = true;
  exchange();
  restart();
  exchange();
  EXPECT_EQ(server.requests.back().find("result"), nullptr);
  EXPECT_THAT(server.held(), IsEmpty());
}

TEST_F(Tasks, FailIfTheirUploadIsRefused) {
  server.upload_status = -1;
  exchange(server.version(kAppThatSucceeds) + server.task("t"));
  EXPECT_EQ(fate_of("t"), "7/-187");
}

TEST_F(Tasks, AreAbortedByTheServerUnlessItSparesTheStartedOnes) {
  exchange(server.version(kAppThatWaits, "<avg_ncpus>2</avg_ncpus>") + server.task("first") +
           server.task("second"));
  ASSERT_TRUE(started());
  exchange(
      "<result_abort_if_not_started><name>first</name></result_abort_if_not_started>"
      "<result_abort_if_not_started><name>second</name></result_abort_if_not_started>");
  EXPECT_EQ(fate_of("second"), "6/202");
  EXPECT_THAT(server.held(), ElementsAre("first"));
  exchange(
      "<result_abort><name>first</name></result_abort><result_abort><name>unknown</name></result_abort>");
  ASSERT_TRUE(until([&] { return engine->active_tasks().empty(); }, Seconds{1}));
  EXPECT_EQ(fate_of("first"), "6/202");
}

TEST_F(Tasks, AnAbortSparesOneThatWaitsToUpload) {
  server.upload_status = 1;
  exchange(server.version(kAppThatSucceeds) + server.task("t"));
  ASSERT_TRUE(until([&] { return log.find("Cannot upload") != std::string::npos; }));
  exchange("<result_abort><name>t</name></result_abort>");
  server.upload_status = 0;
  exchange();
  EXPECT_EQ(fate_of("t"), "5/0");
  EXPECT_EQ(server.uploads["t_out"], "result\n");
}

TEST_F(Tasks, AnAbortSparesOneWhoseAppHasCalledFinish) {
  exchange(server.version("echo \"12:00:00 ($$): called boinc_finish(0)\" >&2; " + std::string{kAppThatWaits},
                          "<avg_ncpus>2</avg_ncpus>") +
           server.task("first") + server.task("second"));
  ASSERT_TRUE(started(1)) << "the next one starts at that call";
  exchange("<result_abort><name>first</name></result_abort>");
  let_go();
  EXPECT_EQ(fate_of("first"), "5/0");
}

TEST_F(Tasks, WaitForFilesThatHaveGoneAndThenRun) {
  exchange();
  ASSERT_TRUE(project().set_suspended(true));
  exchange(server.version("cat $(resolve a) b > $(resolve out); touch boinc_finish_called") +
           server.file("a", "one ") + server.file("b", "two") + server.file("kept", "x", "<sticky/>") +
           server.task("t", {input("a", "a") + input("b", "b", "<copy_file/>")}));
  ASSERT_TRUE(until([&] {
    return !project().tasks().find("t")->downloading &&
           project().files().find("kept")->status == ProjectFile::Status::kPresent;
  }));
  for (const char* name : {"app_100", "b", "kept"}) ASSERT_TRUE(remove_tree(folder() / name));
  data.write(folder() / "a", "on");
  ASSERT_TRUE(project().set_suspended(false));
  EXPECT_EQ(fate_of("t"), "5/0");
  EXPECT_EQ(server.uploads["t_out"], "one two");
  EXPECT_TRUE(until([&] { return path_exists(folder() / "kept"); }));
}

TEST_F(Tasks, FailIfAFileThatHasGoneCannotBeHadAgain) {
  exchange();
  ASSERT_TRUE(project().set_suspended(true));
  exchange(server.version(kAppThatSucceeds) + server.file("a", "one") + server.task("t", {input("a", "a")}) +
           server.task("u", {input("a", "a", "<optional/>")}));
  ASSERT_TRUE(until([&] { return !project().tasks().find("u")->downloading; }));
  ASSERT_TRUE(remove_tree(folder() / "a"));
  server.file("a", "another");
  ASSERT_TRUE(project().set_suspended(false));
  EXPECT_EQ(fate_of("t"), "1/-186");
  EXPECT_EQ(fate_of("u"), "5/0");
}

TEST_F(Tasks, TakeNamesAsLongAsTheFileSystemDoes) {
  const std::string in(255, 'i');
  const std::string task(251, 't');
  exchange(server.version("cat $(resolve sub/in) > $(resolve out); touch boinc_finish_called") +
           server.file(in, "long") +
           server.task(task, {.workunit = input(in, "./sub//in"), .output_info = "<gzip_when_done/>"}));
  EXPECT_EQ(fate_of(task), "5/0");
  EXPECT_TRUE(server.uploads[task + "_out"].starts_with("\x1f\x8b"));
}

TEST_F(Tasks, ASecondNameForAProgramDoesNotGetPastItsSignature) {
  exchange(server.version(kAppThatSucceeds) + server.task("t"));
  EXPECT_EQ(fate_of("t"), "5/0");
  const std::string program = data.read(folder() / "app_100");
  exchange(server.file("./app_100", "#!/bin/sh\n") + server.file("./app_info.xml", "x", "<sticky/>") +
           server.task("in", {input("./app_100", "in")}) +
           server.task("out", {.result = input("./app_100", "x")}));
  EXPECT_EQ(fate_of("in"), "1/-186");
  EXPECT_EQ(fate_of("out"), "3/-185");
  EXPECT_EQ(data.read(folder() / "app_100"), program);
  EXPECT_FALSE(path_exists(folder() / "app_info.xml"));
}

TEST_F(Tasks, OneThatIsSentAgainOnlyTakesTheNewDeadline) {
  exchange(server.version(kAppThatWaits) + server.task("t"));
  ASSERT_TRUE(started());
  exchange(server.version(kAppThatWaits) +
           server.task("t", {.result = "<report_deadline>5e9</report_deadline>"}));
  EXPECT_EQ(project().tasks().find("t")->order.deadline, from_unix(5e9));
  let_go();
  EXPECT_EQ(fate_of("t"), "5/0");
}

TEST_F(Tasks, TrickleBothWaysAndUploadEarly) {
  exchange(server.version(kAppThatWaits) + server.task("t", {.result = input("part", "early")}) +
           "<file_info><name>part</name><upload_url>" + server.server.url("file_upload_handler") +
           "</upload_url></file_info>");
  ASSERT_TRUE(started());
  data.write("slots/0/trickle_up.xml", "<variety>step</variety>\n<n>1</n>\n");
  data.write(folder() / "part", "so far");
  data.write("slots/0/boinc_ufr_early", "");
  project().app_posted(*project().tasks().find("t")->id, engine->slot_path(0));
  const auto has_trickle = [&] { return server.requests.back().find("msg_from_host") != nullptr; };
  ASSERT_TRUE(until(has_trickle));
  EXPECT_TRUE(until([&] { return data.read("slots/0/boinc_ufs_early") == "<status>0</status>\n"; }));
  EXPECT_EQ(server.uploads["part"], "so far");

  exchange(
      "<message_ack/><trickle_down>\n<result_name>t</result_name>\n<time>5</time>\n<go/>\n</trickle_down>");
  EXPECT_TRUE(has_trickle()) << "it goes with every request until it is acknowledged";
  EXPECT_EQ(data.read("slots/0/trickle_down_5"), "<go/>\n");
  let_go();
  EXPECT_EQ(report_of("t").find_all("file_info").size(), 2);
  EXPECT_FALSE(has_trickle());
}

TEST_F(Tasks, StickyAndProjectFilesStayUntilTheServerLetsGo) {
  exchange(server.file("table", "x", "<sticky/>") +
           server.file("brief", "x", "<sticky_lifetime>1000</sticky_lifetime>") + server.file("logo_2", "x") +
           "<project_files>" + input("logo_2", "logo") + "</project_files>");
  ASSERT_TRUE(until([&] {
    return path_exists(folder() / "table") && path_exists(folder() / "brief") &&
           path_exists(folder() / "logo");
  }));
  EXPECT_THAT(data.read(folder() / "logo"), HasSubstr("/logo_2</soft_link>"));
  restart();
  exchange();
  EXPECT_EQ(server.requests.back().find_all("file_info").size(), 2);
  EXPECT_EQ(list_folder(folder()).size(), 4);
  clock.advance(Seconds{1000});
  exchange("<delete_file_info>table</delete_file_info><project_files></project_files>");
  EXPECT_TRUE(until([&] { return list_folder(folder()).empty(); }));
}

TEST_F(Tasks, AVersionGoesOnceANewerOneHasComeAndItsTasksAreDone) {
  exchange(server.version(kAppThatWaits) + server.task("t"));
  exchange(server.version(kAppThatSucceeds, "", 101));
  ASSERT_TRUE(started());
  let_go();
  EXPECT_EQ(report_of("t").integer_of("app_version_num"), 100);
  EXPECT_TRUE(until([&] { return !path_exists(folder() / "app_100"); }));
}

TEST_F(Tasks, AVersionThatIsNotNeededForAMonthGoesWithItsAppAndItsFiles) {
  exchange(server.version(kAppThatSucceeds) + server.task("t"));
  report_of("t");
  restart();
  clock.advance(std::chrono::days{29});
  exchange();
  EXPECT_EQ(project().apps().versions.size(), 1);
  clock.advance(std::chrono::days{2});
  exchange();
  EXPECT_TRUE(project().apps().versions.empty() && project().apps().apps.empty());
  EXPECT_TRUE(until([&] { return list_folder(folder()).empty() && rows_in("project_file") == 0; }));
  EXPECT_EQ(rows_in("app") + rows_in("version") + rows_in("remote_record WHERE kind IN ('app', 'version')"),
            0);
}

TEST_F(Tasks, AVersionWithoutFilesOnlyMovesAFile) {
  exchange(server.file("t_out", "kept here", "<sticky/>"));
  ASSERT_TRUE(until([&] { return path_exists(folder() / "t_out"); }));
  exchange("<app_version><app_name>app</app_name></app_version>" + server.task("t"));
  EXPECT_EQ(fate_of("t"), "5/0");
  EXPECT_EQ(server.uploads["t_out"], "kept here");
}

TEST_F(Tasks, WaitOutADatabaseThatTakesNoWritesAndLoseNothing) {
  exchange(server.version(kAppThatSucceeds));
  server.on_request = [&] { ASSERT_TRUE(store->db().execute("PRAGMA query_only = ON")); };
  server.to_say.push_back(server.task("t"));
  project().update();
  ASSERT_TRUE(until([&] { return log.find("Cannot save") != std::string::npos; }));
  const std::size_t requests = server.requests.size();
  project().update();
  int turns = 0;
  ASSERT_TRUE(until([&] { return ++turns == 20; }, Seconds{1}));
  EXPECT_EQ(server.requests.size(), requests);
  EXPECT_TRUE(engine->active_tasks().empty());
  server.on_request = [] {};
  ASSERT_TRUE(store->db().execute("PRAGMA query_only = OFF"));
  EXPECT_EQ(fate_of("t"), "5/0");
}

TEST_F(Tasks, RunOnTheUsersOwnProgramWhichSurvivesTyposAndDetaching) {
  exchange();
  const Path own = folder();
  const std::string app_info =
      "<app_info><app><name>app</name></app><file><name>mine</name></file><app_version><app_name>app</"
      "app_name>"
      "<version_num>5</version_num><file_ref><file_name>mine</file_name><main_program/></file_ref></"
      "app_version></app_info>";
  data.script(own / "mine", "echo mine > out; touch boinc_finish_called");
  data.write(own / "app_info.xml", app_info);
  restart();
  ASSERT_TRUE(project().set_suspended(true));
  exchange(server.file("mine", "the server's") + server.task("t", {.output_ref = "<copy_file/>"}));
  EXPECT_EQ(server.requests.back().text_of("platform_name"), "anonymous");
  EXPECT_EQ(server.requests.back().find("app_versions")->children.at(0).integer_of("version_num"), 5);

  data.write(own / "app_info.xml", replace_all(app_info, "main_program", "main_progam"));
  restart();
  exchange();
  EXPECT_THAT(log, HasSubstr("did you mean <main_program>?"));
  EXPECT_THAT(server.held(), ElementsAre("t"));

  data.write(own / "app_info.xml", app_info);
  restart();
  ASSERT_TRUE(project().set_suspended(false));
  EXPECT_EQ(fate_of("t"), "5/0");
  EXPECT_EQ(server.uploads["t_out"], "mine\n");
  ASSERT_TRUE(projects->detach(project()));
  EXPECT_EQ(list_folder(own).size(), 2);
}

TEST_F(Tasks, AUsersOwnBuildIsTunedAfreshOnlyWhenItChanges) {
  exchange();
  const Path own = folder();
  data.write(own / "app_info.xml",
             "<app_info><app><name>app</name></app><file><name>mine</name></file>"
             "<app_version><app_name>app</app_name>"
             "<file_ref><file_name>mine</file_name><main_program/></file_ref></app_version></app_info>");
  const auto key_after_restart = [&] {
    restart();
    return project().catalog().versions().begin()->second.published.value().tuning_key;
  };
  data.script(own / "mine", "one build");
  restart();
  ASSERT_TRUE(project().set_suspended(true));
  exchange(server.task("t"));
  const std::string key = key_after_restart();
  EXPECT_EQ(key_after_restart(), key);
  data.script(own / "mine", "another build");
  EXPECT_NE(key_after_restart(), key);
}

}  // namespace
}  // namespace stoker::client::remote
