#include "client/host/cgroup.h"

#include <gtest/gtest.h>

#include <map>

#include "tests/support/scratch.h"

namespace stoker::client {
namespace {

TEST(Cgroup, TheTightestLimitsOnTheWayUpHold) {
  struct Case {
    const char* name;
    std::string groups;
    std::string mounts;
    std::map<std::string, std::string> files;
    CgroupLimits want;
  };
  const std::string v2 = "30 24 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";
  const std::vector<Case> cases{
      {"no groups", "", "", {}, {}},
      {"version 2, no limits", "0::/\n", v2, {{"cpu.max", "max 100000\n"}, {"memory.max", "max\n"}}, {}},
      {"version 2, a container",
       "0::/\n",
       v2,
       {{"cpu.max", "150000 100000\n"}, {"memory.max", "1073741824\n"}},
       {1.5, gib(1)}},
      {"version 2, limits further up",
       "0::/job:7/step\n",
       v2,
       {{"job:7/cpu.max", "200000 100000\n"},
        {"job:7/step/cpu.max", "800000 100000\n"},
        {"job:7/memory.max", "4294967296\n"},
        {"job:7/step/memory.high", "2147483648\n"}},
       {2, gib(2)}},
      {"version 1, a container that is shown only its own group",
       "5:cpuset:/docker/a\n4:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n0::/\n",
       "1 0 0:1 /docker/a /cg/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"
       "2 0 0:2 /docker/a /cg/main\\040memory ro - cgroup cgroup rw,memory\n",
       {{"cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
        {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
        {"main memory/memory.limit_in_bytes", "536870912\n"}},
       {0.5, mib(512)}},
      {"version 1, no limits",
       "2:memory:/\n1:cpu:/\n",
       "1 0 0:1 / /cg/cpu rw - cgroup cgroup rw,cpu\n2 0 0:2 / /cg/memory rw - cgroup cgroup rw,memory\n",
       {{"cpu/cpu.cfs_quota_us", "-1\n"},
        {"cpu/cpu.cfs_period_us", "100000\n"},
        {"memory/memory.limit_in_bytes", "9223372036854771712\n"}},
       {}},
      {"a mount of another group", "0::/../mine\n", v2, {{"memory.max", "1024\n"}}, {}},
  };
  for (const Case& c : cases) {
    const test::Scratch root;
    root.write("proc/self/cgroup", c.groups);
    root.write("proc/self/mountinfo", c.mounts);
    for (const auto& [name, text] : c.files) root.write(Path{"cg"} / name, text);
    EXPECT_EQ(read_cgroup_limits(root.path()), c.want) << c.name;
  }
}

}  // namespace
}  // namespace stoker::client
