#include <gmock/gmock.h>

#include "api/core/topology.h"
#include "tests/api/slot.h"
#include "tests/simgpu/install.h"

namespace stoker::test {
namespace {

using testing::HasSubstr;

std::string assigned(const std::string& fields) {
  return "<stoker_device><id>1</id>" + fields + "</stoker_device>";
}

std::string boinc_names(const std::string& type, int number, int opencl_index) {
  return fmt::format(
      "<gpu_type>{}</gpu_type><gpu_device_num>{}</gpu_device_num>"
      "<gpu_opencl_dev_index>{}</gpu_opencl_dev_index>",
      type, number, opencl_index);
}

struct Opening {
  const char* name;
  const char* rig;
  std::optional<std::string> fields;  ///< Of init_data.xml; nothing with no client.
  std::vector<std::string> arguments;
  std::string want;  ///< The cards opened, or else how the app ends and part of what it says.
  Environment environment;
};

void expect_openings(const std::vector<Opening>& cases) {
  for (const Opening& c : cases) {
    Slot slot{Slot::kBoinc, c.fields.value_or("")};
    if (!c.fields) std::filesystem::remove(slot / "init_data.xml");
    Environment environment = c.environment;
    environment.merge(install_rig(c.rig, slot / "rig"));
    std::vector<std::string> arguments{API_CARDS};
    arguments.insert(arguments.end(), c.arguments.begin(), c.arguments.end());
    slot.start(arguments, environment);
    const Finished app = slot.app().wait();
    if (slot.has("boinc_temporary_exit")) {
      EXPECT_THAT("later " + slot.read("boinc_temporary_exit"), testing::MatchesRegex(c.want + ".*"))
          << c.name;
    } else if (app.status != 0) {
      EXPECT_THAT("fails " + app.err, testing::MatchesRegex(c.want + ".*")) << c.name;
    } else {
      EXPECT_EQ(app.out, c.want + " ") << c.name;
    }
  }
}

constexpr const char* kLowerUuid = "<uuid>GPU-67325089-de77-59a1-acd5-28f01a35e86a</uuid>";

TEST(AppCards, OpenClFindsTheAssignedOne) {
  expect_openings({
      {"by UUID, whatever the index",
       "swapped-twins",
       assigned(kLowerUuid + std::string{"<opencl_index>1</opencl_index>"}),
       {"opencl"},
       "lower"},
      {"by address",
       "swapped-twins",
       assigned("<pci>0000:09:00.0</pci><opencl_index>0</opencl_index>"),
       {"opencl"},
       "upper"},
      {"an old driver tells neither",
       "vm-bus-zero",
       assigned("<pci>0000:00:1d.0</pci><opencl_index>2</opencl_index>"),
       {"opencl"},
       "t4-2"},
      {"a slice whose driver tells no UUID",
       "mig",
       assigned("<uuid>MIG-1</uuid><pci>0000:07:00.0</pci><opencl_index>0</opencl_index>"),
       {"opencl"},
       "slice-a"},
      {"a card that is gone",
       "swapped-twins",
       assigned("<pci>0000:77:00.0</pci><opencl_index>0</opencl_index>"),
       {"opencl"},
       "later 600.*does not list"},
      {"BOINC's index, not its CUDA ordinal",
       "swapped-twins",
       boinc_names("NVIDIA", 0, 1),
       {"opencl"},
       "upper"},
      {"BOINC's second platform of a vendor",
       "intel-igpu-arc",
       boinc_names("intel_gpu", 1, 0),
       {"opencl"},
       "uhd770"},
      {"a CPU task leaves the GPUs alone", "intel-igpu-arc", "", {"opencl"}, "cpu"},
      {"a CPU task and no CPU device", "one-nvidia", "", {"opencl"}, "fails.*assigned no card"},
      {"too little memory",
       "mixed-nvidia",
       boinc_names("NVIDIA", 1, 1),
       {"opencl", "8"},
       "later 60.*needs 8192 MiB"},
      {"alone, the best", "intel-igpu-arc", {}, {"opencl"}, "a770"},
      {"alone, by number",
       "mixed-nvidia",
       {},
       {"opencl", "--device", "1", "--device", "0"},
       "gtx1650 rtx4090"},
      {"alone, a wrong number",
       "mixed-nvidia",
       {},
       {"opencl", "--device", "2"},
       "fails.*no device 2: it lists 2"},
  });
}

TEST(AppCards, CudaFindsTheAssignedOne) {
  if (API_HAVE_CUDA == 0) GTEST_SKIP() << "built without the CUDA Toolkit";
  const std::string lower = assigned(kLowerUuid + std::string{"<cuda_ordinal>1</cuda_ordinal>"});
  const Environment reversed{{"CUDA_VISIBLE_DEVICES", "1,0"}};
  expect_openings({
      {"by UUID, whatever the ordinal", "swapped-twins", lower, {"cuda"}, "lower", reversed},
      {"several, in order",
       "swapped-twins",
       lower + assigned("<pci>0000:09:00.0</pci>"),
       {"cuda"},
       "lower upper"},
      {"never another card",
       "swapped-twins",
       lower,
       {"cuda"},
       "later 600.*CUDA_VISIBLE_DEVICES",
       {{"CUDA_VISIBLE_DEVICES", "0"}}},
      {"BOINC's ordinal", "swapped-twins", boinc_names("NVIDIA", 1, 0), {"cuda"}, "lower"},
      {"BOINC's flags",
       "swapped-twins",
       boinc_names("NVIDIA", 1, 0),
       {"cuda", "--device", "1", "--device", "0"},
       "lower upper"},
      {"an old driver",
       "vm-bus-zero",
       boinc_names("NVIDIA", 0, 0),
       {"cuda"},
       "later 600.*supports only 11.0.*notice"},
      {"a broken driver",
       "driver-mismatch",
       boinc_names("NVIDIA", 0, 0),
       {"cuda"},
       "later 600.*starting NVIDIA's driver"},
      {"too little memory",
       "mixed-nvidia",
       boinc_names("NVIDIA", 1, 1),
       {"cuda", "8"},
       "later 60.*8192 MiB.*GTX 1650"},
      {"another vendor's card", "one-nvidia", boinc_names("ATI", 0, 0), {"cuda"}, "fails.*CUDA plan class"},
      {"a CPU task", "one-nvidia", "", {"cuda"}, "fails.*assigned no card"},
      {"alone, the best", "mixed-nvidia", {}, {"cuda"}, "rtx4090", {{"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}}},
      {"a GeForce has no RDMA", "mixed-nvidia", {}, {"rdma"}, "fails.*no GPUDirect RDMA"},
  });
}

TEST(AppTopology, TheNearestAdapterSharesTheMostBridges) {
  const Scratch sys;
  const auto add = [&](const std::string& link, const std::string& device, const char* node) {
    sys.write("devices/" + device + "/numa_node", node);
    sys.write("devices/" + device + "/local_cpulist", "4-6,12\n");
    create_directories((sys / link).parent_path());
    create_directory_symlink(sys / "devices" / device, sys / link);
  };
  add("bus/pci/devices/0000:83:00.0", "pci0000:80/0000:80:01.0/0000:81:00.0/0000:83:00.0", "1\n");
  EXPECT_EQ(api::surroundings("0000:83:00.0", sys.path()).rdma_adapter, "");
  add("class/infiniband/mlx5_0/device", "pci0000:00/0000:01:00.0", "0\n");
  add("class/infiniband/mlx5_1/device", "pci0000:c0/0000:c1:00.0", "1\n");
  EXPECT_EQ(api::surroundings("0000:83:00.0", sys.path()).rdma_adapter, "mlx5_1");
  add("class/infiniband/mlx5_2/device", "pci0000:80/0000:80:01.0/0000:81:00.0/0000:84:00.0", "1\n");
  add("class/infiniband/mlx5_3/device", "pci0000:80/0000:80:02.0/0000:90:00.0", "1\n");

  const api::Surroundings near = api::surroundings("0000:83:00.0", sys.path());
  EXPECT_EQ(near.rdma_adapter, "mlx5_2");
  EXPECT_EQ(near.numa_node, 1);
  EXPECT_THAT(near.cpus, testing::ElementsAre(4, 5, 6, 12));
  EXPECT_EQ(api::surroundings("0000:99:00.0", sys.path()).numa_node, -1);
}

TEST(AppOpenCl, AFailedBuildShowsTheCompilersLog) {
  const Finished app =
      run({API_CARDS, "build", "kernel void k() { misspelt = 1; }"}, pocl_environment(), Scratch{}.path());
  EXPECT_EQ(app.status, 1);
  EXPECT_THAT(app.err, HasSubstr("undeclared identifier 'misspelt'"));
}

TEST(AppOpenCl, BinariesAreCachedAndADamagedOneIsReplaced) {
  const Scratch project;
  Slot slot{Slot::kBoinc, "<project_dir>" + project.path().string() + "</project_dir>"};
  const auto build = [&] {
    slot.start({API_CARDS, "build", "kernel void k() {}"}, pocl_environment());
    EXPECT_EQ(slot.app().wait().status, 0);
  };
  build();
  const Path file = std::filesystem::directory_iterator { project / "stoker_cache" } -> path();
  const auto size = file_size(file);
  const auto long_ago = last_write_time(file) - std::chrono::hours{1};
  last_write_time(file, long_ago);
  build();
  EXPECT_EQ(last_write_time(file), long_ago) << "it was compiled and stored again";
  resize_file(file, size - 100);
  build();
  EXPECT_GT(file_size(file), size - 100);
}

}  // namespace
}  // namespace stoker::test
