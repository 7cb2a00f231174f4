#include "client/cli/devices.h"

#include <algorithm>
#include <memory>

#include "client/cli/device_report.h"
#include "coproc/wire.h"

namespace stoker::client {
namespace {

struct DevicesFlags {
  SightingFlags source;
  bool json = false;
  bool topo = false;
  bool dump = false;
  std::string dump_file;
};

Result<int> save_sightings(const DevicesFlags& flags) {
  const auto sightings = flags.source.obtain(coproc::Depth::kThorough);
  STOKER_TRY(sightings);
  if (flags.dump_file.empty()) {
    fmt::print("{}", coproc::write_dump(*sightings));
  } else {
    STOKER_TRY(write_file(flags.dump_file, coproc::write_dump(*sightings)));
  }
  return 0;
}

Result<int> list_devices(const DevicesFlags& flags) {
  if (flags.dump) return save_sightings(flags);
  if (!flags.dump_file.empty()) return fail("\"{}\" needs --dump or --from before it", flags.dump_file);
  const auto sightings = flags.source.obtain(coproc::Depth::kQuick);
  STOKER_TRY(sightings);
  const coproc::Inventory inventory = coproc::reconcile(*sightings);
  if (flags.json) {
    fmt::print("{}", inventory_json(inventory));
    return 0;
  }
  const auto& devices = inventory.devices;
  fmt::print("{}", flags.topo ? device_topology(devices) : device_table(devices) + device_notes(devices));
  if (!inventory.warnings.empty()) fmt::print("\n");
  for (const std::string& warning : inventory.warnings) fmt::print("warning: {}\n", warning);
  if (std::ranges::none_of(devices, [](const auto& device) {
        return device.usable() && device.kind != coproc::DeviceKind::kCpu;
      })) {
    fmt::print("\nThere is no usable GPU. `stoker doctor` says why.\n");
  }
  return 0;
}

}  // namespace

Command devices_command() {
  auto flags = std::make_shared<DevicesFlags>();
  std::vector<Option> options = flags->source.options();
  options.insert(options.begin(),
                 {{"--json", &flags->json, "Print every fact as JSON"},
                  {"--topo", &flags->topo, "Draw the peer matrix, the islands and what is near each card"},
                  {"--dump", &flags->dump, "Save what each driver said, for --from"},
                  {"FILE", &flags->dump_file, "Where --dump writes (default: standard output)"}});
  return {
      .name = "devices",
      .help = "List each card once, with all its numbers",
      .options = options,
      .run = [flags] { return list_devices(*flags); },
      .footer = "CUDA is the card's ordinal, and OPENCL its platform:device indices, best platform first."};
}

}  // namespace stoker::client
