// No new tasks, reset, shares, the buffer, stocking up and retrying.
#include "client/rpc/operations/stock.h"
#include "tests/client/operations/console.h"

namespace stoker::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;

class Everyday : public Console {
 protected:
  void attach_with(const std::string& reply) {
    server.to_say.push_back(reply);
    attach();
    ASSERT_TRUE(soon([&] { return project().integer_of("hostid") == 7; }));
  }
  xml::Element project() { return call("<get_project_status/>").children.at(0); }
};

TEST_F(Everyday, NoNewTasksAndResetUseBoincsWords) {
  EXPECT_THAT(says({"no-new-tasks"}), HasSubstr("no project is attached"));
  server.acknowledges = false;
  attach_with(server.version(kAppThatSucceeds) + server.task("t"));
  ASSERT_TRUE(tasks_become("t done"));
  EXPECT_THAT(says({"tasks"}), HasSubstr("ready to report"));

  EXPECT_THAT(says({"no-new-tasks", "fake", "other"}), HasSubstr("\"other\" is not attached"));
  EXPECT_FALSE(project().flag_of("dont_request_more_work"));
  EXPECT_THAT(says({"nomorework", "--json"}), HasSubstr(R"("no_new_work": true)"));
  EXPECT_THAT(says({"why", "Fake"}), AllOf(HasSubstr("it is set to no new tasks"),
                                           HasSubstr("Stoker asks this project for new tasks again when")));
  says({"suspend", "Fake"});
  EXPECT_THAT(says({"projects"}), HasSubstr("suspended, no new tasks  1 ready to report"));
  EXPECT_THAT(says({"allow-new-tasks", "fake"}), HasSubstr("Fake may send new tasks"));
  EXPECT_FALSE(project().flag_of("dont_request_more_work"));

  EXPECT_THAT(says({"reset", "Fake"}), HasSubstr("would throw away 1 task of Fake"));
  ASSERT_TRUE(tasks_become("t done"));
  EXPECT_THAT(says({"reset", "Fake", "--yes"}), HasSubstr("Reset Fake, discarding 1 task"));
  EXPECT_TRUE(tasks_become(""));
}

TEST_F(Everyday, AShareOfThisHostOutlastsRepliesAndRestarts) {
  attach_with("<project_preferences><resource_share>40</resource_share></project_preferences>");
  for (const char* wrong : {"lots", "1e99", "50%", "nan"})
    EXPECT_THAT(says({"share", "Fake", wrong}), HasSubstr("a resource share is a number from 0"));
  EXPECT_THAT(says({"share", "Fake", "0"}), ContainsRegex("Fake +0 +backup +on this host"));
  stop();
  desk.write("data/stoker.xml", "<stoker><share><project>Fake</project><gpu>5</gpu></share></stoker>");
  start();
  ASSERT_TRUE(soon([&] {
    // A request that the earlier daemon has left behind may take the first of these replies.
    if (server.to_say.empty()) {
      server.to_say.push_back(
          "<project_preferences><resource_share>60</resource_share></project_preferences>"
          "<user_total_credit>1</user_total_credit>");
      call("<project_update><project_url>Fake</project_url></project_update>");
    }
    return project().real_of("user_total_credit") == 1;
  }));
  EXPECT_EQ(project().real_of("resource_share"), 0);
  EXPECT_THAT(says({"share", "Fake", "--clear"}),
              AllOf(ContainsRegex("Fake +60 +100% +by the account"),
                    HasSubstr("the <share> at stoker.xml:1 comes first")));
}

