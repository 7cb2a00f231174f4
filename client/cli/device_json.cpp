#include <array>
#include <nlohmann/json.hpp>

#include "client/cli/device_report.h"

namespace stoker::client {
namespace {

template <class T>
nlohmann::ordered_json told_or_null(const std::optional<T>& value) {
  return value ? nlohmann::ordered_json(*value) : nlohmann::ordered_json();
}

nlohmann::ordered_json text_if_told(const std::string& text) {
  return text.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(text);
}

void add_device_routes(nlohmann::ordered_json& out, const coproc::Device& device) {
  constexpr std::array kEvidence{"alone",     "uuid",       "pci_address",     "pci_address_without_domain",
                                 "host_cpu",  "model_name", "units_and_clock", "bus_count",
                                 "list_order"};
  out["needs_isolation"] = device.needs_isolation;
  out["cuda"] = nullptr;
  if (device.cuda && !device.needs_isolation)
    out["cuda"] = {{"ordinal", raw(device.cuda->ordinal)},
                   {"driver_cuda_version", device.cuda->driver_cuda_version}};
  out["opencl"] = nlohmann::ordered_json::array();
  for (const auto& route : device.opencl) {
    if (device.needs_isolation) break;
    out["opencl"].push_back({{"platform_index", route.platform_index},
                             {"device_index", raw(route.device_index)},
                             {"platform", route.platform_name},
                             {"icd_library", route.icd_library},
                             {"version", route.device_version},
                             {"driver_version", route.driver_version},
                             {"available", route.available}});
  }
  for (const auto& match : device.matches) {
    out["matches"].push_back(
        {{"driver", match.driver}, {"by", kEvidence.at(raw(match.by))}, {"guess", match.guess()}});
  }
}

void add_device_abilities(nlohmann::ordered_json& out, const coproc::Device& device) {
  const auto& capability = device.compute_capability;
  out["memory_bytes"] = device.memory.count;
  out["reserved_memory_bytes"] = device.reserved_memory.count;
  out["free_memory_bytes"] =
      device.free_memory ? nlohmann::ordered_json(device.free_memory->count) : nlohmann::ordered_json();
  out["compute_capability"] =
      text_if_told(capability ? fmt::format("{}.{}", capability->major, capability->minor) : "");
  out["compute_units"] = device.compute_units;
  out["clock_mhz"] = device.clock_mhz;
  out["peak_fp32_flops"] = device.peak_fp32_flops;
  out["fp32_to_fp64_ratio"] = told_or_null(device.fp32_to_fp64_ratio);
  out["integrated"] = device.integrated;
  out["copy_engines"] = told_or_null(device.copy_engines);
  out["kernel_timeout"] = told_or_null(device.kernel_timeout);
  out["drives_display"] = device.drives_display;
  out["compute_mode"] = std::array{"default", "exclusive_process", "prohibited"}.at(raw(device.compute_mode));
  out["maps_host_memory"] = told_or_null(device.maps_host_memory);
  out["pageable_memory_access"] = told_or_null(device.pageable_memory_access);
  out["gpudirect_rdma"] = device.gpudirect_rdma;
  out["dma_buf"] = device.dma_buf;
}

void add_device_topology(nlohmann::ordered_json& out, const coproc::Device& device) {
  const coproc::Locality& near = device.locality;
  out["peer_island"] = told_or_null(device.peer_island);
  out["peers"] = nlohmann::ordered_json::array();
  for (const auto& peer : device.peers) {
    out["peers"].push_back({{"id", to_string(peer.id)},
                            {"atomics", peer.atomics},
                            {"performance_rank", peer.performance_rank},
                            {"nvlinks", peer.nvlinks}});
  }
  out["numa_node"] = told_or_null(near.numa_node);
  out["cpus"] = near.cpus;
  out["rdma_adapter"] = text_if_told(near.rdma_adapter);
  const char* distance =
      std::array{"same_switch", "same_node", "other_node"}.at(raw(near.rdma_adapter_distance));
  out["rdma_adapter_distance"] = text_if_told(near.rdma_adapter.empty() ? "" : distance);
}

}  // namespace

std::string inventory_json(const coproc::Inventory& inventory) {
  auto devices = nlohmann::ordered_json::array();
  for (const auto& device : inventory.devices) {
    nlohmann::ordered_json out{{"id", to_string(device.id)},
                               {"pci", text_if_told(device.pci ? to_string(*device.pci) : "")},
                               {"uuid", text_if_told(device.uuid)},
                               {"slice_of", text_if_told(device.slice_of)},
                               {"vendor", to_string(device.vendor)},
                               {"kind", std::array{"gpu", "cpu", "accelerator"}.at(raw(device.kind))},
                               {"name", device.name},
                               {"driver_version", device.driver_version},
                               {"usable", device.usable()},
                               {"unusable_because", text_if_told(device.unusable_because)}};
    add_device_routes(out, device);
    add_device_abilities(out, device);
    add_device_topology(out, device);
    devices.push_back(std::move(out));
  }
  const nlohmann::ordered_json document{{"devices", devices}, {"warnings", inventory.warnings}};
  return document.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace stoker::client
