#include "client/switching/state_file.h"

#include "tests/client/switching/boinc_dir.h"

namespace stoker::test {
namespace {

using client::protocol::TaskState;
using client::switching::ProjectSnapshot;
using client::switching::Snapshot;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Not;

class StateText : public testing::Test {
 protected:
  Result<Snapshot> read(const std::string& text) {
    return client::switching::read_state(text, "s.xml", remarks_);
  }
  ProjectSnapshot project(const std::string& text) {
    return read(text).value().projects.at("demo.example_p");
  }
  std::string rewritten() { return write_state(read(boinc_.state()).value(), boinc_.state()); }

  BoincDir boinc_;
  std::vector<std::string> remarks_;
};

TEST_F(StateText, KeepsTheIdentityAndTextThatIsNotXml) {
  boinc_.add_task("t");
  for (const std::string& text : {boinc_.state(), replace_all(boinc_.state(), "\n", "\r\n"), rewritten()}) {
    EXPECT_EQ(read(text)->host->cpid, "cafe");
    EXPECT_EQ(read(text)->host->stats.on, 0.5);
    const ProjectSnapshot found = project(text);
    EXPECT_EQ(found.state.host_id, 11);
    EXPECT_EQ(found.state.sequence_number, 6);
    EXPECT_EQ(found.state.code_sign_key, "1024\nabc\n.");
    EXPECT_EQ(found.state.profile.project_name, "A & <B>");
    EXPECT_EQ(found.state.profile.user_name, "Zoë");
    EXPECT_TRUE(found.state.no_new_work);
    EXPECT_FALSE(found.state.next_contact);
    EXPECT_EQ(found.tasks.at("t").task.workunit.command_line, "t a&b <c");
  }
  EXPECT_THAT(remarks_, IsEmpty());
}

TEST_F(StateText, ATaskInAnyStateSurvivesBothWays) {
  struct Case {
    std::string name, record;
    std::optional<TaskState> ending;
    bool reportable = false;
  };
  const std::vector<Case> cases{
      {"new", "<state>0</state>"},
      {"downloading", "<state>1</state>"},
      {"suspended", "<state>2</state><suspended_via_gui/>"},
      {"download_failed", "<state>1</state><ready_to_report/>", TaskState::kDownloading, true},
      {"failed", "<state>3</state><ready_to_report/>", TaskState::kComputeError, true},
      {"uploading", "<state>4</state>", TaskState::kUploaded},
      {"unreported", "<state>5</state><ready_to_report/>", TaskState::kUploaded, true},
      {"aborted", "<state>6</state><ready_to_report/>", TaskState::kAborted, true},
      {"upload_failed", "<state>7</state><ready_to_report/>", TaskState::kUploadFailed, true},
  };
  for (const Case& c : cases) boinc_.add_task(c.name, c.record + "<exit_status>-7</exit_status>");
  boinc_.add_task("acknowledged", "<state>5</state><ready_to_report/><got_server_ack/>");
  for (const std::string& text : {boinc_.state(), rewritten()}) {
    const ProjectSnapshot found = project(text);
    EXPECT_EQ(found.tasks.size(), cases.size());
    for (const Case& c : cases) {
      const client::remote::ProjectTask& task = found.tasks.at(c.name).task;
      EXPECT_EQ(task.ending ? std::optional{task.ending->state} : std::nullopt, c.ending) << c.name;
      EXPECT_EQ(task.ending ? task.ending->exit_status : -7, -7) << c.name;
      EXPECT_EQ(task.reportable, c.reportable) << c.name;
      EXPECT_EQ(task.suspended, c.name == "suspended") << c.name;
    }
  }
}

TEST_F(StateText, AnAppsStderrCannotEndItsRecord) {
  const std::string noise =
      std::string{"caf&#195;&#169; \x1b[0m ]]> x</stderr_out></result><project> \xff"} + '\0';
  boinc_.add_task("noisy",
                  "<state>3</state><ready_to_report/>\n<stderr_out>\n<![CDATA[\n<message>\ncode 3</message>\n"
                  "<stderr_txt>\n" +
                      noise + " end\n</stderr_txt>\n]]>\n</stderr_out>");
  boinc_.add_task("next");
  for (const std::string& text : {boinc_.state(), rewritten()}) {
    const ProjectSnapshot found = project(text);
    ASSERT_THAT(found.tasks, ElementsAre(Key("next"), Key("noisy")));
    EXPECT_THAT(
        found.tasks.at("noisy").task.ending->stderr_out,
        HasSubstr("<![CDATA[\n<message>\ncode 3\n</message>\n<stderr_txt>\ncaf&#195;&#169; [0m ]]&gt; "
                  "x&lt;/stderr_out></result><project> &#255; end\n</stderr_txt>\n]]>"));
  }
  EXPECT_TRUE(xml::parse(rewritten(), ""));
}

TEST_F(StateText, AFileThatCannotBeTrustedIsRefusedWithItsLine) {
  boinc_.add_task("t");
  const std::string good = boinc_.state();
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "s.xml:1: it has no <client_state>"},
      {good.substr(0, good.find("<hostid>")), "s.xml:11: it is cut off"},
      {replace_all(good, "<rec>12.5", std::string(9, '\0')), "s.xml:15: it holds zero bytes"},
      {replace_all(good, "</project>", ""), "s.xml:8: the <project> around this is not whole"},
      {replace_all(good, "<hostid>11", "<hostid>1l"),
       "s.xml:7: the <hostid> of this project is not a number"},
      {replace_all(good, "<project>", "<result></result><project>"), "s.xml:7: <result> stands before any"},
  };
  for (const auto& [text, message] : cases) {
    const auto snapshot = read(text);
    ASSERT_FALSE(snapshot) << message;
    EXPECT_THAT(snapshot.error().message, HasSubstr(message));
  }
}

