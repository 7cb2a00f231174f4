#include "coproc/match.h"

#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "coproc/likeness.h"

namespace stoker::coproc {
namespace {

/// Lower is better: the maker's own driver, then Mesa's new one, then any other, then Mesa's retired one. On
/// a CPU, Mesa only imitates a card and Oclgrind is a debugger, so any other comes before them.
int platform_rank(const View& view) {
  const auto is = [&](std::string_view word) {
    return lower_case(view.listing->name).find(word) != std::string::npos;
  };
  if (is("nvidia") || is("amd") || is("intel")) return 0;
  if (is("rusticl")) return view.seen.kind == DeviceKind::kCpu ? 3 : 1;
  return is("clover") ? 4 : is("oclgrind") ? 5 : 2;
}

bool more_trusted(const View& a, const View& b) {
  const auto key = [](const View& view) {
    return std::tuple{view.source(), !view.seen.available, platform_rank(view),
                      std::string_view{view.listing->file}, view.listing->position};
  };
  return key(a) < key(b);
}

Views all_views(const Sightings& sightings) {
  Views views;
  std::set<std::tuple<Source, std::string, int>> taken;  // Two names may lead to one library.
  for (const Report& report : sightings.reports) {
    if (report.source == Source::kOpenCl && report.icd_files.empty()) continue;
    for (const Listing& listing : report.listings) {
      if (!taken.emplace(report.source, listing.file, listing.position).second) continue;
      for (const Sighting& seen : listing.devices) views.push_back({&report, &listing, seen});
    }
  }
  return views;
}

bool same_slot(const PciAddress& a, const PciAddress& b) {
  return a.bus == b.bus && a.device == b.device && a.function == b.function;
}

PciAddress with_slot(PciAddress address, int slot, bool packed) {
  address.device = (packed ? slot >> 3 : slot) & 0x1f;
  address.function = packed ? slot & 7 : 0;
  return address;
}

/// NVIDIA's slot query gives the plain device number, though much software expects device << 3 | function.
/// That reading is taken only where it fits the known addresses better.
void decode_nvidia_slots(Views& views, const Report& host) {
  std::vector<PciAddress> known;
  for (const BusDevice& device : host.bus) known.push_back(device.pci);
  for (const View& view : views) {
    if (view.seen.pci && !view.seen.nvidia_slot) known.push_back(*view.seen.pci);
  }
  const auto fits = [&](bool packed) {
    return std::ranges::count_if(views, [&](const View& view) {
      if (!view.seen.pci || !view.seen.nvidia_slot) return false;
      const PciAddress address = with_slot(*view.seen.pci, *view.seen.nvidia_slot, packed);
      return std::ranges::any_of(known, [&](const PciAddress& other) { return same_slot(address, other); });
    });
  };
  const bool packed = fits(true) > fits(false) || std::ranges::any_of(views, [](const View& view) {
                        return view.seen.nvidia_slot > 0x1f;
                      });
  for (View& view : views) {
    if (view.seen.pci && view.seen.nvidia_slot)
      view.seen.pci = with_slot(*view.seen.pci, *view.seen.nvidia_slot, packed);
  }
}

/// Older calls answer for a MIG slice with the whole card's UUID, which says nothing of the slice.
void drop_uuids_of_cut_cards(Views& views) {
  for (const View& card : views) {
    if (!card.seen.cut_into_slices) continue;
    for (View& view : views) {
      if (view.source() != Source::kNvml && view.seen.uuid == card.seen.uuid) view.seen.uuid.clear();
    }
  }
}

bool same_uuid(const View& a, const View& b) { return !a.seen.uuid.empty() && a.seen.uuid == b.seen.uuid; }

bool same_bus_slot(const View& a, const View& b) {
  return a.seen.pci && b.seen.pci && same_slot(*a.seen.pci, *b.seen.pci);
}

bool same_address(const View& a, const View& b) {
  return same_bus_slot(a, b) && a.seen.pci_domain_known && b.seen.pci_domain_known &&
         a.seen.pci->domain == b.seen.pci->domain;
}

/// MIG slices share an address, and NVIDIA's OpenCL shows the one that CUDA shows.
bool same_slot_as_cuda(const View& a, const View& b) {
  return same_bus_slot(a, b) && ((a.source() == Source::kCuda && b.source() == Source::kOpenCl) ||
                                 (b.source() == Source::kCuda && a.source() == Source::kOpenCl));
}

bool both_cpus(const View& a, const View& b) {
  return a.seen.kind == DeviceKind::kCpu && b.seen.kind == DeviceKind::kCpu;
}

/// One of likeness.h's tests, for views.
template <bool (*kAlike)(const Sighting&, const Sighting&)>
bool alike(const View& a, const View& b) {
  return kAlike(a.seen, b.seen);
}

bool contradict(const View& a, const View& b) {
  const Sighting& x = a.seen;
  const Sighting& y = b.seen;
  if (a.listing == b.listing || x.vendor != y.vendor || x.kind != y.kind) return true;
  if (x.cut_into_slices || y.cut_into_slices) return true;
  const bool comparable_uuids = a.from_nvidia() && b.from_nvidia() && !x.uuid.empty() && !y.uuid.empty();
  if (comparable_uuids) return x.uuid != y.uuid;
  if (!x.pci || !y.pci) return false;
  return !same_slot(*x.pci, *y.pci) ||
         (x.pci_domain_known && y.pci_domain_known && x.pci->domain != y.pci->domain);
}

using Test = bool (*)(const View&, const View&);

bool any_pair(const Views& a, const Views& b, Test test) {
  return std::ranges::any_of(
      a, [&](const View& x) { return std::ranges::any_of(b, [&](const View& y) { return test(x, y); }); });
}

struct Rule {
  Test test;
  Evidence evidence;
  bool takes_first = false;  ///< Rather than give up where several fit.
};

constexpr std::array kRules{
    Rule{same_uuid, Evidence::kUuid},
    Rule{same_address, Evidence::kAddress},
    Rule{same_bus_slot, Evidence::kAddressWithoutDomain},
    Rule{same_slot_as_cuda, Evidence::kAddress},
    Rule{both_cpus, Evidence::kHostCpu, true},
    Rule{alike<same_model_and_memory>, Evidence::kModelName},
    // Ahead of the bare name, since ROCm calls every card that it has no name for what Mesa calls an APU.
    Rule{alike<same_units_and_clock>, Evidence::kUnitsAndClock},
    Rule{alike<same_model>, Evidence::kModelName},
    Rule{alike<same_model_and_memory>, Evidence::kListOrder, true},
    Rule{same_bus_slot, Evidence::kListOrder, true},
    Rule{alike<same_model>, Evidence::kListOrder, true},
    Rule{alike<same_units_and_clock>, Evidence::kListOrder, true},
};

bool rule_links(const Rule& rule, const Views& a, const Views& b) {
  return any_pair(a, b, rule.test) && !any_pair(a, b, contradict);
}

/// Whether the rule also links `a` to something that cannot be `b`.
bool has_rival(const Rule& rule, const std::vector<Views>& cards, const Views& a, const Views& b) {
  return std::ranges::any_of(cards, [&](const Views& other) {
    return &other != &b && any_pair(other, b, contradict) && rule_links(rule, a, other);
  });
}

void absorb(Views& card, Views& other, Evidence evidence) {
  // The side with the less trusted lead is the one that was matched, and is only as sure as this link.
  if (more_trusted(other.front(), card.front())) std::swap(card, other);
  if (card.size() == 1) card.front().by = evidence;
  for (View& view : other) view.by = std::max(view.by, evidence);
  card.insert(card.end(), other.begin(), other.end());
  other.clear();
  std::ranges::sort(card, more_trusted);
}

void apply_rule(const Rule& rule, std::vector<Views>& cards) {
  for (bool joined = true; std::exchange(joined, false);) {
    for (auto a = cards.begin(); a != cards.end(); ++a) {
      for (auto b = a + 1; b != cards.end(); ++b) {
        if (!rule_links(rule, *a, *b)) continue;
        if (!rule.takes_first && (has_rival(rule, cards, *a, *b) || has_rival(rule, cards, *b, *a))) continue;
        absorb(*a, *b, rule.evidence);
        joined = true;
      }
    }
    std::erase_if(cards, [](const Views& card) { return card.empty(); });
  }
}

bool is_placed(const Views& card) {
  return std::ranges::any_of(card, [](const View& view) { return view.seen.pci.has_value(); });
}

/// A card that a virtual machine holds, or that has no kernel driver while its kin have, is in no list.
std::ptrdiff_t count_on_bus(const Report& host, Vendor vendor) {
  const auto driven = std::ranges::count_if(host.bus, [&](const BusDevice& card) {
    return card.vendor == vendor && !card.kernel_driver.empty() && card.kernel_driver != "vfio-pci";
  });
  return driven > 0 ? driven : std::ranges::count(host.bus, vendor, &BusDevice::vendor);
}

/// While a maker has more cards than the bus shows, one that tells no address is the one most like it.
void keep_to_bus(std::vector<Views>& cards, const Report& host, Vendor vendor) {
  const auto on_bus = count_on_bus(host, vendor);
  const auto counts = [&](const Views& card) { return card.front().seen.vendor == vendor; };
  while (on_bus > 0 && std::ranges::count_if(cards, counts) > on_bus) {
    std::pair<Views*, Views*> best{};
    double least = std::numeric_limits<double>::infinity();
    for (Views& unplaced : cards) {
      if (!counts(unplaced) || is_placed(unplaced)) continue;
      for (Views& other : cards) {
        const double apart = unlikeness(unplaced.front().seen, other.front().seen);
        if (apart >= least || any_pair(unplaced, other, contradict)) continue;
        least = apart;
        best = {&other, &unplaced};
      }
    }
    if (best.first == nullptr) return;
    absorb(*best.first, *best.second, Evidence::kBusCount);
    std::erase_if(cards, [](const Views& card) { return card.empty(); });
  }
}

/// AMD's query and NVIDIA's old one omit the domain. The bus may tell it; failing that it is 0, unless the
/// host has others.
void settle_domains(std::vector<Views>& cards, const Report& host) {
  const auto outside_domain_0 = [](const Views& card) {
    return full_address(card).value_or(PciAddress{}).domain != 0;
  };
  const bool several_domains = std::ranges::any_of(cards, outside_domain_0);
  for (Views& card : cards) {
    const auto placed =
        std::ranges::find_if(card, [](const View& view) { return view.seen.pci.has_value(); });
    if (placed == card.end() || full_address(card)) continue;
    Sighting& seen = placed->seen;
    std::vector<PciAddress> fitting;
    for (const BusDevice& device : host.bus) {
      if (device.vendor == seen.vendor && same_slot(device.pci, *seen.pci)) fitting.push_back(device.pci);
    }
    const auto sharers = std::ranges::count_if(
        cards, [&](const Views& other) { return any_pair(card, other, same_bus_slot); });
    if (fitting.size() == 1) seen.pci = fitting.front();
    seen.pci_domain_known = fitting.size() == 1 || (fitting.empty() && !several_domains && sharers == 1);
  }
}

}  // namespace

bool View::from_nvidia() const { return source() != Source::kOpenCl || listing->name.starts_with("NVIDIA"); }

const View* view_from(const Views& card, Source source) {
  const auto found = std::ranges::find(card, source, &View::source);
  return found == card.end() ? nullptr : &*found;
}

std::optional<PciAddress> full_address(const Views& card) {
  for (const View& view : card) {
    if (view.seen.pci && view.seen.pci_domain_known) return view.seen.pci;
  }
  return std::nullopt;
}

std::vector<Views> match_sightings(const Sightings& sightings) {
  Views views = all_views(sightings);
  decode_nvidia_slots(views, sightings.from(Source::kHost));
  drop_uuids_of_cut_cards(views);
  // Rules that take the first fit thereby pair the lists in their own orders.
  std::ranges::sort(views, {}, [](const View& view) { return view.seen.index; });
  std::ranges::stable_sort(views, more_trusted);

  std::vector<Views> cards;
  for (View& view : views) cards.push_back({std::move(view)});
  for (const Rule& rule : kRules) apply_rule(rule, cards);
  for (const Vendor vendor : {Vendor::kNvidia, Vendor::kAmd, Vendor::kIntel})
    keep_to_bus(cards, sightings.from(Source::kHost), vendor);
  settle_domains(cards, sightings.from(Source::kHost));
  return cards;
}

}  // namespace stoker::coproc
