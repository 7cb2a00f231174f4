#include <gmock/gmock.h>

#include <algorithm>

#include "coproc/doctor.h"
#include "coproc/wire.h"

namespace stoker::coproc {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Report listing_of(Source source, const std::string& name, std::vector<Sighting> devices, int position = 0) {
  for (int i = 0; i < std::ssize(devices); ++i) devices[i].index = i;
  return {.source = source,
          .library = name,
          .icd_files = {"x.icd"},
          .cuda_version = 12040,
          .listings = {{.file = name, .position = position, .name = name, .devices = devices}}};
}

Sighting radeon(std::optional<PciAddress> pci, bool domain_known = true, double size = 8) {
  return {.name = "Radeon RX 580",
          .vendor = Vendor::kAmd,
          .pci = pci,
          .pci_domain_known = domain_known,
          .memory = gib(size)};
}

Sighting tesla(std::uint8_t bus, std::vector<PeerSighting> peers = {}) {
  return {.name = "Tesla",
          .vendor = Vendor::kNvidia,
          .uuid = std::to_string(bus),
          .pci = PciAddress{0, bus},
          .peers = std::move(peers)};
}

TEST(Reconcile, IdsNeverChange) {
  Sighting h100 = tesla(0);
  h100.uuid = "f4089700-7fa6-5e24-87a8-958c585c4ce9";
  const auto devices =
      reconcile(
          {{listing_of(Source::kCuda, "CUDA", {h100}),
            listing_of(Source::kOpenCl, "AMD", {radeon(PciAddress{0, 0xc3}, false)}),
            listing_of(Source::kOpenCl, "PoCL", {{.kind = DeviceKind::kCpu}, {.kind = DeviceKind::kCpu}})}})
          .devices;
  std::vector<std::string> ids(devices.size());
  std::ranges::transform(devices, ids.begin(), [](const Device& device) { return to_string(device.id); });
  EXPECT_THAT(ids, ElementsAre("c0957f6c", "193caeed", "f94af989", "1306fa06"));
}

TEST(Reconcile, PrefersTheMakersPlatformAndKeepsTheIdWithoutIt) {
  Sighting mesa = radeon(PciAddress{0, 3});
  mesa.uuid = "made-up";
  const Report rusticl = listing_of(Source::kOpenCl, "rusticl", {mesa});
  const Report rocm = listing_of(Source::kOpenCl, "AMD APP", {radeon(PciAddress{0, 3}, false)});
  const Device all =
      reconcile({{listing_of(Source::kOpenCl, "Clover", {radeon({})}), rusticl, rocm}}).devices.at(0);
  EXPECT_THAT(all.matches, ElementsAre(Match{"OpenCL (AMD APP)", Evidence::kAddressWithoutDomain},
                                       Match{"OpenCL (rusticl)", Evidence::kAddressWithoutDomain},
                                       Match{"OpenCL (Clover)", Evidence::kModelName}));
  EXPECT_EQ(all.opencl.at(0).platform_index, 2);
  EXPECT_EQ(reconcile({{rocm}}).devices.at(0).id, all.id);
  EXPECT_EQ(reconcile({{rusticl}}).devices.at(0).id, all.id);
}

TEST(Reconcile, CountsNamelessTwinsOnceEachAndSaysThatItGuessed) {
  const Inventory found = reconcile(
      {{listing_of(Source::kOpenCl, "AMD APP", {radeon(PciAddress{0, 3}), radeon(PciAddress{0, 4})}),
        listing_of(Source::kOpenCl, "Clover", {radeon({}), radeon({})})}});
  ASSERT_EQ(found.devices.size(), 2);
  EXPECT_EQ(found.devices[1].matches.back().by, Evidence::kListOrder);
  EXPECT_EQ(found.devices[1].opencl.back().device_index, OpenClIndex{1});
  EXPECT_THAT(found.warnings, ElementsAre(HasSubstr("Clover"), HasSubstr("is a guess")));
}

TEST(Reconcile, TellsNamelessTwinsApartByMemory) {
  const Inventory found = reconcile(
      {{listing_of(Source::kOpenCl, "AMD APP", {radeon(PciAddress{0, 3}), radeon(PciAddress{0, 4}, true, 4)}),
        listing_of(Source::kOpenCl, "Clover", {radeon({}, true, 4), radeon({})})}});
  EXPECT_EQ(found.devices.at(0).opencl.at(1).device_index, OpenClIndex{1});
  EXPECT_THAT(found.warnings, ElementsAre());
}

TEST(Reconcile, ADeviceWithoutAnAddressDoesNotAddToTheCardsOnTheBus) {
  const auto named = [](Sighting seen, const char* name, int units) {
    seen.name = name;
    seen.compute_units = units;
    return seen;
  };
  const Report rocm =
      listing_of(Source::kOpenCl, "AMD APP", {named(radeon(PciAddress{0, 3}), "Ellesmere", 36)});
  const Report clover =
      listing_of(Source::kOpenCl, "Clover",
                 {named(radeon({}, true, 1), "RENOIR", 8), named(radeon({}), "POLARIS10", 36)});
  Report host{.bus = {{PciAddress{0, 3}, Vendor::kAmd, "amdgpu"},
                      {PciAddress{0, 9}, Vendor::kAmd, "amdgpu"},
                      {PciAddress{0, 10}, Vendor::kAmd, "vfio-pci"}}};
  const auto devices = reconcile({{host, rocm, clover}}).devices;
  ASSERT_EQ(devices.size(), 2);
  EXPECT_EQ(devices[0].opencl.at(1).device_name, "POLARIS10");
  EXPECT_EQ(devices[0].matches.back().by, Evidence::kBusCount);
  // Nothing is joined where the bus has room for all, or shows nothing. Two of one platform never are.
  host.bus.back().kernel_driver = "amdgpu";
  EXPECT_EQ(reconcile({{host, rocm, clover}}).devices.size(), 3);
  EXPECT_EQ(reconcile({{rocm, clover}}).devices.size(), 3);
  host.bus.resize(1);
  EXPECT_EQ(reconcile({{host, rocm, clover}}).devices.size(), 2);
}

TEST(Reconcile, PrefersARealDriverForTheCpuToMesasAndToOclgrind) {
  Sightings host;
  for (const char* platform : {"Oclgrind", "Clover", "rusticl", "Portable Computing Language"})
    host.reports.push_back(
        listing_of(Source::kOpenCl, platform, {{.name = platform, .kind = DeviceKind::kCpu}}));
  const auto devices = reconcile(host).devices;
  ASSERT_EQ(devices.size(), 1);
  EXPECT_EQ(devices[0].name, "Portable Computing Language");
  EXPECT_EQ(devices[0].opencl.back().platform_name, "Oclgrind");
}

TEST(Reconcile, TakesMesasUnitsOnAnIntelGpuForSubslices) {
  const Sighting iris{
      .vendor = Vendor::kIntel, .compute_units = 3, .clock_mhz = 400, .device_vendor = "Intel"};
  EXPECT_EQ(reconcile({{listing_of(Source::kOpenCl, "rusticl", {iris})}}).devices.at(0).peak_fp32_flops,
            2 * 24 * 8 * 400e6);
}

TEST(Reconcile, WarnsOfAGpuThatBoincsLibraryCannotReach) {
  Report icd = listing_of(Source::kOpenCl, "Intel", {radeon(PciAddress{0, 1})});
  icd.listings.push_back(listing_of(Source::kOpenCl, "Intel", {radeon(PciAddress{0, 2})}, 1).listings[0]);
  EXPECT_THAT(reconcile({{icd}}).warnings,
              ElementsAre(HasSubstr("0000:02:00.0 is not in the first platform")));
}

TEST(Reconcile, TakesAMissingDomainFromTheBus) {
  const Report host{.bus = {{PciAddress{5, 3}, Vendor::kAmd}, {PciAddress{6, 3}, Vendor::kNvidia}}};
  const auto devices =
      reconcile({{host, listing_of(Source::kOpenCl, "AMD", {radeon(PciAddress{0, 3}, false)})}}).devices;
  EXPECT_EQ(devices.at(0).pci, (PciAddress{5, 3}));
}

TEST(Reconcile, NumbersThePlatformsOfOneIcd) {
  Report icd = listing_of(Source::kOpenCl, "Intel", {radeon(PciAddress{0, 1})});
  icd.listings.push_back(
      listing_of(Source::kOpenCl, "Intel", {{.kind = DeviceKind::kCpu}, radeon(PciAddress{0, 2})}, 1)
          .listings[0]);
  const Report loader{.source = Source::kLoader, .listings = {{"Intel", 1}, {"Intel", 0}}};
  const OpenClRoute route = reconcile({{icd, loader}}).devices.at(1).opencl.at(0);
  EXPECT_EQ(std::tuple(route.platform_index, route.icd_platform_index, raw(route.device_index),
                       raw(route.gpu_index)),
            std::tuple(0, 1, 1, 0));
}

TEST(Reconcile, KeepsPeerAccessThatIsNotTransitive) {
  Sighting first = tesla(1);
  first.nvlinks = {PciAddress{0, 2}, PciAddress{0, 2}};
  const auto devices =
      reconcile({{listing_of(Source::kCuda, "CUDA",
                             {tesla(1, {{1, true, 0}}), tesla(2, {{0}, {2}}), tesla(3, {{1}}), tesla(4)}),
                  listing_of(Source::kNvml, "NVML", {first})}})
          .devices;
  ASSERT_EQ(devices.size(), 4);
  EXPECT_THAT(devices[0].peers, ElementsAre(Peer{devices[1].id, true, 0, 2}));
  EXPECT_EQ(devices[0].peer_island, 0);
  EXPECT_EQ(devices[2].peer_island, 0);
  EXPECT_EQ(devices[3].peer_island, std::nullopt);
}

TEST(Doctor, GivesEachCauseItsMend) {
  const auto failed = [](Source source, int code) {
    return Report{.source = source, .outcome = Outcome::kError, .code = code};
  };
  const Report cuda = listing_of(Source::kCuda, "CUDA", {tesla(1)});
  const Report opencl = listing_of(Source::kOpenCl, "NVIDIA CUDA", {tesla(1)});
  const Report no_device = failed(Source::kCuda, 100);
  const auto bus = [](const char* driver) {
    return Report{.bus = {{PciAddress{0, 9}, Vendor::kAmd, driver}}};
  };
  struct Case {
    Sightings host;
    Cause cause;
    const char* says;
    int runtime = 12090;
  };
  const std::vector<Case> cases{
      {{}, Cause::kNoDevice, "pass it the card"},
      {{{no_device}}, Cause::kNoDevice, "lspci"},
      {{{no_device}, "7"}, Cause::kNoDevice, "CUDA_VISIBLE_DEVICES=7"},
      {{{no_device, {.closed_nodes = {{"/dev/nvidiactl", "video"}}}}},
       Cause::kNoPermission,
       "usermod -aG video"},
      {{{no_device, failed(Source::kNvml, 4)}}, Cause::kNoPermission, "group"},
      {{{{.closed_nodes = {{"/dev/kfd", "render"}, {"/dev/dri/renderD128", "render"}}}}},
       Cause::kNoPermission,
       "usermod -aG render"},
      {{{no_device, failed(Source::kNvml, 9)}}, Cause::kNoKernelDriver, "modprobe"},
      {{{failed(Source::kCuda, 803), failed(Source::kNvml, 18)}}, Cause::kVersionMismatch, "reboot"},
      {{{failed(Source::kCuda, 803), {.bus = {{PciAddress{}, Vendor::kNvidia, "nvidia"}}}}},
       Cause::kVersionMismatch,
       "reboot"},
      {{{failed(Source::kCuda, 802)}}, Cause::kNotReady, "fabricmanager"},
      {{{failed(Source::kCuda, 34)}}, Cause::kBadLibrary, "stubs"},
      {{{failed(Source::kCuda, 35)}}, Cause::kDriverTooOld, "newer"},
      {{{cuda, opencl}}, Cause::kDriverTooOld, "supports CUDA 12.4, and the runtime is 13.0", 13000},
      {{{cuda}}, Cause::kIcdNotRegistered, "nvidia.icd"},
      {{{bus("")}}, Cause::kNoKernelDriver, "0000:09:00.0 has no kernel driver"},
      {{{bus("vfio-pci")}}, Cause::kNoKernelDriver, "held by vfio-pci"},
      {{{bus("amdgpu")}}, Cause::kNoDevice, "RUSTICL_ENABLE"},
      {{{cuda, opencl, listing_of(Source::kNvml, "NVML", {tesla(1), tesla(2)})}, "0"},
       Cause::kUnusable,
       "add GPU-2"},
  };
  for (const Case& c : cases) {
    const std::vector<Trouble> found = examine(c.host, c.runtime);
    ASSERT_EQ(found.size(), 1) << c.says;
    EXPECT_EQ(found[0].cause, c.cause) << c.says;
    EXPECT_THAT(to_string(found[0]), HasSubstr(c.says));
  }
  EXPECT_THAT(examine({{cuda, opencl}}, 12090), ElementsAre());
}

// From a real H100 in a container that names NVIDIA's OpenCL driver only in OCL_ICD_FILENAMES.
TEST(Dump, ReplaysARealHost) {
  const auto host =
      read_dump(read_file(STOKER_SOURCE_DIR "/tests/coproc/fixtures/h100-container.json").value());
  ASSERT_TRUE(host);
  const auto devices = reconcile(*host).devices;
  ASSERT_EQ(devices.size(), 2);  // PoCL is there under two names, and counts once.
  EXPECT_EQ(to_string(devices[0].id), "d5c301ca");
  EXPECT_EQ(devices[0].opencl.at(0).platform_index, 1);
  EXPECT_EQ(devices[0].locality.numa_node, 0);
  EXPECT_THAT(examine(*host, 13000), ElementsAre(testing::Field(&Trouble::cause, Cause::kIcdNotRegistered)));
}

TEST(Dump, NamesWhatIsWrongWithAFile) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"", "line 1"},
      {"{\n\"stoker_sightings\": 1,\n", "line 3"},
      {R"({"devices": []})", "stoker_sightings"},
      {R"({"stoker_sightings": 2})", "newer Stoker"},
      {R"({"stoker_sightings": 1, "reports": [{"source": "metal"}]})", "\"metal\""},
      {R"({"stoker_sightings": 1, "reports": [{"bus": [{"pci": "65"}]}]})", "not a PCI address"},
  };
  for (const auto& [text, says] : cases) {
    const auto read = read_dump(text);
    ASSERT_FALSE(read) << text;
    EXPECT_THAT(read.error().message, HasSubstr(says));
  }
}

}  // namespace
}  // namespace stoker::coproc
