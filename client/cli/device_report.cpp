#include "client/cli/device_report.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "coproc/trouble.h"
#include "coproc/wire.h"

namespace stoker::client {
namespace {

using DeviceRow = std::vector<std::string>;

std::string dash_if_empty(const std::string& text) { return text.empty() ? "-" : text; }

std::string pci_cell(const coproc::Device& device) { return device.pci ? to_string(*device.pci) : "-"; }

std::string cuda_cell(const coproc::Device& device) {
  if (device.needs_isolation) return "alone";
  return device.cuda ? std::to_string(raw(device.cuda->ordinal)) : "-";
}

std::string opencl_cell(const coproc::Device& device) {
  if (device.needs_isolation && !device.opencl.empty()) return "alone";
  DeviceRow slots;
  for (const auto& route : device.opencl)
    slots.push_back(fmt::format("{}:{}", route.platform_index, raw(route.device_index)));
  return dash_if_empty(join(slots, ","));
}

std::string abilities_line(const coproc::Device& device) {
  DeviceRow parts{fmt::format("{} units at {} MHz", device.compute_units, device.clock_mhz)};
  const auto add = [&](bool has, std::string text) {
    if (has) parts.push_back(std::move(text));
  };
  const auto capability = device.compute_capability.value_or(coproc::Version{});
  add(capability.major > 0, fmt::format("compute capability {}.{}", capability.major, capability.minor));
  add(device.cuda.has_value(),
      "CUDA " + coproc::cuda_version_text(device.cuda ? device.cuda->driver_cuda_version : 0));
  add(device.fp32_to_fp64_ratio.has_value(),
      fmt::format("FP64 at 1/{:g}", device.fp32_to_fp64_ratio.value_or(0)));
  add(device.integrated, "integrated");
  add(device.drives_display, "drives a display");
  add(device.kernel_timeout == true, "kernel time-out");
  add(device.compute_mode == coproc::ComputeMode::kExclusiveProcess, "exclusive process");
  add(device.gpudirect_rdma, "GPUDirect RDMA");
  add(device.dma_buf, "dma-buf");
  add(!device.slice_of.empty(),
      device.needs_isolation ? "a MIG slice that CUDA shows only when named" : "a MIG slice");
  return join(parts, ", ");
}

std::string matches_line(const coproc::Device& device) {
  constexpr std::array kWords{"",
                              "UUID",
                              "PCI address",
                              "PCI address without its domain",
                              "being the host's CPU",
                              "model name",
                              "units and clock",
                              "the number of cards on the bus",
                              "list order"};
  if (device.matches.size() == 1) return "seen only by " + device.matches.front().driver;
  DeviceRow parts;
  for (auto match = device.matches.begin() + 1; match != device.matches.end(); ++match) {
    parts.push_back(fmt::format("{} by {}{}", match->driver, kWords.at(raw(match->by)),
                                match->guess() ? " (a guess)" : ""));
  }
  return fmt::format("seen by {}; matched to {}", device.matches.front().driver, join(parts, ", "));
}

/// "0-11,24-35"
std::string cpu_ranges(const std::vector<int>& cpus) {
  DeviceRow ranges;
  for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] - 1 == cpus[last]) ++last;
    ranges.push_back(first == last ? std::to_string(cpus[first])
                                   : fmt::format("{}-{}", cpus[first], cpus[last]));
  }
  return dash_if_empty(join(ranges, ","));
}

std::string peer_cell(const coproc::Device& from, const coproc::Device& to) {
  if (from.id == to.id) return "X";
  const auto peer = std::ranges::find(from.peers, to.id, &coproc::Peer::id);
  if (peer == from.peers.end()) return "-";
  return fmt::format("P{}{}{}", peer->performance_rank, peer->atomics ? "a" : "",
                     peer->nvlinks > 0 ? fmt::format("/{}", peer->nvlinks) : "");
}

std::string peer_matrix(const std::vector<coproc::Device>& cards) {
  std::vector<DeviceRow> rows{{""}};
  for (std::size_t i = 0; i < cards.size(); ++i) {
    rows.front().push_back(fmt::format("#{}", i));
    DeviceRow row{fmt::format("#{}", i)};
    for (const auto& other : cards) row.push_back(peer_cell(cards[i], other));
    rows.push_back(row);
  }
  return format_table(rows) +
         "Pn: the row's card can access the column's, at performance rank n (0 is fastest)\n"
         "a: with native atomics   /n: over n NVLinks   -: no access\n";
}