TEST_F(Everyday, TheBufferIsSetInTheOverrideFileAndNothingElseThereChanges) {
  EXPECT_THAT(says({"buffer"}),
              HasSubstr("at least 2 h 24 min of work, and up to an additional 12 h 0 min (the default)"));
  const std::string kept =
      "<global_preferences>\n  <!-- <work_buf_min_days>9</work_buf_min_days> -->\n  "
      "<disk_interval>7</disk_interval>\n";
  desk.write("data/global_prefs_override.xml",
             kept + "  <work_buf_min_days> 3 </work_buf_min_days>\n</global_preferences>\n");
  EXPECT_THAT(says({"buffer", "36h", "--extra", "0", "--json"}), HasSubstr(R"("min_seconds": 129600)"));
  EXPECT_EQ(call("<get_global_prefs_working/>").real_of("work_buf_additional_days"), 0);
  EXPECT_THAT(says({"buffer", "2"}), HasSubstr("write a time such as"));
  EXPECT_THAT(says({"buffer", "400d"}), HasSubstr("from 0 to 365 days"));
  EXPECT_THAT(says({"buffer", "--clear"}), HasSubstr("(the default)"));
  EXPECT_EQ(desk.read("data/global_prefs_override.xml"), kept + "</global_preferences>\n");

  desk.write("data/global_prefs_override.xml", kept);
  EXPECT_THAT(says({"buffer", "1d"}), ContainsRegex("global_prefs_override.xml:[0-9]"));
  EXPECT_EQ(desk.read("data/global_prefs_override.xml"), kept);
}

TEST_F(Everyday, StockingUpAsksForDaysOfWorkAndLeavesThePreferencesAlone) {
  desk.write("data/cc_config.xml",
             "<cc_config><options><ncpus>1</ncpus><no_gpus>1</no_gpus></options></cc_config>");
  call("<read_cc_config/>");
  attach_with(server.version(kAppThatSucceeds) + server.task("t"));
  ASSERT_TRUE(soon([&] { return server.uploads.contains("t_out"); }));
  EXPECT_THAT(says({"stock-up", "90d"}), HasSubstr("30 days at most"));
  EXPECT_THAT(says({"stock-up", "3d"}), HasSubstr("Stocking up with work to last until"));
  stop();
  start();
  call("<project_update><project_url>Fake</project_url></project_update>");
  EXPECT_TRUE(soon([&] {
    return std::ranges::any_of(server.requests,
                               [](const xml::Element& one) { return one.real_of("cpu_req_secs") > 86400; });
  }));
  EXPECT_FALSE(path_exists(desk / "data/global_prefs_override.xml"));
  says({"no-new-tasks"});
  EXPECT_THAT(says({"stock-up", "3d"}), ContainsRegex("No more comes.*Fake is set to no new tasks"));
  EXPECT_THAT(says({"stock-up", "--cancel", "--json"}), HasSubstr(R"("stock_until": null)"));
}

TEST_F(Everyday, RetryEndsATransfersWait) {
  server.upload_status = 1;
  attach_with(server.version(kAppThatSucceeds) + server.task("t"));
  ASSERT_TRUE(soon([&] { return says({"transfers"}).find("retrying") != std::string::npos; }));
  server.upload_status = 0;
  EXPECT_THAT(says({"retry", "t_in"}), HasSubstr("no transfer or project is called \"t_in\""));
  EXPECT_THAT(says({"retry", "t_out"}), HasSubstr("Retrying 1 transfer now"));
  EXPECT_TRUE(soon([&] {
    return server.uploads.contains("t_out") && says({"retry", "Fake"}) == "No transfer is waiting.\n";
  }));
}

TEST(Stock, ShrinksAsItsDateNearsAndThenEnds) {
  const Scratch scratch;
  FakeClock clock;
  client::Loop loop{clock};
  const auto store = client::Store::open(loop, scratch / "db").value();
  const Log log{[](const LogEntry&) {}};
  client::Engine engine{loop, *store, scratch.path(), {}, log};
  std::optional<client::operations::Stock> stock;
  const auto load = [&](const client::Settings&) {
    client::Settings settings;
    stock->apply(settings.rules);
    return settings;
  };
  client::Governor governor{loop, *store, engine, load, log};
  stock.emplace(loop, *store, governor);
  ASSERT_TRUE(stock->last_for(std::chrono::days{3}));
  for (const double days : {3.0, 2.0, 1.0, 0.1}) {
    EXPECT_NEAR(governor.settings().rules.min_buffer / std::chrono::days{1}, days, 1e-6);
    clock.advance(std::chrono::days{1});
    loop.poll();
  }
  EXPECT_FALSE(stock->until());
}

}  // namespace
}  // namespace stoker::test
