// The files that show the latest exchange with a project.
#include "tests/client/project/volunteer.h"

namespace stoker::client::remote {
namespace {

class TrailFiles : public Volunteer {
 protected:
  [[nodiscard]] Path trail(std::string_view kind) const {
    return data / fmt::format("{}_{}.xml", kind, project().context().folder_name);
  }
  [[nodiscard]] bool comes_to_hold(std::string_view kind, std::string_view text) {
    return until([&] { return read_file(trail(kind)).value_or("").find(text) != std::string::npos; });
  }
};

TEST_F(TrailFiles, HoldTheLatestExchangeForTheOwnerAloneUntilTheProjectIsDetached) {
  exchange("<message>first</message>");
  ASSERT_TRUE(comes_to_hold("sched_reply", "first"));
  std::filesystem::permissions(trail("sched_request"), std::filesystem::perms::all);  // As BOINC leaves it.
  exchange("<message>second & last</message>");
  EXPECT_TRUE(comes_to_hold("sched_request", "<hostid>7<"));
  EXPECT_TRUE(comes_to_hold("sched_reply", "second & last"));
  EXPECT_TRUE(comes_to_hold("master", "<scheduler>"));
  const std::vector<Path> files{trail("sched_request"), trail("sched_reply"), trail("master")};
  using std::filesystem::perms;
  for (const Path& file : files)
    EXPECT_EQ(std::filesystem::status(file).permissions(), perms::owner_read | perms::owner_write);
  ASSERT_TRUE(projects->detach(project()));
  EXPECT_TRUE(until([&] { return std::ranges::none_of(files, path_exists); }));
}

TEST_F(TrailFiles, HoldAnAnswerThatWasRefused) {
  exchange();
  server.mishaps = {{"<scheduler_reply><cut"}, {.status = 503}};
  exchange();
  EXPECT_TRUE(comes_to_hold("sched_reply", "<cut"));
  exchange();
  EXPECT_TRUE(until([&] { return read_file(trail("sched_reply")) == std::string{}; }));
}

TEST_F(TrailFiles, ThatCannotBeWrittenHoldNothingUp) {
  exchange();
  ASSERT_TRUE(comes_to_hold("sched_reply", "scheduler_reply"));
  ASSERT_TRUE(remove_tree(trail("sched_reply")));
  data.write(trail("sched_reply") / "in the way", "");
  exchange(server.version(test::kAppThatSucceeds) + server.task("t"));
  EXPECT_EQ(fate_of("t"), "5/0");
  EXPECT_TRUE(until([&] { return log.find("sched_reply_") != std::string::npos; }));
  EXPECT_EQ(log.find("sched_reply_"), log.rfind("sched_reply_"));
}

}  // namespace
}  // namespace stoker::client::remote
