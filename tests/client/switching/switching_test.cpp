#include "client/switching/switching.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "client/switching/state_file.h"
#include "client/switching/stored.h"
#include "tests/client/switching/boinc_dir.h"

namespace stoker::test {
namespace {

using namespace client;
using namespace client::switching;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;

/// While it lives, no file can grow past `bytes`, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  sighandler_t handler_;
  rlimit before_{};
};

class Switching : public testing::Test {
 protected:
  Result<> take_over() { return switching::take_over(loop_, *store_, boinc_.path(), log_); }
  void save_and_take_over() {
    boinc_.save();
    const Result<> taken = take_over();
    ASSERT_TRUE(taken) << taken.error().message;
  }
  Result<Exported> go_back() { return export_state(loop_, *store_, boinc_.path(), log_); }

  Snapshot stored() { return StoredState{loop_, *store_, boinc_.path(), log_}.load().value(); }
  ProjectSnapshot stokers() { return stored().projects.at("demo.example_p"); }
  ProjectSnapshot boincs() {
    return read_state(boinc_.read("client_state.xml"), "", said_).value().projects.at("demo.example_p");
  }
  /// Stands in for a run of the daemon.
  void in_stoker(const std::function<void(ProjectSnapshot&)>& change) {
    Snapshot snapshot = stored();
    change(snapshot.projects.at("demo.example_p"));
    ASSERT_TRUE((StoredState{loop_, *store_, boinc_.path(), log_}.save(snapshot)));
  }
  static void fetch_like(ProjectSnapshot& project, const std::string& model, const std::string& name) {
    project.tasks[name].task = project.tasks.at(model).task;
    project.tasks[name].task.order.name = name;
  }

