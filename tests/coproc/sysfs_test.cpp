#include "coproc/sysfs.h"

#include <gtest/gtest.h>

#include "coproc/fingerprint.h"
#include "tests/support/scratch.h"

namespace stoker::coproc {
namespace {

const Path kCardFolder = "sys/bus/pci/devices/0000:03:00.0";
constexpr PciAddress kCardAddress{0, 3};

void open_drm_file(const test::Scratch& root, int pid, int fd, const std::string& info) {
  root.write(fmt::format("proc/{}/fdinfo/{}", pid, fd), info);
  std::filesystem::create_directories(root / fmt::format("proc/{}/fd", pid));
  std::filesystem::create_symlink("/dev/dri/renderD128", root / fmt::format("proc/{}/fd/{}", pid, fd));
}

TEST(Sysfs, ReadsAnAmdCard) {
  const test::Scratch root;
  root.write(kCardFolder / "hwmon/hwmon4/temp1_input", "61000\n");
  root.write(kCardFolder / "hwmon/hwmon4/temp2_input", "90000\n");
  root.write(kCardFolder / "hwmon/hwmon4/power1_input", "200000000\n");
  root.write(kCardFolder / "gpu_busy_percent", "50\n");
  root.write(kCardFolder / "mem_info_vram_total", "8589934592\n");
  root.write(kCardFolder / "mem_info_vram_used", "1073741824\n");
  for (const int fd : {5, 6})
    open_drm_file(root, 77, fd, "drm-pdev:\t0000:03:00.0\ndrm-client-id:\t9\ndrm-memory-vram:\t2048 KiB\n");
  open_drm_file(root, 78, 5, "drm-pdev:\t0000:04:00.0\ndrm-client-id:\t10\n");
  EXPECT_EQ(SysfsSensors{root.path()}.read(kCardAddress, {}),
            (Reading{{}, 61, 200, 0.5, gib(7), {{77, mib(2)}}}));
}

TEST(Sysfs, AnApusFreeMemoryIsThatOfThePoolItsDriverUses) {
  const test::Scratch root;
  for (const auto& [name, size] : {std::pair{"vram_total", gib(2)},
                                   {"vram_used", gib(1.5)},
                                   {"gtt_total", gib(15)},
                                   {"gtt_used", gib(1)}})
    root.write(kCardFolder / fmt::format("mem_info_{}", name), std::to_string(size.count));
  open_drm_file(root, 77, 5, "drm-pdev:\t0000:03:00.0\ndrm-memory-vram:\t2 MiB\ndrm-memory-gtt:\t300 MiB\n");
  const auto read = [&](Bytes told) { return SysfsSensors{root.path()}.read(kCardAddress, {}, told); };
  EXPECT_EQ(read(gib(2)), (Reading{.free_memory = gib(0.5), .users = {{77, mib(2)}}}));
  EXPECT_EQ(read(gib(15)), (Reading{.free_memory = gib(14), .users = {{77, mib(302)}}}));
  EXPECT_EQ(read(gib(17)).free_memory, gib(14.5));
}

TEST(Sysfs, TurnsIntelsCountersIntoRates) {
  const test::Scratch root;
  SysfsSensors sensors{root.path()};
  const auto read_at = [&](double seconds, const char* microjoules, const char* idle_ms) {
    root.write(kCardFolder / "hwmon/hwmon2/energy1_input", microjoules);
    root.write(kCardFolder / "drm/card1/power/rc6_residency_ms", idle_ms);
    return sensors.read(kCardAddress, Seconds{seconds});
  };
  EXPECT_EQ(read_at(10, "1000000", "7000"), Reading{.energy_joules = 1});
  EXPECT_EQ(read_at(12, "201000000", "7500"),
            (Reading{.power_watts = 100, .utilisation = 0.75, .energy_joules = 201}));
  EXPECT_EQ(read_at(14, "0", "5"), Reading{.energy_joules = 0});  // The counters started again.
}

TEST(Sysfs, ADisplayIsAConnectorThatIsConnectedAndEnabled) {
  const test::Scratch root;
  const auto lit_with = [&](const char* name, const char* status, const char* enabled) {
    root.write(kCardFolder / "drm/card1" / name / "status", status);
    root.write(kCardFolder / "drm/card1" / name / "enabled", enabled);
    return has_lit_connector(kCardAddress, root.path());
  };
  EXPECT_FALSE(lit_with("card1-DP-1", "disconnected\n", "enabled\n"));
  EXPECT_FALSE(lit_with("card1-DP-2", "connected\n", "disabled\n"));
  EXPECT_FALSE(lit_with("card1-Writeback-1", "connected\n", "enabled\n"));
  EXPECT_TRUE(lit_with("card1-HDMI-A-1", "connected\n", "enabled\n"));
  EXPECT_FALSE(has_lit_connector({0, 4}, root.path()));
}

TEST(Fingerprint, ChangesWithEachThingThatCanBringACard) {
  const test::Scratch root;
  const Variables environment{{"OCL_ICD_VENDORS", root / "vendors"}, {"LD_LIBRARY_PATH", root / "lib"}};
  for (const char* file :
       {"sys/bus/pci/devices/0000:03:00.0", "sys/bus/pci/drivers/amdgpu/0000:03:00.0", "dev/nvidia0",
        "dev/dri/renderD128", "sys/module/nvidia/version", "proc/driver/nvidia/capabilities/gpu0/mig/gi1/ci0",
        "etc/ld.so.cache", "lib/libcuda.so.1", "vendors/new.icd"}) {
    const std::string before = host_fingerprint(environment, root.path());
    root.write("dev/tty9", file);
    EXPECT_EQ(host_fingerprint(environment, root.path()), before);
    root.write(file, "something");
    EXPECT_NE(host_fingerprint(environment, root.path()), before) << file;
  }
}

}  // namespace
}  // namespace stoker::coproc
