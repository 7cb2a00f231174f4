#include <algorithm>
#include <set>
#include <tuple>

#include "coproc/describe.h"
#include "coproc/icd.h"
#include "coproc/survey.h"
#include "coproc/trouble.h"

namespace stoker::coproc {
namespace {

struct FoundCard {
  Device device;
  Views views;
};

/// With 0 for a domain that nobody tells.
std::optional<PciAddress> rough_address(const FoundCard& card) {
  const auto placed =
      std::ranges::find_if(card.views, [](const View& view) { return view.seen.pci.has_value(); });
  return card.device.pci || placed == card.views.end() ? card.device.pci : placed->seen.pci;
}

/// What a card's id is made from. Ids are stored, so neither this nor the hash may ever change.
///
/// NVIDIA's UUID is in the card and follows it to another slot. Other drivers derive theirs from the address,
/// each in its own way, so there the address is what lasts when a driver comes or goes.
std::string lasting_name(const FoundCard& card) {
  const Device& device = card.device;
  if (device.kind == DeviceKind::kCpu) return "cpu";
  if (card.views.front().from_nvidia() && !device.uuid.empty()) return device.uuid.substr(4);
  if (const auto address = rough_address(card)) return to_string(*address);
  return device.uuid.empty() ? device.name.substr(0, device.name.find(" (")) : device.uuid;
}

std::uint32_t fnv1a(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 16777619U;
  return hash;
}

void assign_ids(std::vector<FoundCard>& cards) {
  std::set<std::uint32_t> taken;
  for (FoundCard& card : cards) {
    std::string name = lasting_name(card);
    while (!taken.insert(fnv1a(name)).second) name += '+';
    card.device.id = DeviceId{fnv1a(name)};
  }
}

/// Links that do not end at a card end at a switch, which all cards share.
int nvlinks_between(const FoundCard& a, const FoundCard& b, const std::vector<FoundCard>& cards) {
  const auto count = [](const FoundCard& card, auto ends_there) {
    const View* nvml = view_from(card.views, Source::kNvml);
    return nvml == nullptr ? 0 : static_cast<int>(std::ranges::count_if(nvml->seen.nvlinks, ends_there));
  };
  const auto at_switch = [&](const std::optional<PciAddress>& end) {
    return !end || std::ranges::none_of(cards, [&](const FoundCard& card) { return card.device.pci == end; });
  };
  return count(a, [&](const auto& end) { return end && end == b.device.pci; }) +
         std::min(count(a, at_switch), count(b, at_switch));
}

void link_peers(std::vector<FoundCard>& cards) {
  for (FoundCard& card : cards) {
    const View* cuda = view_from(card.views, Source::kCuda);
    if (cuda == nullptr) continue;
    for (const FoundCard& other : cards) {
      if (!other.device.cuda || &other == &card) continue;
      const auto peer =
          std::ranges::find(cuda->seen.peers, raw(other.device.cuda->ordinal), &PeerSighting::index);
      if (peer == cuda->seen.peers.end()) continue;
      card.device.peers.push_back(
          {other.device.id, peer->atomics, peer->performance_rank, nvlinks_between(card, other, cards)});
    }
  }
}

/// CUDA shows a process one MIG slice. The others are reached like that one, by naming them. A user's own
/// CUDA_VISIBLE_DEVICES is left to stand.
void open_hidden_slices(std::vector<Device>& devices) {
  const auto shown = std::ranges::find_if(
      devices, [](const Device& device) { return device.cuda && !device.slice_of.empty(); });
  if (shown == devices.end()) return;
  int number = static_cast<int>(
      std::ranges::count_if(devices, [](const Device& device) { return device.cuda.has_value(); }));
  for (Device& slice : devices) {
    if (slice.slice_of.empty() || slice.cuda || !slice.opencl.empty()) continue;
    slice.needs_isolation = true;
    slice.unusable_because.clear();
    slice.cuda = CudaRoute{CudaOrdinal{number}, shown->cuda->driver_cuda_version};
    if (slice.compute_capability == shown->compute_capability)
      slice.fp32_to_fp64_ratio = shown->fp32_to_fp64_ratio;
    for (OpenClRoute route : shown->opencl) {
      route.device_index = route.gpu_index = static_cast<OpenClIndex>(number);
      route.device_num = number;
      route.device_name = slice.name;
      route.global_memory = slice.memory;
      route.details.compute_units = slice.compute_units;
      slice.opencl.push_back(std::move(route));
    }
    ++number;
  }
}

bool are_linked(const Device& a, const Device& b) {
  return std::ranges::count(a.peers, b.id, &Peer::id) + std::ranges::count(b.peers, a.id, &Peer::id) > 0;
}

void flood_island(std::vector<Device>& devices, Device& start, int island) {
  start.peer_island = island;
  for (Device& other : devices) {
    if (!other.peer_island && are_linked(start, other)) flood_island(devices, other, island);
  }
}

void number_islands(std::vector<Device>& devices) {
  int islands = 0;
  for (Device& device : devices) {
    if (!device.peer_island && !device.peers.empty()) flood_island(devices, device, islands++);
  }
}

/// BOINC's library takes the first platform that has a GPU of the right maker at the right index.
bool is_shadowed(const Device& device, const std::vector<Device>& devices) {
  if (device.kind != DeviceKind::kGpu || device.opencl.empty()) return false;
  const OpenClRoute& own = device.opencl.front();
  const auto comes_first = [&](const OpenClRoute& route) {
    return route.icd_library == own.icd_library && route.icd_platform_index < own.icd_platform_index &&
           route.gpu_index == own.gpu_index;
  };
  return own.affinity_mask.empty() && std::ranges::any_of(devices, [&](const Device& other) {
           return other.vendor == device.vendor && std::ranges::any_of(other.opencl, comes_first);
         });
}

std::vector<std::string> warnings_about(const std::vector<Device>& devices, const Sightings& sightings) {
  std::vector<std::string> warnings;
  for (const Trouble& trouble : troubles(sightings)) warnings.push_back(to_string(trouble));
  for (const Device& device : devices) {
    if (is_shadowed(device, devices)) {
      warnings.push_back(fmt::format(
          "{} is not in the first platform of {}, which ignores {}, so an app that finds its card through "
          "BOINC's library takes another; for such apps, disable it in stoker.xml",
          label(device), device.opencl.front().icd_library, kAffinityMask));
    }
    const auto guessed = std::find_if(device.matches.rbegin(), device.matches.rend(),
                                      [](const Match& match) { return match.by == Evidence::kListOrder; });
    if (guessed == device.matches.rend()) continue;
    warnings.push_back(
        fmt::format("{} does not tell like cards apart, so which of its devices is {} is a guess",
                    guessed->driver, label(device)));
  }
  return warnings;
}

}  // namespace

Inventory reconcile(const Sightings& sightings) {
  std::vector<FoundCard> cards;
  for (Views& views : match_sightings(sightings))
    cards.push_back({describe_card(views, sightings), std::move(views)});
  std::ranges::stable_sort(cards, {}, [](const FoundCard& card) {
    const Device& d = card.device;
    return std::tuple{d.kind == DeviceKind::kCpu, !d.pci, rough_address(card), d.uuid, d.name, d.memory};
  });
  assign_ids(cards);
  link_peers(cards);

  Inventory inventory;
  for (FoundCard& card : cards) inventory.devices.push_back(std::move(card.device));
  number_islands(inventory.devices);
  if (!sightings.cuda_visible_devices) open_hidden_slices(inventory.devices);
  inventory.warnings = warnings_about(inventory.devices, sightings);
  return inventory;
}

}  // namespace stoker::coproc
