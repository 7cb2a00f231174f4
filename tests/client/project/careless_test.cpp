// What a careless app or server does costs only its own task. tests/chaos has those that need a small disk.
#include "client/runner/app_info_origin.h"
#include "tests/client/project/volunteer.h"
#include "tests/support/command.h"

namespace stoker::client::remote {
namespace {

class Careless : public Volunteer {
 protected:
  /// A task whose input has no stated size.
  std::string sizeless_task(const std::string& name, Bytes size, Bytes bound) {
    (void)server.file(name + "_in", std::string(static_cast<std::size_t>(size.count), 'x'));
    return fmt::format("<file_info><name>{0}_in</name><url>{1}{0}_in</url></file_info>", name,
                       server.server.url("files/")) +
           server.task(
               name,
               {.workunit = fmt::format(
                    "<rsc_disk_bound>{}</rsc_disk_bound><file_ref><file_name>{}_in</file_name></file_ref>",
                    bound.count, name)});
  }
};

TEST_F(Careless, NoProcessOutlivesAKilledKeeper) {
  // Each child holds the lock. The second has left all that a process can leave.
  const std::string script = R"(exec 6> lock; flock -n 6 || exit 9
if [ ! -e left ]; then
  sleep 100 &
  setsid env -i /bin/sh -c ': > left; cd /; exec /bin/sleep 100' &
  until [ -e left ]; do sleep 0.01; done
  kill -9 $PPID; wait
  exit 8
fi
)";
  exchange(server.version(script + std::string{test::kAppThatSucceeds}) + server.task("t"));
  EXPECT_EQ(fate_of("t"), "5/0");
  EXPECT_THAT(log, HasSubstr("was cut off"));
}

TEST_F(Careless, FifosInItsFoldersBlockNothing) {
  const std::string script = R"(if [ ! -p ${0%/*}/app_info.xml ]; then
  rm stderr.txt init_data.xml boinc_mmap_file
  mkfifo ${0%/*}/app_info.xml stderr.txt init_data.xml boinc_mmap_file trickle_up.xml boinc_temporary_exit
  exit 0
fi
)";
  exchange(server.version(script + std::string{test::kAppThatSucceeds}) + server.task("t"));
  EXPECT_EQ(fate_of("t"), "5/0");
  restart();
  EXPECT_THAT(log, HasSubstr("app_info.xml is too large or not a plain file"));
  exchange(server.task("u"));
  EXPECT_EQ(fate_of("u"), "5/0");
}

TEST_F(Careless, AnAppInfoThatAnAppWroteOpensNoBuildsUntilTheOwnerTouchesIt) {
  exchange(
      server.version("echo '<app_info/>' > ${0%/*}/app_info.xml\n" + std::string{test::kAppThatSucceeds}) +
      server.task("t"));
  EXPECT_EQ(fate_of("t"), "5/0");
  restart();
  EXPECT_THAT(log, HasSubstr("app_info.xml has changed while the server's apps ran"));
  EXPECT_TRUE(app_may_have_written_app_info(folder(), data.path()));
  // The times of files move in steps of some milliseconds.
  EXPECT_TRUE(test::eventually([&] {
    data.write(folder() / "app_info.xml", "<app_info/>");
    return !app_may_have_written_app_info(folder(), data.path());
  }));
}

TEST_F(Careless, ADownloadOfNoStatedSizeKeepsToItsTasksBound) {
  exchange(server.version(test::kAppThatSucceeds) + sizeless_task("fits", Bytes{90'000}, Bytes{100'000}) +
           sizeless_task("over", Bytes{110'000}, Bytes{100'000}));
  EXPECT_THAT(report_of("over").text_of("stderr_out"), HasSubstr("over its task's disk bound"));
  EXPECT_EQ(fate_of("fits"), "5/0");
  EXPECT_FALSE(path_exists(folder() / "over_in%part"));
}

TEST_F(Careless, ADownloadOfNoStatedSizeKeepsToTheOwnersLimits) {
  settings.disk_left_free = gib(1e6);
  boot();
  exchange(server.version(test::kAppThatSucceeds) + sizeless_task("t", mib(2), gib(1)));
  ASSERT_TRUE(until([&] { return log.find("leave no room for it") != std::string::npos; }));
  EXPECT_FALSE(path_exists(folder() / "t_in%part"));
  settings.disk_left_free = {};
  restart();
  EXPECT_EQ(fate_of("t"), "5/0");
}

}  // namespace
}  // namespace stoker::client::remote
