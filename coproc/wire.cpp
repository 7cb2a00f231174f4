#include "coproc/wire.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace nlohmann {

template <class T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional{in.get<T>()};
  }
};

template <>
struct adl_serializer<stoker::Bytes> {
  static void to_json(json& out, stoker::Bytes size) { out = size.count; }
  static void from_json(const json& in, stoker::Bytes& size) { in.get_to(size.count); }
};

}  // namespace nlohmann

namespace stoker::coproc {
namespace {

constexpr int kDumpFormat = 1;

template <class Enum>
Enum enum_named(const nlohmann::json& in, std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find(names, in.get<std::string>());
  if (found == names.end()) throw std::invalid_argument{in.dump() + " is not a known value"};
  return static_cast<Enum>(found - names.begin());
}

std::string print_json(const nlohmann::json& value, int indent) {
  return value.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

template <class Read>
auto parse_json(std::string_view text, Read read) -> Result<decltype(read(nlohmann::json{}))> {
  try {
    return read(nlohmann::json::parse(text));
  } catch (const std::exception& error) {
    std::string_view words = error.what();
    if (words.starts_with("[json")) words.remove_prefix(words.find("] ") + 2);
    return fail("{}", words);
  }
}

}  // namespace

// The library's own macro for enums reads an unknown name as the first value.
#define STOKER_JSON_ENUM(Enum, ...)                                                               \
  void to_json(nlohmann::json& out, Enum value) { out = std::array{__VA_ARGS__}.at(raw(value)); } \
  void from_json(const nlohmann::json& in, std::type_identity_t<Enum>& value) {                   \
    value = enum_named<Enum>(in, {__VA_ARGS__});                                                  \
  }

STOKER_JSON_ENUM(Vendor, "nvidia", "amd", "intel", "other")
STOKER_JSON_ENUM(DeviceKind, "gpu", "cpu", "accelerator")
STOKER_JSON_ENUM(ComputeMode, "default", "exclusive_process", "prohibited")
STOKER_JSON_ENUM(Distance, "same_switch", "same_node", "other_node")
STOKER_JSON_ENUM(Source, "cuda", "nvml", "opencl", "loader", "host")
STOKER_JSON_ENUM(Outcome, "answered", "not_loadable", "error", "crash", "hang")
STOKER_JSON_ENUM(ParkingOrder::Verb, "park", "restore")
STOKER_JSON_ENUM(ParkingAnswer::Kind, "done", "no_room", "refused", "ruined")

void to_json(nlohmann::json& out, const PciAddress& address) { out = to_string(address); }
void from_json(const nlohmann::json& in, PciAddress& address) {
  const auto parsed = parse_pci_address(in.get<std::string>());
  if (!parsed) throw std::invalid_argument{in.dump() + " is not a PCI address"};
  address = *parsed;
}

// A missing key keeps its default. The library has a macro for that only from 3.11 on.
#define STOKER_JSON_WRITE(member) out[#member] = value.member;
#define STOKER_JSON_READ(member) value.member = in.value(#member, value.member);
#define STOKER_JSON_STRUCT(Struct, ...)                                           \
  void to_json(nlohmann::json& out, const Struct& value) {                        \
    NLOHMANN_JSON_PASTE(STOKER_JSON_WRITE, __VA_ARGS__)                           \
  }                                                                               \
  void from_json(const nlohmann::json& in, std::type_identity_t<Struct>& value) { \
    NLOHMANN_JSON_PASTE(STOKER_JSON_READ, __VA_ARGS__)                            \
  }

STOKER_JSON_STRUCT(Version, major, minor)
STOKER_JSON_STRUCT(Locality, numa_node, cpus, rdma_adapter, rdma_adapter_distance)
STOKER_JSON_STRUCT(OpenClDetails, vendor_id, half_fp_config, single_fp_config, execution_capabilities,
                   local_memory, compute_units, amd_simd_per_compute_unit, amd_simd_width,
                   amd_simd_instruction_width)
STOKER_JSON_STRUCT(PeerSighting, index, atomics, performance_rank)
STOKER_JSON_STRUCT(Sighting, index, name, board_name, vendor, kind, uuid, pci, pci_domain_known, nvidia_slot,
                   cut_into_slices, slice_of, memory, reserved_memory, free_memory, compute_capability,
                   compute_units, lanes_per_unit, cores, clock_mhz, fp32_to_fp64_ratio, integrated,
                   copy_engines, kernel_timeout, display_active, maps_host_memory, pageable_memory_access,
                   compute_mode, gpudirect_rdma, dma_buf, peers, nvlinks, available, device_vendor,
                   device_version, driver_version, extensions, double_fp_config, details, affinity_mask,
                   masked_index)
STOKER_JSON_STRUCT(Listing, file, position, name, version, devices)
STOKER_JSON_STRUCT(BusDevice, pci, vendor, kernel_driver, locality, display_connected)
STOKER_JSON_STRUCT(ClosedNode, path, group)
STOKER_JSON_STRUCT(Report, source, library, icd_files, outcome, detail, code, cuda_version, listings,
                   wrong_words, bus, closed_nodes, nvidia_module_version)
STOKER_JSON_STRUCT(Sightings, reports, cuda_visible_devices)
STOKER_JSON_STRUCT(CardUser, pid, memory)
STOKER_JSON_STRUCT(Reading, device, temperature_celsius, power_watts, utilisation, free_memory, users,
                   energy_joules)
STOKER_JSON_STRUCT(CardEvent, uuid, type, xid, status)
STOKER_JSON_STRUCT(EventNews, events, answered, registered)
STOKER_JSON_STRUCT(ParkingLoad, most, cards, pids)
STOKER_JSON_STRUCT(ParkingOrder, verb, size, cards, pids, ahead)
STOKER_JSON_STRUCT(ParkingAnswer, kind, size, why, lasting)

std::string encode(const Report& report) { return print_json(report, -1); }

Result<Report> decode_report(std::string_view line) {
  return parse_json(line, [](const nlohmann::json& in) { return in.get<Report>(); });
}

std::string encode(const std::vector<Reading>& readings) { return print_json(readings, -1); }

Result<std::vector<Reading>> decode_readings(std::string_view line) {
  return parse_json(line, [](const nlohmann::json& in) { return in.get<std::vector<Reading>>(); });
}

std::string encode(const EventNews& news) { return print_json(news, -1); }

Result<EventNews> decode_event_news(std::string_view line) {
  return parse_json(line, [](const nlohmann::json& in) { return in.get<EventNews>(); });
}

std::string encode(const ParkingOrder& order) { return print_json(order, -1); }

Result<ParkingOrder> decode_parking_order(std::string_view line) {
  return parse_json(line, [](const nlohmann::json& in) { return in.get<ParkingOrder>(); });
}

std::string encode(const ParkingAnswer& answer) { return print_json(answer, -1); }

Result<ParkingAnswer> decode_parking_answer(std::string_view line) {
  return parse_json(line, [](const nlohmann::json& in) { return in.get<ParkingAnswer>(); });
}

std::string write_dump(const Sightings& sightings) {
  nlohmann::json out = sightings;
  out["stoker_sightings"] = kDumpFormat;
  return print_json(out, 1);
}

Result<Sightings> read_dump(std::string_view text) {
  return parse_json(text, [](const nlohmann::json& in) {
    if (!in.contains("stoker_sightings")) throw std::invalid_argument{"it has no \"stoker_sightings\" key"};
    if (in["stoker_sightings"].get<int>() != kDumpFormat)
      throw std::invalid_argument{"its format needs a newer Stoker"};
    return in.get<Sightings>();
  });
}

}  // namespace stoker::coproc
