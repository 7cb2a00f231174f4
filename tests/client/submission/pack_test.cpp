// `stoker pack`, and the script that adds a pack to a project.
#include "client/pack/program.h"
#include "sched/plan_class.h"
#include "tests/client/submission/office.h"

namespace stoker::test {
namespace {

class Pack : public Office {
 protected:
  Finished pack(const Words& words) { return stoker(Words{"pack", "--out", "pack"} + words); }
  Finished install() { return run({desk / "pack/add_to_project.py"}, {}, desk / "project"); }

  [[nodiscard]] std::size_t count(const Path& file, std::string_view part) const {
    const std::string text = desk.read(file);
    return (text.size() - replace_all(text, part, "").size()) / part.size();
  }
};

TEST_F(Pack, EachVersionGetsAFolderAndAClassOfItsOwn) {
  std::filesystem::create_directory(desk / "app");
  std::filesystem::create_symlink(kLinkedApp, desk / "app/a");
  desk.write(
      "app/plan_class_spec.xml",
      "<plan_classes><plan_class><name>big</name><cuda/><user_id>4</user_id></plan_class></plan_classes>");
  desk.write("app/app.xml",
             "<app><name>my app</name><version><program>a</program><plan_class>big</plan_class></version>"
             "<version><program>a</program><plan_class>opencl</plan_class></version></app>");
  const Finished packed = pack({"--video-memory", "2G", "--output", "plots/a.png", "app"});
  ASSERT_EQ(packed.status, 0) << packed.err;
  EXPECT_THAT(packed.out, HasSubstr("    bin/xadd\n    bin/update_versions --noconfirm\n    bin/start\n"));

  const auto classes = sched::read_plan_classes(desk.read("pack/plan_class_spec.xml"), "").value();
  ASSERT_EQ(classes.size(), 5U) << "OpenCL has one for each vendor, and one for CPUs";
  EXPECT_THAT(classes[0].name, testing::StartsWith("cuda_big_"));
  EXPECT_EQ(classes[0].min_gpu_ram_mb, 2048);
  EXPECT_GT(classes[0].min_libc_version, 200);
  EXPECT_EQ(count("pack/plan_class_spec.xml", "<user_id>4<"), 1U);
  for (const Path& folder : list_folder(desk / "pack/apps/my_app/1.00")) {
    const std::string name = folder.filename();
    EXPECT_TRUE(sched::find_class(name.substr(name.find("__") + 2), classes)) << name;
    const xml::Element file = xml::parse(desk.read(folder / "version.xml"), "").value().children.at(0);
    EXPECT_TRUE(file.flag_of("main_program"));
    EXPECT_TRUE(read_file(folder / file.text_of("physical_name")) == read_file(kLinkedApp));
  }
  EXPECT_EQ(list_folder(desk / "pack/apps/my_app/1.00").size(), 5U);
  EXPECT_THAT(desk.read("pack/templates/my_app_out"), HasSubstr("<open_name>plots/a.png<"));
}

TEST_F(Pack, RefusesWhatCannotWork) {
  desk.script("job.sh", "true");
  desk.write("mine/notes", "");
  const std::vector<std::pair<Words, std::string>> cases{
      {{"job.sh"}, "add --wrapper PATH"},
      {{"--wrapper", "/bin/sh", "job.sh"}, "is not BOINC's wrapper"},
      {{"--wrapper", kLinkedApp, "--gpus", "2", "job.sh"}, "only one card"},
      {{"--app", "a;b", kLinkedApp}, "write --app a_b"},
      {{"--app-version", "1.5", kLinkedApp}, "such as 1.05"},
      {{"--output", "../x", kLinkedApp}, "--output ../x"},
      {{"--with", "mine", kLinkedApp}, "is a folder"}};
  for (const auto& [words, said] : cases) EXPECT_THAT(pack(words).err, HasSubstr(said));
  EXPECT_FALSE(path_exists(desk / "pack"));
  EXPECT_THAT(stoker({"pack", "--out", "mine", kLinkedApp}).err, HasSubstr("holds other things than a pack"));
}

TEST_F(Pack, WarnsOfWhatOtherHostsMayLack) {
  using client::pack::Program;
  const Program own = client::pack::read_program(kStoker).value();
  EXPECT_GE(own.glibc, 217);
  EXPECT_FALSE(own.speaks_boinc);
  EXPECT_THAT(portability_warnings(own, {}), testing::Contains(HasSubstr("stoker needs libsqlite3")));

  const Program app{.file = "app", .libraries = {"libc.so.6", "libcuda.so.1", "libfftw3.so.3"}, .glibc = 228};
  EXPECT_THAT(portability_warnings(app, {}), testing::ElementsAre(HasSubstr("--with PATH/libfftw3.so.3")));
  EXPECT_THAT(portability_warnings(app, std::vector<Program>{{.file = "lib/libfftw3.so.3"}}),
              testing::IsEmpty());
  EXPECT_THAT(portability_warnings(Program{.file = "app", .glibc = 234, .glibcxx = "3.4.26"}, {}),
              testing::ElementsAre(HasSubstr("glibc 2.34, so older hosts (RHEL 8, Ubuntu 20.04)"),
                                   HasSubstr("GLIBCXX_3.4.26, and fails on older hosts (RHEL 8)")));
  const Program script =
      client::pack::read_program(desk.write("a.py", "#!/home/me/venv/bin/python\n")).value();
  EXPECT_THAT(portability_warnings(script, {}), testing::ElementsAre(HasSubstr("#!/usr/bin/env python")));
  const std::string whole = desk.read(kLinkedApp);
  for (const std::size_t size : {std::size_t{64}, whole.size() / 2, whole.size() - 100})
    EXPECT_TRUE(client::pack::read_program(desk.write("cut", whole.substr(0, size)))) << size;
}

TEST_F(Pack, IsMergedIntoAProjectOnceAndAChangeGetsTheNextVersion) {
  pack_script("true");
  EXPECT_THAT(run({desk / "pack/add_to_project.py"}, {}, desk.path()).err,
              HasSubstr("in the project's folder"));
  desk.write("project/bin/update_versions", "");
  desk.write("project/project.xml", "<boinc>\n<!-- <app><name>job.sh</name></app> -->\n</boinc>\n");
  desk.write("project/config.xml",
             "<boinc><config/><daemons><daemon><cmd>feeder</cmd></daemon></daemons></boinc>");
  desk.write("project/apps/old/1.00/x86_64-pc-linux-gnu__mt/a", "");
  EXPECT_THAT(install().err, HasSubstr("would switch off the scheduler's own classes (mt)"));
  EXPECT_FALSE(path_exists(desk / "project/templates"));
  desk.write("project/plan_class_spec.xml",
             "<plan_classes><plan_class><name>mt</name></plan_class></plan_classes>");
  for (int time = 0; time < 2; ++time) {
    pack_script("true");
    ASSERT_EQ(install().status, 0);
  }
  pack_script("false", {"--app-version", "1.00"});
  EXPECT_THAT(install().err, HasSubstr("pack it again with --app-version 1.01"));
  pack_script("exit 2", {"--queue", "9"});
  ASSERT_EQ(install().status, 0);

  EXPECT_EQ(list_folder(desk / "project/apps/job.sh").size(), 2U);
  EXPECT_EQ(count("project/project.xml", "<name>job.sh<"), 2U) << "with the one in the comment";
  EXPECT_EQ(count("project/project.xml", "<min_version>101<"), 1U);
  EXPECT_EQ(count("project/config.xml", "<daemon>"), 2U);
  EXPECT_EQ(count("project/config.xml", "<resend_lost_results>1<"), 1U);
  EXPECT_EQ(count("project/plan_class_spec.xml", "<plan_class>"), 2U);
  EXPECT_EQ(count("project/config_aux.xml", "<jobs>9<"), 2U);
  for (const char* file : {"project.xml", "config.xml", "config_aux.xml", "plan_class_spec.xml"})
    EXPECT_TRUE(xml::parse(desk.read(Path{"project"} / file), file)) << file;
}

}  // namespace
}  // namespace stoker::test
