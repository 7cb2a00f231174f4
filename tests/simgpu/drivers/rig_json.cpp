// Parses rig.json. The installer has validated it and filled in every default.
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "rig.h"

namespace simgpu {

using nlohmann::json;

NLOHMANN_JSON_SERIALIZE_ENUM(ComputeMode, {{ComputeMode::normal, "default"},
                                           {ComputeMode::prohibited, "prohibited"},
                                           {ComputeMode::exclusive_process, "exclusive_process"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Stage, {{Stage::init, "init"},
                                     {Stage::enumerate, "enumerate"},
                                     {Stage::query, "query"},
                                     {Stage::launch, "launch"},
                                     {Stage::lock, "lock"},
                                     {Stage::checkpoint, "checkpoint"},
                                     {Stage::restore, "restore"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Fault::Kind, {{Fault::Kind::crash, "crash"},
                                           {Fault::Kind::hang, "hang"},
                                           {Fault::Kind::error, "error"}})

namespace {

// A null leaves the member at its default.
template <class T>
void read(const json& object, const char* key, T& member) {
  if (const json& value = object.at(key); !value.is_null()) value.get_to(member);
}

Uuid read_uuid(const json& object) {
  std::string digits = object.at("uuid");
  std::erase(digits, '-');
  Uuid uuid{};
  for (std::size_t i = 0; i < uuid.size(); ++i)
    uuid[i] = static_cast<unsigned char>(std::stoul(digits.substr(2 * i, 2), nullptr, 16));
  return uuid;
}

}  // namespace

#define READ(member) read(in, #member, out.member);
#define READ_ALL(...) NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(READ, __VA_ARGS__))

void from_json(const json& in, Process& out) { READ_ALL(pid, memory_bytes) }

void from_json(const json& in, Fault& out) { READ_ALL(kind, at, code) }

void from_json(const json& in, Card& out) {
  READ_ALL(id, vendor, kind, name, mig_parent, memory_bytes, reserved_bytes, vendor_id, pci_device_id,
           compute_units, lanes_per_unit, clock_mhz, peer_island, cuda, nvml, integrated, gpudirect_rdma, ecc,
           compute_mode, minor_number, temperature_c, power_watts, power_limit_watts, utilization_percent,
           processes, display_active, kernel_timeout, energy_counter, miscomputes)
  out.uuid = read_uuid(in);
  std::string pci, capability;
  read(in, "pci", pci);
  read(in, "compute_capability", capability);
  out.pci = parse_pci(pci.c_str()).value_or(PciAddress{});
  std::sscanf(capability.c_str(), "%d.%d", &out.cc_major, &out.cc_minor);
}

void from_json(const json& in, ClDevice& out) {
  READ_ALL(card, name, board_name, vendor, memory_bytes, compute_units, clock_mhz, simd_per_unit, simd_width,
           available)
  out.uuid = read_uuid(in);
}

void from_json(const json& in, Platform& out) {
  READ_ALL(driver, name, vendor, version, icd_suffix, device_version, driver_version, pci_bus_info,
           device_uuid, amd_attributes, nv_attributes, nv_domain, nv_slot_is_devfn, shares_icd, fault,
           devices)
}

void from_json(const json& whole, Rig& out) {
  read(whole, "cards", out.cards);
  read(whole, "platforms", out.platforms);
  const json& in = whole.at("nvidia");
  READ_ALL(driver_version, cuda_version, cuda_order, context_bytes, cuda_fault, nvml_fault, checkpoint_fault)
}

Rig read_rig() {
  const std::string path = library_directory() + "/rig.json";
  try {
    return json::parse(std::ifstream(path)).get<Rig>();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "simgpu: cannot read %s: %s\n", path.c_str(), error.what());
    std::abort();
  }
}

}  // namespace simgpu
