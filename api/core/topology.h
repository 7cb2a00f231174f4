// What lies near a card, from sysfs. Stoker's client says this itself; BOINC's does not.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/support/files.h"

namespace stoker::api {

struct Surroundings {
  int numa_node = -1;
  std::vector<int> cpus;
  std::string rdma_adapter;  ///< The one that shares the most PCI bridges with the card.
};

/// "0-3,8" as numbers.
[[nodiscard]] std::vector<int> parse_cpu_list(std::string_view text);

[[nodiscard]] Surroundings surroundings(const std::string& pci, const Path& sysfs = "/sys");

}  // namespace stoker::api
