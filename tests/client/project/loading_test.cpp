// What a restart reads back.
#include "tests/client/project/volunteer.h"

namespace stoker::client::remote {
namespace {

using Loading = Volunteer;

template <class Record>
std::string as_xml(const Record& record) {
  xml::Writer out;
  protocol::encode(out, "record", record);
  return out.finish();
}

TEST_F(Loading, TheTablesGiveBackEveryFieldAndOnlyTheirOwnProjects) {
  const std::string odd{"'); --\xff\n<&", 10};
  const ProjectTask ended{
      .order = {odd,
                "wu",
                from_unix(2.5),
                "platform",
                3,
                "class",
                {{"o1", "a", true}, {"o2", "", false, true}},
                true},
      .workunit = {"wu", "app", odd, {{"i", odd, false, false, true}}, 4e18, 5e19, {6}, {7}},
      .received = from_unix(8),
      .suspended = true,
      .ending = {{protocol::TaskState::kAborted, -9, Seconds{10}, Seconds{11}, {12}, {13}, odd}},
      .completed = from_unix(14),
      .id = TaskId{15},
      .reportable = true};
  const ProjectFile file{
      {odd, {"d1", "d2"}, {""}, {"u"}, {1}, "md5", "signed", true, true, Seconds{2}, 3e30, "c", true},
      ProjectFile::Status::kUploaded,
      true,
      true,
      from_unix(4),
      from_unix(5)};
  RecordStore records{loop, *store, engine->shortages()};
  const TaskTable tasks{records, "own"};
  ProjectTask arrived = ended;
  arrived.ending.reset();
  arrived.order.deadline = arrived.completed = {};
  arrived.suspended = arrived.reportable = false;
  TaskTable{records, "other"}.insert(arrived);
  tasks.insert({.order = {.name = "without files"}});
  tasks.insert(arrived);
  tasks.update(ended);
  FileTable{records, "own"}.put({.info = {.name = odd}});
  FileTable{records, "own"}.put(file);

  std::vector<ProjectTask> read;
  ASSERT_TRUE(tasks.load([&](const ProjectTask& task) { read.push_back(task); }));
  ASSERT_EQ(read.size(), 2);
  EXPECT_FALSE(read[0].ending);
  EXPECT_TRUE(read[0].order.outputs.empty() && read[0].workunit.inputs.empty());
  const auto whole = [](const ProjectTask& task) {
    return std::tuple{as_xml(task.order),
                      as_xml(task.workunit),
                      as_xml(task.ending),
                      task.received,
                      task.suspended,
                      task.completed,
                      task.id,
                      task.reportable};
  };
  EXPECT_EQ(whole(read[1]), whole(ended));

  std::vector<ProjectFile> files;
  ASSERT_TRUE(FileTable(records, "own").load([&](const ProjectFile& own) { files.push_back(own); }));
  ASSERT_EQ(files.size(), 1);
  const auto all_of = [](const ProjectFile& own) {
    return std::tuple{as_xml(own.info), own.info.gzipped_urls, own.status, own.output, own.signature_checked,
                      own.since,        own.sticky_until};
  };
  EXPECT_EQ(all_of(files[0]), all_of(file));
}

TEST(StoredVersions, OneFromTheFirstReleaseKeepsTheCardThatItWasSentFor) {
  const auto record = xml::parse(
      "<version><sent_for><memory>8589934592</memory><compute_capability>705</compute_capability>"
      "<peak_flops>3e12</peak_flops></sent_for></version>",
      "row");
  const StoredModel model = protocol::decoded<RemoteVersion>(record.value()).sent_for.at(0);
  coproc::Device card{.name = "Card", .memory = gib(8), .compute_capability = coproc::Version{7, 5}};
  EXPECT_TRUE(model.describes(card));
  card.compute_capability = coproc::Version{8, 9};
  EXPECT_FALSE(model.describes(card));
}

TEST_F(Loading, AnInputThatHasGoneMeanwhileIsFetchedAgain) {
  exchange();
  ASSERT_TRUE(project().set_suspended(true));
  exchange(server.version("cat $(resolve a) > $(resolve out); touch boinc_finish_called") +
           server.file("a", "data") + server.task("t", {"<file_ref><file_name>a</file_name></file_ref>"}));
  ASSERT_TRUE(until([&] { return !project().tasks().find("t")->downloading; }));
  data.write(folder() / "a", "cut");
  restart();
  ASSERT_TRUE(project().set_suspended(false));
  EXPECT_EQ(fate_of("t"), "5/0");
  EXPECT_EQ(server.uploads["t_out"], "data");
}

TEST_F(Loading, ARecordThatCouldNotBeMigratedIsNamedAndCostsNoFile) {
  exchange(server.file("table", "data", "<sticky/>"));
  const Path table = folder() / "table";
  ASSERT_TRUE(until([&] { return path_exists(table); }));
  ASSERT_TRUE(store->db().execute("INSERT INTO remote_record VALUES (NULL, ?, 'task', 'torn', '<task>')",
                                  {project().context().folder_name}));
  restart();
  EXPECT_THAT(log, HasSubstr("the stored task torn is damaged"));
  const std::size_t requests = server.requests.size();
  project().update();
  const Instant end = clock.uptime() + Seconds{60};
  ASSERT_TRUE(until([&] { return clock.uptime() > end; }, Seconds{5}));
  EXPECT_EQ(server.requests.size(), requests);
  EXPECT_EQ(data.read(table), "data");
  EXPECT_EQ(rows_in("project_file"), 1);
  EXPECT_TRUE(projects->detach(project()));
}

}  // namespace
}  // namespace stoker::client::remote
