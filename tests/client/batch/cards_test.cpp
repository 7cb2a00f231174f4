// Which card a task of `stoker run` gets, and how it is told.
#include <set>

#include "tests/client/batch/desk.h"

namespace stoker::test {
namespace {

const Words kFourInputs{"a", "b", "c", "d"};

/// Prints its arguments once as many tasks have begun as the file `together` says.
void write_echo_app(const Desk& desk, const Path& name, int together) {
  desk.script(name,
              fmt::format(R"(echo >> {0}; until [ $(wc -l < {0}) -ge {1} ]; do sleep 0.01; done; echo "$@")",
                          (desk / "log").native(), together));
}

std::set<std::string> printed(const Desk& desk) {
  std::set<std::string> lines;
  for (const std::string& name : kFourInputs) lines.emplace(trim(desk.read(Path{"r"} / name / "stdout.txt")));
  return lines;
}

TEST(Cards, EachTaskIsToldItsCard) {
  struct Case {
    std::string rig;
    Words options;
    Words arguments;
    std::set<std::string> want;
  };
  const std::vector<Case> cases{
      {"mixed-nvidia", {"--class", "cuda"}, {"-v"}, {"-v --device 0", "-v --device 1"}},
      {"mixed-nvidia", {"--classes", "big.xml"}, {"{device}", "{pci}"}, {"0 0000:0a:00.0"}},
      {"two-nvidia", {"--gpus", "2"}, {}, {"--device 0 --device 1"}},
      {"two-nvidia", {"--gpus", "2"}, {"-d{device}"}, {"-d0,1"}},
      {"swapped-twins", {"--class", "cuda"}, {"{device}", "{pci}"}, {"0 0000:09:00.0", "1 0000:42:00.0"}},
      {"swapped-twins", {"--class", "opencl"}, {"{device}", "{pci}"}, {"1 0000:09:00.0", "0 0000:42:00.0"}},
      {"h100", {"--class", "cuda"}, {"{uuid}"}, {"GPU-1e743481-1387-28ab-21de-1a0db49de32a"}},
  };
  for (const Case& c : cases) {
    Desk desk{kFourInputs};
    desk.use_rig(c.rig);
    desk.write("big.xml",
               "<plan_classes><plan_class><name>big</name><gpu_type>nvidia</gpu_type><cuda/>"
               "<min_gpu_ram_mb>8000</min_gpu_ram_mb></plan_class></plan_classes>");
    write_echo_app(desk, "app", static_cast<int>(c.want.size()));
    const Finished done = desk.run(c.options + Words{"app"} + kFourInputs + Words{"--"} + c.arguments);
    EXPECT_EQ(done.status, 0) << done.err;
    EXPECT_EQ(printed(desk), c.want) << c.rig;
  }
}

TEST(Cards, ABatchThatMustWaitSaysWhy) {
  Desk desk;
  desk.use_rig(replace_all(rig_text("one-nvidia"), R"("vendor")",
                           R"("processes": [{"pid": 1, "memory_bytes": 11000000000}], "vendor")"));
  desk.write("big.xml",
             "<plan_classes><plan_class><name>big</name><gpu_type>nvidia</gpu_type><cuda/>"
             "<min_gpu_ram_mb>8000</min_gpu_ram_mb></plan_class></plan_classes>");
  const Command run = desk.start({kStoker, "run", "--classes", "big.xml", "--out", "r", "true"});
  ASSERT_TRUE(eventually([&] { return run.output().find("No task can start") != std::string::npos; }));
  EXPECT_THAT(run.output(), HasSubstr("7.8 GiB"));
}

TEST(Cards, AnOpenClTaskSeesOnlyItsOwnDriver) {
  Desk desk{{"a"}};
  desk.use_rig("amd-two-platforms");
  desk.script("app", R"(cat "$OCL_ICD_VENDORS"/*)");
  ASSERT_EQ(desk.run({"--class", "opencl", "app", "a"}).status, 0);
  EXPECT_EQ(desk.read("r/a/stdout.txt"), (desk / "rig/libsimcl-0.so").native() + "\n");
}

TEST(Cards, ATaskSeesOnlyItsOwnOfIntelsPlatforms) {
  Desk desk{kFourInputs};
  desk.use_rig("intel-three-families");
  write_echo_app(desk, "echo", 4);
  desk.script("app", (desk / "echo").native() +
                         R"( $1 $ZE_AFFINITY_MASK $(grep -o 'opencl_dev_index>[0-9]' init_data.xml))");
  ASSERT_EQ(desk.run(Words{"--class", "opencl", "app"} + kFourInputs + Words{"--", "{pci}"}).status, 0);
  EXPECT_THAT(printed(desk),
              testing::ElementsAre("0000:00:02.0 3 opencl_dev_index>0", "0000:03:00.0 0 opencl_dev_index>0",
                                   "0000:07:00.0 1 opencl_dev_index>0", "0000:0b:00.0 2 opencl_dev_index>0"));
}

TEST(Cards, EachCardGetsAVersionThatFitsIt) {
  Desk desk{kFourInputs};
  desk.use_rig("icd-crash");
  write_echo_app(desk, "echo", 2);
  desk.script("app/nv", (desk / "echo").native() + " cuda $1");
  desk.script("app/cl", (desk / "echo").native() + " opencl $1");
  desk.write("app/app.xml",
             "<app><version><program>cl</program><plan_class>opencl</plan_class></version>"
             "<version><program>nv</program><plan_class>cuda</plan_class></version></app>");
  ASSERT_EQ(desk.run(Words{"app"} + kFourInputs + Words{"--", "{pci}"}).status, 0);
  EXPECT_THAT(printed(desk), testing::UnorderedElementsAre("cuda 0000:01:00.0", "opencl 0000:0c:00.0"));
}

TEST(Cards, PrimesRunsOnPocl) {
  Desk desk;
  desk.environment = {{"OCL_ICD_VENDORS", desk / "vendors/"},
                      {"POCL_CACHE_DIR", desk / "cache"},
                      {"CUDA_VISIBLE_DEVICES", ""},
                      {"ASAN_OPTIONS", "detect_leaks=0"}};
  desk.write("vendors/pocl.icd", read_file("/etc/OpenCL/vendors/pocl.icd").value());
  desk.write("low", "0 1000000\n");
  desk.write("high", "1000000 10000000\n");
  const Finished done = desk.run({STOKER_OUTPUT_DIR "/examples/primes", "low", "high"});
  EXPECT_EQ(done.status, 0) << done.out << done.err;
  EXPECT_EQ(desk.read("r/low/out"), "78498\n");
  EXPECT_EQ(desk.read("r/high/out"), "586081\n");
}

}  // namespace
}  // namespace stoker::test
