#include "coproc/probe/cuda_abi.h"
#include "coproc/probe/probes.h"

namespace stoker::coproc {
namespace {

void read_cuda_attributes(const Driver& driver, int device, Sighting& seen) {
  // A driver rejects the attributes that are newer than itself.
  const auto number = [&](cuda::Attribute attribute) -> std::optional<int> {
    int value = 0;
    if (!STOKER_CALL(driver, cuda, cuDeviceGetAttribute, &value, attribute, device)) return std::nullopt;
    return value;
  };
  seen.compute_capability =
      Version{number(cuda::kCapabilityMajor).value_or(0), number(cuda::kCapabilityMinor).value_or(0)};
  seen.compute_units = number(cuda::kMultiprocessors).value_or(0);
  seen.clock_mhz = number(cuda::kClockKhz).value_or(0) / 1000;
  seen.fp32_to_fp64_ratio = number(cuda::kSingleToDoubleRatio);
  seen.integrated = number(cuda::kIntegrated) > 0;
  seen.copy_engines = number(cuda::kCopyEngines);
  seen.kernel_timeout = as_flag(number(cuda::kKernelTimeout));
  seen.maps_host_memory = as_flag(number(cuda::kCanMapHostMemory));
  seen.pageable_memory_access = as_flag(number(cuda::kPageableMemoryAccess));
  seen.compute_mode = nvidia_compute_mode(number(cuda::kComputeMode).value_or(0));
  seen.gpudirect_rdma = number(cuda::kRdma).value_or(number(cuda::kRdmaWithVmm).value_or(0)) > 0;
  seen.dma_buf = number(cuda::kDmaBuf) > 0;
}

std::vector<PeerSighting> read_cuda_peers(const Driver& driver, int device, int count) {
  std::vector<PeerSighting> peers;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int other = 0;
    int access = 0;
    if (!STOKER_CALL(driver, cuda, cuDeviceGet, &other, ordinal) || other == device) continue;
    if (!STOKER_CALL(driver, cuda, cuDeviceCanAccessPeer, &access, device, other) || access == 0) continue;
    int atomics = 0;
    int rank = 0;
    STOKER_CALL(driver, cuda, cuDeviceGetP2PAttribute, &atomics, cuda::kNativeAtomics, device, other);
    STOKER_CALL(driver, cuda, cuDeviceGetP2PAttribute, &rank, cuda::kPerformanceRank, device, other);
    peers.push_back({ordinal, atomics != 0, rank});
  }
  return peers;
}

std::optional<Sighting> sight_cuda_device(const Driver& driver, int ordinal, int count, Report& report) {
  int device = 0;
  std::array<char, 256> name{};
  std::size_t memory = 0;
  if (!require(STOKER_CALL(driver, cuda, cuDeviceGet, &device, ordinal), report) ||
      !require(STOKER_CALL(driver, cuda, cuDeviceGetName, name.data(), name.size() - 1, device), report) ||
      !require(STOKER_CALL(driver, cuda, cuDeviceTotalMem_v2, &memory, device), report)) {
    return std::nullopt;
  }
  cuda::Uuid uuid{};
  if (!STOKER_CALL(driver, cuda, cuDeviceGetUuid_v2, &uuid, device))
    STOKER_CALL(driver, cuda, cuDeviceGetUuid, &uuid, device);
  std::array<char, 32> address{};
  STOKER_CALL(driver, cuda, cuDeviceGetPCIBusId, address.data(), address.size() - 1, device);

  Sighting seen{.index = ordinal,
                .name = name.data(),
                .vendor = Vendor::kNvidia,
                .uuid = uuid_text(uuid),
                .pci = parse_pci_address(address.data()),
                .memory = {static_cast<std::int64_t>(memory)},
                .peers = read_cuda_peers(driver, device, count)};
  read_cuda_attributes(driver, device, seen);
  return seen;
}

}  // namespace

Report probe_cuda(const std::string& library) {
  Report report;
  const Driver driver{library, report};
  if (!driver) return report;
  Listing& listing = report.listings.emplace_back(Listing{.file = driver.file(), .name = "CUDA"});
  // CUDA has no call for the driver's version, but the file is called libcuda.so.580.178.04.
  const auto suffix = listing.file.rfind(".so.");
  if (suffix != std::string::npos && !listing.file.ends_with(".so.1"))
    listing.version = listing.file.substr(suffix + 4);
  STOKER_CALL(driver, cuda, cuDriverGetVersion, &report.cuda_version);

  int count = 0;
  if (!require(STOKER_CALL(driver, cuda, cuInit, 0U), report) ||
      !require(STOKER_CALL(driver, cuda, cuDeviceGetCount, &count), report)) {
    return report;
  }
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    if (auto seen = sight_cuda_device(driver, ordinal, count, report))
      listing.devices.push_back(std::move(*seen));
  }
  return report;
}

}  // namespace stoker::coproc