TEST_F(StateText, ABadRecordCostsNoOther) {
  boinc_.add_task("bad", "<state>2</stat>");
  boinc_.add_task("good");
  boinc_.files += "<file><name>../escape</name><status>1</status></file>\n";
  EXPECT_THAT(project(boinc_.state()).tasks, ElementsAre(Key("good")));
  EXPECT_THAT(remarks_, ElementsAre(HasSubstr("\"../escape\" is not allowed"),
                                    testing::ContainsRegex("s.xml:[0-9]+: this <result> is left out")));
}

TEST_F(StateText, AGpuVersionKeepsTheCardsThatBoincUsedItOn) {
  boinc_.in_host =
      "<coprocs><coproc_cuda><count>2</count><available_ram>4294967295.0</available_ram>"
      "<totalGlobalMem>8589934592.0</totalGlobalMem><major>8</major><minor>6</minor>"
      "</coproc_cuda></coprocs>\n";
  boinc_.in_version = "<coproc><type>NVIDIA</type><count>1</count></coproc>";
  const auto model = project(boinc_.state()).versions.begin()->second.sent_for.at(0);
  EXPECT_EQ(model.memory, gib(8));
  EXPECT_EQ(model.compute_capability, 806);
  EXPECT_EQ(model.pooled, 2);
}

TEST_F(StateText, WhatStokerDoesNotUseGoesBackAndIsNamedIfItMatters) {
  boinc_.at_end = "<proxy_info>\n<use_http_proxy/>\n</proxy_info>\n<user_gpu_request>3</user_gpu_request>\n";
  Snapshot snapshot = read(boinc_.state()).value();
  EXPECT_THAT(remarks_, ElementsAre(HasSubstr("reads the proxy only from cc_config.xml")));
  EXPECT_THAT(snapshot.modes, ElementsAre("", "3", ""));
  snapshot.modes[1] = "2";
  snapshot.projects.begin()->second.state.no_new_work = false;
  const std::string text = write_state(snapshot, boinc_.state());
  EXPECT_TRUE(text.starts_with("<client_state>\n"));
  for (const char* kept : {"<use_http_proxy/>", "<rec>12.5</rec>", "<p_fpops>5e9</p_fpops>", "_request>2<"}) {
    EXPECT_THAT(text, HasSubstr(kept));
  }
  for (const char* undone : {"dont_request_more_work", "_request>3<"})
    EXPECT_THAT(text, Not(HasSubstr(undone)));
}

TEST_F(StateText, BoincIsNotLeftWaitingForAnOutputThatWasNeverWritten) {
  boinc_.add_task("t", "<state>4</state>");
  EXPECT_THAT(rewritten(), Not(HasSubstr("upload_url")));
  EXPECT_THAT(rewritten(), Not(HasSubstr("rsc_disk_bound")));
}

}  // namespace
}  // namespace stoker::test
