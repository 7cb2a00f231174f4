#include "api/core/topology.h"

#include <sched.h>

#include <algorithm>
#include <set>

#include "api/core/init_data.h"

namespace stoker::api {
namespace {

std::string sysfs_value(const Path& path) { return std::string{trimmed(read_whole(path).value_or(""))}; }

int numa_node_of(const Path& device) {
  return to_number<int>(sysfs_value(device / "numa_node")).value_or(-1);
}

std::string nearest_adapter(const Path& card, const Path& sysfs) {
  std::error_code absent;
  std::set<Path> adapters;
  for (const auto& entry : std::filesystem::directory_iterator{sysfs / "class/infiniband", absent}) {
    adapters.insert(entry.path());
  }
  std::string nearest;
  std::pair<std::ptrdiff_t, bool> best{-1, false};
  for (const Path& adapter : adapters) {
    const Path device = std::filesystem::canonical(adapter / "device", absent);
    if (absent) continue;
    const auto fork = std::mismatch(card.begin(), card.end(), device.begin(), device.end()).first;
    const std::pair closeness{std::distance(card.begin(), fork), numa_node_of(device) == numa_node_of(card)};
    if (closeness > best) {
      best = closeness;
      nearest = adapter.filename();
    }
  }
  return nearest;
}

}  // namespace

std::vector<int> parse_cpu_list(std::string_view text) {
  std::vector<int> cpus;
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find(','));
    text.remove_prefix(std::min(text.size(), item.size() + 1));
    const auto first = to_number<int>(item.substr(0, item.find('-')));
    const auto last = to_number<int>(item.substr(item.find('-') + 1));  // The whole item if it has no dash.
    if (!first || !last) continue;
    for (int cpu = *first; cpu <= *last && cpu < CPU_SETSIZE; ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

Surroundings surroundings(const std::string& pci, const Path& sysfs) {
  std::error_code absent;
  const Path card = std::filesystem::canonical(sysfs / "bus/pci/devices" / pci, absent);
  if (absent || pci.empty()) return {};
  return {numa_node_of(card), parse_cpu_list(sysfs_value(card / "local_cpulist")),
          nearest_adapter(card, sysfs)};
}

}  // namespace stoker::api
