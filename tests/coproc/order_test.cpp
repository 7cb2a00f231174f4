// The devices found must not depend on the order in which drivers list them.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "coproc/survey.h"

namespace stoker::coproc {
namespace {

/// How much a made-up driver tells of a card.
struct Habits {
  Source source;
  const char* name;
  Vendor vendor;
  bool uuid = false;
  bool address = false;
  bool domain = false;
};

/// Like models on crowded buses in two domains. Each card's number travels in a field that is never matched
/// on.
std::vector<Sighting> random_cards(std::mt19937& random) {
  std::vector<Sighting> cards;
  std::set<PciAddress> used;
  for (int n = 0, count = static_cast<int>(random() % 9); n < count; ++n) {
    const PciAddress address{static_cast<std::uint32_t>(random() % 2),
                             static_cast<std::uint8_t>(random() % 2 * 0xc0),
                             static_cast<std::uint8_t>(random() % 8), 0};
    const auto clash = [&](const PciAddress& other) {
      return other.bus == address.bus && other.device == address.device;
    };
    const bool nvidia = random() % 2 == 0;
    if (std::ranges::any_of(used, clash)) continue;
    used.insert(address);
    cards.push_back({.name = nvidia ? "GeForce" : fmt::format("Radeon {}", n),
                     .vendor = nvidia ? Vendor::kNvidia : Vendor::kAmd,
                     .uuid = fmt::format("uuid-{}", n),
                     .pci = address,
                     .memory = gib(8),
                     .compute_units = 10 + n,
                     .clock_mhz = 1000,
                     .extensions = std::to_string(n)});
  }
  return cards;
}

Sightings random_host(std::mt19937& random, std::size_t& cards_seen) {
  const bool modern = random() % 2 == 0;
  const std::vector<Habits> drivers{{Source::kCuda, "CUDA", Vendor::kNvidia, true, true, true},
                                    {Source::kNvml, "NVML", Vendor::kNvidia, true, true, true},
                                    {Source::kOpenCl, "NVIDIA CUDA", Vendor::kNvidia, modern, true, modern},
                                    {Source::kOpenCl, "AMD APP", Vendor::kAmd, false, true, false},
                                    {Source::kOpenCl, "rusticl", Vendor::kAmd, true, true, true},
                                    {Source::kOpenCl, "Clover", Vendor::kAmd}};
  const std::vector<Sighting> cards = random_cards(random);
  std::set<std::string> seen;
  Sightings host;
  for (const Habits& driver : drivers) {
    Listing listing{.file = driver.name, .name = driver.name};
    for (Sighting card : cards) {
      if (card.vendor != driver.vendor || random() % 4 == 0) continue;
      seen.insert(card.uuid);
      card.index = static_cast<int>(listing.devices.size());
      card.pci_domain_known = driver.domain;
      if (!driver.domain) card.pci->domain = 0;
      if (!driver.address) card.pci.reset();
      if (!driver.uuid) card.uuid.clear();
      listing.devices.push_back(card);
    }
    for (Sighting& card : listing.devices) {
      for (int other = 0; driver.source == Source::kCuda && other < std::ssize(listing.devices); ++other) {
        if (other != card.index && random() % 3 == 0) card.peers.push_back({.index = other});
      }
    }
    host.reports.push_back(
        {.source = driver.source, .library = driver.name, .icd_files = {"icd"}, .listings = {listing}});
  }
  cards_seen = seen.size();
  return host;
}

Sightings renumbered(Sightings host, std::mt19937& random) {
  std::ranges::shuffle(host.reports, random);
  for (Report& report : host.reports) {
    std::vector<Sighting>& devices = report.listings.front().devices;
    std::ranges::shuffle(devices, random);
    std::map<int, int> new_index;
    for (int i = 0; i < std::ssize(devices); ++i) new_index[std::exchange(devices[i].index, i)] = i;
    for (Sighting& device : devices) {
      for (PeerSighting& peer : device.peers) peer.index = new_index[peer.index];
    }
  }
  return host;
}

/// Checks that every number leads to the device's own card, then blanks the numbers.
std::vector<Device> checked_without_numbers(const Sightings& host) {
  std::vector<Device> devices = reconcile(host).devices;
  for (Device& device : devices) {
    const std::string card = std::to_string(device.compute_units - 10);
    if (device.cuda) {
      EXPECT_EQ(host.from(Source::kCuda).listings[0].devices.at(raw(device.cuda->ordinal)).extensions, card);
      device.cuda->ordinal = {};
    }
    for (OpenClRoute& route : device.opencl) {
      const Report& icd = *std::ranges::find(host.reports, route.icd_library, &Report::library);
      EXPECT_EQ(icd.listings[0].devices.at(raw(route.device_index)).extensions, card);
      route.platform_index = 0;
      route.device_num.reset();
      route.device_index = route.gpu_index = {};
    }
  }
  return devices;
}

TEST(Reconcile, FindsTheSameCardsInAnyOrder) {
  for (std::uint32_t seed = 1; seed <= 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message{} << "seed " << seed);
    std::mt19937 random{seed};
    std::size_t cards = 0;
    const Sightings host = random_host(random, cards);
    const std::vector<Device> found = checked_without_numbers(host);
    EXPECT_EQ(found.size(), cards);
    EXPECT_TRUE(found == checked_without_numbers(renumbered(host, random)));
  }
}

}  // namespace
}  // namespace stoker::coproc