std::string island_lines(const std::vector<coproc::Device>& cards) {
  std::string text;
  for (int island = 0;; ++island) {
    DeviceRow members;
    std::size_t links = 0;
    for (std::size_t i = 0; i < cards.size(); ++i) {
      if (cards[i].peer_island != island) continue;
      members.push_back(fmt::format("#{}", i));
      links += cards[i].peers.size();
    }
    if (members.empty()) return text.empty() ? "No islands: no card has peer access to another.\n" : text;
    const bool complete = links == members.size() * (members.size() - 1);
    text +=
        fmt::format("Island {}: {} ({}{})\n", island, join(members, " "),
                    count_of((links + 1) / 2, "peer link"), complete ? "" : "; not every pair has access");
  }
}

}  // namespace

std::vector<Option> SightingFlags::options() {
  return {{"--from", &from, "Replay a file made by `stoker devices --dump` instead of asking the drivers",
           "FILE"},
          {"--wait", &wait, "Give up on a driver after this long (default 20)", "SECONDS"}};
}

coproc::ProbeOptions SightingFlags::probe_options() const {
  coproc::ProbeOptions probe;
  if (wait) probe.time_limit = Seconds{*wait};
  return probe;
}

Result<coproc::Sightings> SightingFlags::obtain(coproc::Depth depth) const {
  if (wait && !(*wait > 0 && *wait <= 3600)) return fail("--wait takes seconds, above 0 and up to 3600");
  if (from.empty()) return coproc::gather(probe_options(), depth);
  const auto text = read_file(from);
  STOKER_TRY(text);
  auto sightings = coproc::read_dump(*text);
  if (!sightings)
    return fail("{}: {}; make this file with `stoker devices --dump`", from, sightings.error().message);
  return sightings;
}

std::string device_table(const std::vector<coproc::Device>& devices) {
  if (devices.empty()) return "No devices were found.\n";
  std::vector<DeviceRow> rows{
      {"ID", "NAME", "PCI", "CUDA", "OPENCL", "MEMORY", "FREE", "TFLOPS", "DRIVER", "USABLE"}};
  for (const auto& device : devices) {
    rows.push_back({to_string(device.id), device.name, pci_cell(device), cuda_cell(device),
                    opencl_cell(device), to_string(device.memory),
                    device.free_memory ? to_string(*device.free_memory) : "-",
                    fmt::format("{:.1f}", device.peak_fp32_flops / 1e12),
                    dash_if_empty(device.driver_version), device.usable() ? "yes" : "no"});
  }
  return format_table(rows);
}

std::string device_notes(const std::vector<coproc::Device>& devices) {
  std::string text;
  for (const auto& device : devices) {
    DeviceRow lines{abilities_line(device), matches_line(device)};
    if (!device.uuid.empty()) lines.insert(lines.begin(), device.uuid);
    if (!device.usable()) lines.push_back("not usable: " + device.unusable_because);
    text += fmt::format("\n{}  {}\n", to_string(device.id), join(lines, "\n          "));
  }
  return text;
}

std::string device_topology(const std::vector<coproc::Device>& devices) {
  std::vector<coproc::Device> cards = devices;
  std::erase_if(cards, [](const auto& device) { return device.kind == coproc::DeviceKind::kCpu; });
  if (cards.empty()) return "No cards were found.\n";
  constexpr std::array kDistances{"same switch", "same node", "across sockets"};
  std::vector<DeviceRow> rows{{"", "ID", "NAME", "PCI", "NUMA", "CPUS", "GPUDIRECT", "RDMA ADAPTER"}};
  for (const auto& card : cards) {
    const coproc::Locality& near = card.locality;
    rows.push_back({fmt::format("#{}", rows.size() - 1), to_string(card.id), card.name, pci_cell(card),
                    near.numa_node ? std::to_string(*near.numa_node) : "-", cpu_ranges(near.cpus),
                    card.gpudirect_rdma ? "yes" : "no",
                    near.rdma_adapter.empty() ? "-"
                                              : fmt::format("{} ({})", near.rdma_adapter,
                                                            kDistances.at(raw(near.rdma_adapter_distance)))});
  }
  return fmt::format("{}\n{}\n{}", format_table(rows), peer_matrix(cards), island_lines(cards));
}

}  // namespace stoker::client