  BoincDir boinc_;
  Loop loop_;
  std::unique_ptr<Store> store_ = Store::open(loop_, boinc_ / kStoreName).value();
  std::vector<std::string> said_;
  Log log_{[this](const LogEntry& entry) { said_.push_back(entry.text); }};
};

TEST_F(Switching, AFolderWithoutBoincsStateIsLeftAlone) {
  ASSERT_TRUE(take_over());
  EXPECT_THAT(stored().projects, IsEmpty());
  EXPECT_THAT(said_, IsEmpty());
}

TEST_F(Switching, AHalfDoneTaskGetsACopyOfItsSlotAndItsNewestTimes) {
  boinc_.add_half_done("t", 0, 10);
  boinc_.write("slots/0/deep/er", "file");
  boinc_.write("slots/0/boinc_temporary_exit", "600\nno reason\n");
  boinc_.write(
      "slots/0/boinc_task_state.xml",
      "<active_task><result_name>t</result_name><checkpoint_elapsed_time>20</checkpoint_elapsed_time>"
      "<fraction_done>0.5</fraction_done></active_task>\n");
  std::filesystem::create_symlink("/nowhere", boinc_ / "slots/0/link");
  ASSERT_EQ(::mkfifo((boinc_ / "slots/0/deep/pipe").c_str(), 0600), 0);
  save_and_take_over();

  const SavedProgress progress = stokers().tasks.at("t").progress.value();
  EXPECT_EQ(progress.slot, boinc_ / "slots/1");
  EXPECT_EQ(progress.checkpoint.run_time, Seconds{20});
  EXPECT_EQ(progress.checkpoint.fraction_done, 0.5);
  EXPECT_EQ(boinc_.read("slots/1/checkpoint") + boinc_.read("slots/1/deep/er"), "step 10file");
  EXPECT_EQ(std::filesystem::read_symlink(boinc_ / "slots/1/link"), "/nowhere");
  EXPECT_FALSE(path_exists(boinc_ / "slots/1/boinc_temporary_exit"));
}

TEST_F(Switching, ATaskWithoutItsSlotStartsOverAndOneWithoutItsFileIsNamed) {
  boinc_.add_half_done("t", 0, 10);
  ASSERT_TRUE(remove_tree(boinc_ / "slots/0"));
  const std::string files = boinc_.files;
  boinc_.add_task("lame");
  boinc_.files = files;
  save_and_take_over();
  ASSERT_THAT(stokers().tasks, ElementsAre(Key("t")));
  EXPECT_FALSE(stokers().tasks.at("t").progress);
  EXPECT_THAT(said_, Contains(HasSubstr("Task t starts over")));
  EXPECT_THAT(said_, Contains("Task lame is left out: there is no record of its file lame_out"));
}

TEST_F(Switching, TheSameStateIsTakenOnceAndAnOlderOneNever) {
  boinc_.add_task("t");
  boinc_.write("client_state_prev.xml", boinc_.state());
  boinc_.add_task("u");
  save_and_take_over();
  in_stoker([](ProjectSnapshot& project) { project.state.no_new_work = false; });
  ASSERT_TRUE(take_over());
  ASSERT_TRUE(remove_tree(boinc_ / "client_state.xml"));
  ASSERT_TRUE(take_over());
  EXPECT_FALSE(stokers().state.no_new_work);
  EXPECT_EQ(stokers().tasks.size(), 2);
}

TEST_F(Switching, ADamagedStateGivesWayToThePreviousOrStopsTheStart) {
  boinc_.add_task("t");
  boinc_.write("client_state.xml", boinc_.state().substr(0, 300));
  const Result<> refused = take_over();
  ASSERT_FALSE(refused);
  EXPECT_THAT(refused.error().message,
              testing::ContainsRegex("client_state.xml:[0-9]+: it is cut off.*restore"));

  boinc_.write("client_state_prev.xml", boinc_.state());
  ASSERT_TRUE(take_over());
  EXPECT_THAT(said_, Contains(HasSubstr("going by client_state_prev.xml")));
  EXPECT_THAT(stokers().tasks, ElementsAre(Key("t")));
  EXPECT_GT(stokers().state.sequence_number, 7);
}

TEST_F(Switching, AStoreThatReplacesADamagedOneTakesNoOldTasks) {
  boinc_.add_task("t");
  save_and_take_over();
  store_.reset();
  boinc_.write(kStoreName, std::string(4096, 'x'));
  store_ = Store::open(loop_, boinc_ / kStoreName).value();
  ASSERT_TRUE(take_over());
  EXPECT_THAT(stokers().tasks, IsEmpty());
  EXPECT_EQ(stokers().state.host_id, 11);
  EXPECT_GT(stokers().state.sequence_number, 10'000);
}

TEST_F(Switching, AnImportThatIsCutShortLeavesNothingAndIsRepeated) {
  boinc_.add_half_done("a", 0, 10);
  boinc_.add_half_done("b", 1, 20);
  boinc_.write("slots/1/large", std::string(2 << 20, 'x'));
  boinc_.save();
  {
    const FileSizeLimit limit{1 << 20};
    EXPECT_THAT(take_over().error().message, HasSubstr("cannot take over from BOINC"));
  }
  EXPECT_THAT(stored().projects, IsEmpty());
  ASSERT_TRUE(take_over());
  EXPECT_EQ(stokers().tasks.at("b").progress->slot, boinc_ / "slots/3");
  EXPECT_EQ(std::filesystem::file_size(boinc_ / "slots/3/large"), 2 << 20);
}

TEST_F(Switching, NeitherWayIsTakenWhileAnAppStillRuns) {
  // A lock of an open file stands against fcntl locks even in one process.
  const auto hold = [&](const char* slot) {
    auto file = open_file(boinc_ / slot / "boinc_lockfile", O_WRONLY | O_CREAT).value();
    struct flock whole {
      .l_type = F_WRLCK, .l_whence = SEEK_SET
    };
    EXPECT_EQ(::fcntl(file.get(), F_OFD_SETLK, &whole), 0);
    return file;
  };
  boinc_.add_half_done("t", 0, 10);
  boinc_.save();
  UniqueFd app = hold("slots/0");
  EXPECT_THAT(take_over().error().message, HasSubstr("is still running in"));
  app.reset();
  ASSERT_TRUE(take_over());
  app = hold("slots/1");
  EXPECT_THAT(go_back().error().message, HasSubstr("is still running in"));
}

TEST_F(Switching, ExportKeepsEveryEarlierStateAndSlot) {
  boinc_.add_half_done("t", 0, 10);
  boinc_.write("client_state.xml", "older");
  boinc_.write("client_state_next.xml", boinc_.state());
  ASSERT_TRUE(take_over());
  boinc_.write("slots/1/checkpoint", "step 30");

  EXPECT_THAT(go_back()->backups,
              ElementsAre(boinc_ / "client_state_next.xml.1", boinc_ / "client_state.xml.1"));
  EXPECT_FALSE(path_exists(boinc_ / "client_state_next.xml"));
  EXPECT_EQ(boincs().tasks.at("t").progress->slot, "slots/2");
  EXPECT_THAT(list_folder(boinc_ / "slots/2"), ElementsAre(boinc_ / "slots/2/checkpoint"));
  EXPECT_EQ(boinc_.read("slots/2/checkpoint"), "step 30");

  const std::string first = boinc_.read("client_state.xml");
  ASSERT_TRUE(go_back());
  EXPECT_EQ(boinc_.read("client_state.xml.1"), "older");
  EXPECT_EQ(boinc_.read("client_state_next.xml.1"), boinc_.state());
  EXPECT_EQ(boinc_.read("client_state.xml.2"), first);
  EXPECT_EQ(boinc_.read("slots/0/checkpoint"), "step 10");
  EXPECT_EQ(stokers().tasks.at("t").progress->slot, boinc_ / "slots/1");
}

TEST_F(Switching, AnExportThatIsCutShortChangesNothing) {
  boinc_.add_half_done("t", 0, 10);
  boinc_.write("slots/0/large", std::string(2 << 20, 'x'));
  save_and_take_over();
  const FileSizeLimit limit{1 << 20};
  EXPECT_THAT(go_back().error().message, HasSubstr("cannot copy"));
  EXPECT_EQ(boinc_.read("client_state.xml"), boinc_.state());
  EXPECT_EQ(list_folder(boinc_ / "slots").size(), 2);
}

TEST_F(Switching, ATaskThatEndedAsTheClientStoppedIsNotRunAgain) {
  boinc_.add_half_done("fine", 0, 10);
  boinc_.add_half_done("wrong", 1, 10);
  boinc_.results = replace_all(boinc_.results, "</open_name>", "</open_name><copy_file/>");
  boinc_.write("slots/0/boinc_finish_called", "");
  boinc_.write("slots/0/out", "answer");
  boinc_.write("slots/1/boinc_finish_called", "3\n");
  save_and_take_over();
  EXPECT_EQ(go_back()->unreported, 2);
  ASSERT_TRUE(take_over());
  for (const ProjectSnapshot& project : {boincs(), stokers()}) {
    EXPECT_EQ(project.tasks.at("fine").task.state(), protocol::TaskState::kUploading);
    EXPECT_EQ(project.files.at("fine_out").info.md5, md5_hex("answer"));
    EXPECT_EQ(project.tasks.at("wrong").task.ending->exit_status, 3);
  }
  EXPECT_EQ(boinc_.read(boinc_.folder() / "fine_out"), "answer");
}

TEST_F(Switching, WhatBoincDidAfterAnExportCounts) {
  boinc_.add_half_done("advanced", 0, 10);
  boinc_.add_task("finished");
  boinc_.add_unreported("reported");
  save_and_take_over();
  in_stoker([](ProjectSnapshot& project) { fetch_like(project, "finished", "fetched_then_reported"); });
  ASSERT_TRUE(go_back());

  boinc_.drop_tasks();
  boinc_.add_half_done("advanced", 2, 50);
  boinc_.add_uploading("finished");
  boinc_.add_task("new");
  boinc_.sequence_number = 9;
  save_and_take_over();
  const ProjectSnapshot project = stokers();
  ASSERT_THAT(project.tasks, ElementsAre(Key("advanced"), Key("finished"), Key("new")));
  EXPECT_EQ(read_file(project.tasks.at("advanced").progress->slot / "checkpoint"), "step 50");
  EXPECT_EQ(project.files.at("finished_out").status, remote::ProjectFile::Status::kPresent);
  EXPECT_EQ(project.state.sequence_number, 9);
  EXPECT_FALSE(path_exists(boinc_ / "slots/1"));
}

TEST_F(Switching, TheCardThatWorkWasSentForOutlastsAVisitToBoinc) {
  boinc_.in_version = "<coproc><type>NVIDIA</type><count>1</count></coproc>";
  boinc_.add_task("t");
  save_and_take_over();
  in_stoker([](ProjectSnapshot& project) {
    project.versions.begin()->second.sent_for.emplace_back().name = "Small";
    project.tasks.at("t").task.sent_for = 0;
  });
  ASSERT_TRUE(go_back());

  boinc_.in_host = "<coprocs><coproc_cuda><count>1</count><major>8</major></coproc_cuda></coprocs>\n";
  boinc_.drop_tasks();
  boinc_.add_half_done("t", 2, 50);
  boinc_.add_task("new");
  boinc_.sequence_number = 9;
  save_and_take_over();
  const ProjectSnapshot project = stokers();
  const auto& models = project.versions.begin()->second.sent_for;
  EXPECT_EQ(models.at(project.tasks.at("t").task.sent_for.value()).name, "Small");
  EXPECT_EQ(models.at(1).compute_capability, 800);
  EXPECT_FALSE(project.tasks.at("new").task.sent_for);
}

TEST_F(Switching, BoincStartedWithoutAnExportUndoesNothing) {
  boinc_.add_task("reported");
  boinc_.add_task("finished");
  save_and_take_over();
  in_stoker([](ProjectSnapshot& project) {
    fetch_like(project, "reported", "fetched");
    project.tasks.erase("reported");
    project.tasks.at("finished").task.ending.emplace();
    project.files.at("finished_out").status = remote::ProjectFile::Status::kUploaded;
    project.state.sequence_number = 40;
  });
  for (const char* name : {"new", "newer"}) {
    boinc_.add_task(name);
    save_and_take_over();
  }
  const ProjectSnapshot project = stokers();
  ASSERT_THAT(project.tasks, ElementsAre(Key("fetched"), Key("finished"), Key("new"), Key("newer")));
  EXPECT_TRUE(project.tasks.at("finished").task.ending);
  EXPECT_EQ(project.files.at("finished_out").status, remote::ProjectFile::Status::kUploaded);
  EXPECT_EQ(project.state.sequence_number, 40);
}

TEST_F(Switching, AProjectGoesWhenBoincHasDetachedItAndWaitsForALostAccountFile) {
  boinc_.add_task("t");
  ASSERT_TRUE(remove_tree(boinc_ / boinc_.account_file()));
  save_and_take_over();
  EXPECT_THAT(said_, Contains(HasSubstr("account_demo.example_p.xml is missing")));
  EXPECT_THAT(stokers().tasks, ElementsAre(Key("t")));
  boinc_.write("client_state.xml", "<client_state>\n</client_state>\n");
  ASSERT_TRUE(take_over());
  EXPECT_THAT(stored().projects, IsEmpty());
}

TEST_F(Switching, ATrickleIsSentByOneClientOnly) {
  boinc_.write(boinc_.folder() / "trickle_up_t_0_100.xml.sent", "acknowledged later");
  boinc_.write(boinc_.folder() / "trickle_up_t_0_200.xml.sent", "waits");
  save_and_take_over();
  EXPECT_EQ(stokers().trickles.at("trickle_up_t_0_200.xml").task, "t_0");
  in_stoker([](ProjectSnapshot& project) { project.trickles.erase("trickle_up_t_0_100.xml"); });
  ASSERT_TRUE(go_back());
  EXPECT_EQ(list_folder(boinc_ / boinc_.folder()).size(), 3);
  EXPECT_EQ(boinc_.read(boinc_.folder() / "trickle_up_t_0_200.xml"), "waits");

  ASSERT_TRUE(remove_tree(boinc_ / boinc_.folder() / "trickle_up_t_0_200.xml"));
  ++boinc_.sequence_number;
  save_and_take_over();
  EXPECT_THAT(stokers().trickles, IsEmpty());
}

TEST_F(Switching, AnAnonymousTaskGoesBackUnderTheVersionThatIsThereNow) {
  boinc_.make_anonymous(100);
  boinc_.add_task("t");
  save_and_take_over();
  boinc_.make_anonymous(101);
  ASSERT_TRUE(go_back());
  EXPECT_EQ(boincs().tasks.at("t").task.order.version_number, 101);

  boinc_.write(boinc_.folder() / "app_info.xml", "<app_info></app_info>");
  EXPECT_EQ(go_back()->tasks, 0);
  EXPECT_THAT(said_, Contains("Task t stays with Stoker: its app version is not there"));
  ASSERT_TRUE(take_over());
  EXPECT_THAT(stokers().tasks, ElementsAre(Key("t")));
}

TEST_F(Switching, ModesGoBothWays) {
  boinc_.at_end = "<user_gpu_request>3</user_gpu_request>\n";
  save_and_take_over();
  EXPECT_EQ(store_->value("gpu_mode"), "3");
  ASSERT_TRUE(store_->set_value("gpu_mode", "1 3"));
  ASSERT_TRUE(go_back());
  EXPECT_THAT(boinc_.read("client_state.xml"), HasSubstr("<user_gpu_request>1</user_gpu_request>"));
}

}  // namespace
}  // namespace stoker::test
