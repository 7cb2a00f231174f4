// clGetDeviceInfo: the extensions that say where a card sits and what it is made of.
#include "cl_objects.h"

namespace simgpu::cl {
namespace {

enum NvQuery : cl_device_info {
  nv_capability_major = 0x4000,
  nv_capability_minor,
  nv_registers_per_block,
  nv_warp_size,
  nv_gpu_overlap,
  nv_kernel_timeout,
  nv_integrated_memory,
  nv_async_engines,
  nv_pci_bus,
  nv_pci_slot,
  nv_pci_domain,
};

enum AmdQuery : cl_device_info {
  amd_pcie_id = 0x4034,
  amd_topology = 0x4037,
  amd_board_name,
  amd_free_memory_kib,
  amd_simd_per_unit = 0x4040,
  amd_simd_width,
  amd_simd_instruction_width,
  amd_wavefront_width,
  amd_gfxip_major = 0x404A,
  amd_gfxip_minor,
};

// The bytes are signed, as in AMD's header, and there is no room for a domain.
struct AmdTopology {
  cl_uint type;  // 1: PCIe
  cl_char unused[17];
  cl_char bus, device, function;
};
static_assert(sizeof(AmdTopology) == 24);

cl_int nv_info(const Platform& spec, const Card& card, cl_device_info name, const Reply& reply) {
  const PciAddress& pci = card.pci;
  switch (name) {
    case nv_capability_major: return reply.value<cl_uint>(card.cc_major);
    case nv_capability_minor: return reply.value<cl_uint>(card.cc_minor);
    case nv_registers_per_block: return reply.value<cl_uint>(65536);
    case nv_warp_size: return reply.value<cl_uint>(32);
    case nv_gpu_overlap: return reply.value<cl_bool>(CL_TRUE);
    case nv_kernel_timeout: return reply.value<cl_bool>(card.kernel_timeout);
    case nv_integrated_memory: return reply.value<cl_bool>(card.integrated);
    case nv_async_engines: return reply.value<cl_uint>(3);
    case nv_pci_bus: return reply.value<cl_uint>(pci.bus);
    case nv_pci_slot:  // real drivers give the plain device number: see README.md
      return reply.value<cl_uint>(spec.nv_slot_is_devfn ? pci.device << 3 | pci.function : pci.device);
    case nv_pci_domain: return spec.nv_domain ? reply.value<cl_uint>(pci.domain) : CL_INVALID_VALUE;
    default: return CL_INVALID_VALUE;
  }
}

// ROCm names a device "gfx" + major + minor + stepping, the last two being one hex digit each.
std::pair<cl_uint, cl_uint> gfxip(const std::string& name) {
  const std::string target = name.substr(0, name.find(':'));
  if (!target.starts_with("gfx") || target.size() < 6) return {0, 0};
  return {std::stoul(target.substr(3, target.size() - 5)),
          std::stoul(target.substr(target.size() - 2, 1), nullptr, 16)};
}

cl_int amd_info(const ClDevice& view, const Card& card, cl_device_info name, const Reply& reply) {
  const auto narrow = [](unsigned part) { return static_cast<cl_char>(part); };
  const std::size_t free_kib = (card.memory_bytes - card.used_bytes()) / 1024;
  switch (name) {
    case amd_pcie_id: return reply.value<cl_uint>(card.pci_device_id);
    case amd_topology:
      return reply.value<AmdTopology>(
          {1, {}, narrow(card.pci.bus), narrow(card.pci.device), narrow(card.pci.function)});
    case amd_board_name: return reply.text(view.board_name);
    case amd_free_memory_kib: return reply.list<std::size_t>({free_kib, free_kib});
    case amd_simd_per_unit: return reply.value<cl_uint>(view.simd_per_unit);
    case amd_simd_width: return reply.value<cl_uint>(view.simd_width);
    case amd_simd_instruction_width: return reply.value<cl_uint>(1);
    case amd_wavefront_width: return reply.value<cl_uint>(view.simd_width == 32 ? 32 : 64);
    case amd_gfxip_major: return reply.value<cl_uint>(gfxip(view.name).first);
    case amd_gfxip_minor: return reply.value<cl_uint>(gfxip(view.name).second);
    default: return CL_INVALID_VALUE;
  }
}

cl_int uuid_info(const ClDevice& view, cl_device_info name, const Reply& reply) {
  switch (name) {
    case CL_DEVICE_UUID_KHR:
    case CL_DRIVER_UUID_KHR: return reply.value<Uuid>(view.uuid);
    case CL_DEVICE_LUID_VALID_KHR: return reply.value<cl_bool>(CL_FALSE);
    case CL_DEVICE_LUID_KHR: return reply.value<cl_ulong>(0);
    case CL_DEVICE_NODE_MASK_KHR: return reply.value<cl_uint>(0);
    default: return CL_INVALID_VALUE;
  }
}

std::vector<std::string> extension_names(const Platform& spec) {
  std::vector<std::string> names{"cl_khr_global_int32_base_atomics", "cl_khr_local_int32_base_atomics",
                                 "cl_khr_fp64", "cl_khr_byte_addressable_store", "cl_khr_icd"};
  if (spec.nv_attributes) names.push_back("cl_nv_device_attribute_query");
  if (spec.amd_attributes) names.push_back("cl_amd_device_attribute_query");
  if (spec.device_uuid) names.push_back("cl_khr_device_uuid");
  if (spec.pci_bus_info) names.push_back("cl_khr_pci_bus_info");
  if (spec.driver == "intel") names.push_back("cl_intel_required_subgroup_size");
  return names;
}

}  // namespace

cl_int reply_extensions(const Reply& reply, bool with_versions) {
  std::string joined;
  std::vector<cl_name_version> versioned;
  for (const std::string& name : extension_names(*platform()->spec)) {
    joined += (joined.empty() ? "" : " ") + name;
    versioned.push_back({CL_MAKE_VERSION(1, 0, 0), {}});
    name.copy(versioned.back().name, CL_NAME_VERSION_MAX_NAME_SIZE - 1);
  }
  return with_versions ? reply.list(versioned) : reply.text(joined);
}

cl_int extension_info(const _cl_device_id& device, cl_device_info name, const Reply& reply) {
  const Platform& spec = *platform()->spec;
  const Card& card = *device.card;
  if (spec.pci_bus_info && name == CL_DEVICE_PCI_BUS_INFO_KHR)
    return reply.value<cl_device_pci_bus_info_khr>(
        {card.pci.domain, card.pci.bus, card.pci.device, card.pci.function});
  if (spec.driver == "intel" && name == CL_DEVICE_SUB_GROUP_SIZES_INTEL)
    return card.lanes_per_unit == 16 ? reply.list<std::size_t>({16, 32})
                                     : reply.list<std::size_t>({8, 16, 32});
  if (spec.nv_attributes && name >= nv_capability_major && name <= nv_pci_domain)
    return nv_info(spec, card, name, reply);
  if (spec.amd_attributes && name >= amd_pcie_id && name <= amd_gfxip_minor)
    return amd_info(*device.view, card, name, reply);
  return spec.device_uuid ? uuid_info(*device.view, name, reply) : CL_INVALID_VALUE;
}

}  // namespace simgpu::cl
