#include "client/runner/refusal.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "tests/support/scratch.h"

namespace stoker::client {
namespace {

TEST(Refusal, NamesWhatWasRefusedAndHowToAllowIt) {
  const test::Scratch scratch;
  const Path root = std::filesystem::canonical(scratch.path());
  for (const char* name :
       {"data/slots/0/in", "data/projects/p/in", "data/db", "my files/table", "open/table"})
    scratch.write(name, "x");
  Launch launch{.slot = root / "data/slots/0"};
  launch.job.confinement = {.project_dir = root / "data/projects/p",
                            .opened = {.read = {root / "open"}},
                            .project_url = "http://p/?a&b"};
  struct Case {
    const char* said;
    const char* what;
    const char* mend;
  };
  const std::vector<Case> cases{
      {"PermissionError: [Errno 13] Permission denied: '@/my files/table'\nbye\n",
       "confinement kept it from reading @/my files/table",
       "<confinement><project>http://p/?a&amp;b</project><read>@/my files/table</read></confinement>"},
      {"/bin/sh: 1: cannot create @/open/new: Read-only file system",
       "confinement kept it from writing @/open/new", "<write>@/open</write>"},
      {"cat: ../../db: Permission denied", "confinement kept it from reading @/data/db", "<unconfined>"},
      {"app: error while loading shared libraries: libx.so: cannot open shared object file",
       "confinement may have kept it from loading libx.so", "<read>"},
      {"sem_open: Permission denied", "confinement may have denied it a file", "<unconfined>"},
      {"cannot open @/nowhere: No such file or directory", "", "<unconfined>"},
      {"cannot open ../../projects/p/in or @/open/table in /tmp", "", "<unconfined>"},
      {"", "", "<unconfined>"},
  };
  const auto placed = [&](const char* text) { return replace_all(text, "@", root.native()); };
  for (const Case& c : cases) {
    const Refusal refusal = find_refusal(launch, {root / "data"}, placed(c.said), {});
    EXPECT_EQ(refusal.what, placed(c.what)) << c.said;
    EXPECT_THAT(refusal.mend, testing::HasSubstr(placed(c.mend))) << c.said;
  }
}

}  // namespace
}  // namespace stoker::client
