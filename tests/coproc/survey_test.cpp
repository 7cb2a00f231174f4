#include <algorithm>

#include "coproc/survey.h"

#include <gmock/gmock.h>

#include "coproc/doctor.h"
#include "coproc/trials.h"
#include "coproc/wire.h"
#include "tests/coproc/rig_probe.h"

namespace stoker::coproc {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Survey : public testing::Test {
 protected:
  ProbeOptions rig(std::string_view text) { return test::probe_rig(text, scratch / "rig"); }
  test::Finished stoker(std::vector<std::string> arguments, const test::Environment& environment = {}) {
    arguments.insert(arguments.begin(), test::kStoker);
    return test::run(arguments, environment, scratch.path());
  }

  test::Scratch scratch;
};

TEST_F(Survey, ReadsAnH100sProperties) {
  const Inventory found = survey(rig("h100"));
  ASSERT_EQ(found.devices.size(), 1);
  const Device& card = found.devices[0];
  EXPECT_EQ(card.free_memory, Bytes{85017493504});
  EXPECT_EQ(card.memory + card.reserved_memory, mib(81559));
  EXPECT_EQ(card.compute_capability, (Version{9, 0}));
  EXPECT_EQ(card.fp32_to_fp64_ratio, 2);
  EXPECT_EQ(card.copy_engines, 3);
  EXPECT_EQ(card.kernel_timeout, false);
  EXPECT_FALSE(card.drives_display);
  EXPECT_EQ(card.maps_host_memory, true);
  EXPECT_EQ(card.pageable_memory_access, false);
  EXPECT_TRUE(card.dma_buf);
  EXPECT_THAT(found.warnings, ElementsAre());
}

TEST_F(Survey, TellsOfADisplayByEitherSign) {
  for (const char* sign : {R"("display_active": true)", R"("kernel_timeout": true)"}) {
    const ProbeOptions options = rig(test::rig_with("one-nvidia", "clock_mhz", sign));
    EXPECT_THAT(stoker({"devices"}, options.environment).out, HasSubstr("drives a display")) << sign;
  }
}

TEST_F(Survey, ListsEachOfPoclsDevices) {
  const auto devices = survey({.program = test::kProbeProgram,
                               .environment = {{"OCL_ICD_VENDORS", "pocl.icd"},
                                               {"POCL_DEVICES", "pthread pthread"},
                                               {"POCL_CACHE_DIR", scratch.path()}}})
                           .devices;
  ASSERT_EQ(std::ranges::count(devices, DeviceKind::kCpu, &Device::kind), 2);
  EXPECT_TRUE(devices.back().usable());
  EXPECT_EQ(devices.back().opencl.at(0).device_index, OpenClIndex{1});
}

TEST_F(Survey, GivesUpOnAHungDriverAndNamesIt) {
  ProbeOptions options =
      rig(test::rig_with_nvidia("one-nvidia", R"("cuda_fault": {"kind": "hang", "at": "query"})"));
  // The others must answer in time however loaded the machine is, so the limit grows until they do.
  Inventory found;
  for (options.time_limit = Seconds{0.5}; found.warnings.size() != 1 && options.time_limit < Seconds{60};
       options.time_limit *= 2) {
    found = survey(options);
  }
  EXPECT_THAT(found.warnings, ElementsAre(HasSubstr("CUDA (libcuda.so.1) hung")));
  EXPECT_TRUE(found.devices.at(0).usable());
}

TEST_F(Survey, ReachesEveryMigSlice) {
  ProbeOptions options = rig("mig");
  const auto devices = survey(options).devices;
  EXPECT_EQ(std::ranges::count_if(devices, &Device::usable), 3);
  EXPECT_EQ(std::ranges::count_if(devices, &Device::needs_isolation), 2);
  EXPECT_EQ(std::ranges::count_if(try_routes(options, devices), &RouteTrial::made), 6);

  const Device& hidden = *std::ranges::find_if(devices, &Device::needs_isolation);
  options.environment["CUDA_VISIBLE_DEVICES"] = hidden.uuid;
  const auto narrowed = survey(options).devices;
  ASSERT_EQ(std::ranges::count_if(narrowed, &Device::usable), 1);
  EXPECT_EQ(std::ranges::find_if(narrowed, &Device::usable)->id, hidden.id);
}

TEST_F(Survey, ReadsIcdFilesAsPeopleSaveThem) {
  const ProbeOptions options = rig("one-nvidia");
  const std::string library = scratch / "rig/libsimcl-0.so";
  scratch.write("rig/vendors/simgpu0.icd", "\xEF\xBB\xBF" + library + " \r\n\r\n");
  std::filesystem::create_symlink(library, scratch / "other name.so");
  scratch.write("rig/vendors/again.icd", (scratch / "other name.so").string());
  scratch.write("rig/vendors/empty.icd", "");
  scratch.write("rig/vendors/gone.icd", "libgone.so.1\n");
  scratch.write("rig/vendors/gone.icd.disabled", "libdisabled.so.1\n");
  const Inventory found = survey(options);
  ASSERT_EQ(found.devices.size(), 1);
  EXPECT_EQ(found.devices[0].opencl.size(), 1);
  EXPECT_THAT(found.warnings, ElementsAre(HasSubstr("gone.icd) cannot be loaded")));
}

TEST_F(Survey, DoctorTellsOfAnIcdFileThatTheLoaderSkips) {
  const test::Environment host = rig("one-nvidia").environment;
  EXPECT_THAT(stoker({"doctor"}, host).out, testing::Not(HasSubstr("loader skips")));
  scratch.write("rig/vendors/simgpu0.icd", (scratch / "rig/libsimcl-0.so").string() + "\r\n");
  EXPECT_THAT(stoker({"doctor"}, host).out, HasSubstr("loader skips"));
}

TEST_F(Survey, FindsTheMaskThatLeavesEachOfIntelsGpus) {
  ProbeOptions options = rig("intel-three-families");
  const auto masks = [&] {
    const Inventory found = survey(options);
    EXPECT_THAT(found.warnings, ElementsAre());
    std::vector<std::string> words;
    for (const Device& device : found.devices) {
      const OpenClRoute& route = device.opencl.at(0);
      words.push_back(
          fmt::format("{}:{} #{}", route.affinity_mask, raw(route.masked_index), *route.device_num));
    }
    return words;
  };
  EXPECT_THAT(masks(), ElementsAre("3:0 #3", "0:0 #1", "1:0 #2", "2:0 #0"));
  options.environment["ZE_AFFINITY_MASK"] = "1,3";
  EXPECT_THAT(masks(), ElementsAre("3:0 #1", "1:0 #0"));
  // Intel's driver has no device then, which is no fault.
  options.environment["ZE_AFFINITY_MASK"] = "9";
  EXPECT_THAT(masks(), ElementsAre());
}

TEST_F(Survey, SaysOnceThatTheProbeIsMissing) {
  EXPECT_THAT(survey({.program = scratch / "absent"}).warnings, ElementsAre(HasSubstr("reinstall Stoker")));
}

TEST_F(Survey, FindsWhatIsNearEachCard) {
  ProbeOptions options = rig("nvlink-islands");
  options.environment["HWLOC_XMLFILE"] = STOKER_SOURCE_DIR "/tests/coproc/fixtures/two-sockets.xml";
  const auto devices = survey(options).devices;
  EXPECT_EQ(devices.at(0).locality, (Locality{0, {0, 2}, "mlx5_0", Distance::kSameNode}));
  EXPECT_EQ(devices.at(1).locality, (Locality{0, {0, 2}, "mlx5_1", Distance::kSameSwitch}));
  EXPECT_EQ(devices.at(2).locality, Locality{});
  EXPECT_EQ(devices.at(4).locality, (Locality{1, {1, 3}, "mlx5_0", Distance::kOtherNode}));

  const std::string drawn = stoker({"devices", "--topo"}, options.environment).out;
  EXPECT_THAT(drawn, HasSubstr("mlx5_0 (across sockets)"));
  EXPECT_THAT(drawn, HasSubstr("#1  P0a  X    P0a  P0a  -    -    -    -"));
  EXPECT_THAT(drawn, HasSubstr("Island 1: #4 #5 #6 #7 (6 peer links)"));
}

TEST_F(Survey, ReplaysADumpWithoutTheDrivers) {
  const test::Environment host = rig("three-vendors").environment;
  ASSERT_EQ(stoker({"devices", "--dump", "odd host.json"}, host).status, 0);
  const test::Finished replayed = stoker({"devices", "--json", "--from", "odd host.json"});
  EXPECT_THAT(replayed.out, HasSubstr("RX 580"));
  EXPECT_EQ(replayed.out, stoker({"devices", "--json"}, host).out);

  scratch.write("inventory.json", replayed.out);
  const test::Finished wrong = stoker({"devices", "--from", "inventory.json"});
  EXPECT_EQ(wrong.status, 2);
  EXPECT_THAT(wrong.err, HasSubstr("inventory.json: "));
}

TEST_F(Survey, DoctorFindsADriverThatIsNotRegistered) {
  const test::Environment host = rig("h100").environment;
  std::filesystem::create_symlink("libsimcl-0.so", scratch / "rig/libnvidia-opencl.so.1");
  EXPECT_THAT(stoker({"doctor"}, host).out, testing::Not(HasSubstr("nvidia.icd")));
  ASSERT_TRUE(remove_tree(scratch / "rig/vendors/simgpu0.icd"));
  const test::Finished found = stoker({"doctor"}, host);
  EXPECT_EQ(found.status, 1);
  EXPECT_THAT(found.out, HasSubstr("libnvidia-opencl.so.1 is installed and sees NVIDIA H100"));

  test::Environment named = host;
  named["OCL_ICD_FILENAMES"] = "libnvidia-opencl.so.1";
  EXPECT_THAT(stoker({"devices"}, named).out, HasSubstr("OpenCL (NVIDIA CUDA) by UUID"));
  EXPECT_THAT(stoker({"doctor"}, named).out, HasSubstr("only OCL_ICD_FILENAMES names it"));
}

TEST_F(Survey, DoctorTriesAContextThroughEachDriver) {
  const auto outcomes = [&](const ProbeOptions& options, const std::vector<Device>& devices) {
    std::string letters;
    for (const RouteTrial& trial : try_routes(options, devices))
      letters += trial.made ? 'y' : trial.trouble ? 'n' : 'b';
    return letters;
  };
  const ProbeOptions options = rig("workstation");
  const auto devices = survey(options).devices;
  EXPECT_EQ(outcomes(options, devices), "yyyy");
  rig(test::rig_with("workstation", "pci", R"("processes": [{"pid": 7, "memory_bytes": 1}])"));
  EXPECT_EQ(outcomes(options, devices), "byby");
  rig(test::rig_with_nvidia("workstation", R"("cuda_fault": {"kind": "crash"})"));
  EXPECT_EQ(outcomes(options, devices), "nnyy");
}

TEST_F(Survey, DoctorChecksAKernelThroughCuda) {
  const auto findings = [&](const std::string& text) {
    return stoker({"doctor", "--json"}, rig(text).environment).out;
  };
  EXPECT_THAT(findings("one-nvidia"), HasSubstr(R"("kernel": "right")"));
  EXPECT_THAT(findings(test::rig_with("one-nvidia", "pci", R"("miscomputes": true)")),
              testing::AllOf(HasSubstr("wrong_result"), HasSubstr("1 of a test kernel's 128 results")));
  EXPECT_THAT(
      findings(test::rig_with_nvidia("one-nvidia", R"("cuda_fault": {"kind": "crash", "at": "launch"})")),
      testing::AllOf(HasSubstr("kernel_failed"), testing::Not(HasSubstr("no_context"))));
}

TEST_F(Survey, DoctorChecksAKernelThroughOpenCl) {
  ProbeOptions options{.program = test::kProbeProgram, .time_limit = Seconds{300}};
  options.environment["OCL_ICD_VENDORS"] = "pocl.icd";
  options.environment["POCL_CACHE_DIR"] = scratch.path();
  // PoCL's compiler replaces the signal stack that AddressSanitizer gave its thread.
  options.environment["ASAN_OPTIONS"] = "use_sigaltstack=0";
  std::vector<Device> devices = survey(options).devices;
  std::erase_if(devices, [](const Device& device) { return device.kind != DeviceKind::kCpu; });
  using enum RouteTrial::Kernel;
  for (const auto& [flags, want] :
       {std::pair{"-DSOUND", kRight}, {"-Dget_local_id=get_group_id", kWrong}, {"-Dwords=1", kFailed}}) {
    options.environment["POCL_EXTRA_BUILD_FLAGS"] = flags;
    const RouteTrial tried = try_routes(options, devices).at(0);
    EXPECT_EQ(tried.kernel, want) << flags;
    EXPECT_EQ(tried.trouble.has_value(), want != kRight) << flags;
  }
}

}  // namespace
}  // namespace stoker::coproc
