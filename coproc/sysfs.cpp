#include "coproc/sysfs.h"

#include <glob.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace stoker::coproc {
namespace {

/// From the first file that matches and holds a number.
std::optional<double> number_in(const Path& pattern, double scale = 1) {
  for (const Path& file : glob_paths(pattern.string())) {
    if (const auto value = parse_real(read_file(file).value_or(""))) return *value * scale;
  }
  return std::nullopt;
}

std::optional<Bytes> size_in_fdinfo(std::string_view info, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    const auto text = between(info, key, "\n");
    const auto count = text ? parse_real(split(*text, ' ').front()) : std::nullopt;
    if (count) return mib(*count / (text->ends_with("MiB") ? 1 : text->ends_with("KiB") ? 1 << 10 : 1 << 20));
  }
  return std::nullopt;
}

/// What one open DRM file holds of the card's own memory, under amdgpu's, xe's or i915's key.
std::optional<Bytes> memory_in_fdinfo(std::string_view info, bool with_pool) {
  const auto own = size_in_fdinfo(
      info, {"drm-memory-vram:", "drm-resident-vram:", "drm-resident-vram0:", "drm-resident-local0:"});
  const auto shared =
      with_pool ? size_in_fdinfo(info, {"drm-memory-gtt:", "drm-resident-gtt:"}) : std::nullopt;
  return shared ? std::optional{*shared + own.value_or(Bytes{})} : own;
}

struct AmdMemory {
  std::optional<Bytes> free;
  bool pooled = false;
};

/// An APU's "VRAM" is only a carve-out of main memory. Drivers put tasks in that, in the shared pool (GTT) or
/// in both, and the size that they tell shows which.
AmdMemory amd_memory(const Path& card, Bytes memory) {
  constexpr double kAboutEqual = 1.02;
  const auto own = number_in(card / "mem_info_vram_total");
  const auto own_used = number_in(card / "mem_info_vram_used");
  const auto size = [](double bytes) { return Bytes{static_cast<std::int64_t>(std::max(bytes, 0.0))}; };
  if (!own || !own_used) return {};
  const auto told = static_cast<double>(memory.count);
  if (told <= kAboutEqual * *own) return {size(*own - *own_used)};
  const auto pool = number_in(card / "mem_info_gtt_total");
  const auto pool_used = number_in(card / "mem_info_gtt_used");
  if (!pool || !pool_used) return {std::nullopt, true};
  return {size(told - *pool_used - (told > kAboutEqual * *pool ? *own_used : 0)), true};
}

}  // namespace

std::vector<Path> glob_paths(const std::string& pattern) {
  glob_t found{};
  std::vector<Path> paths;
  if (::glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  return paths;
}

Path sysfs_folder(const PciAddress& address, const Path& root) {
  return root / "sys/bus/pci/devices" / to_string(address);
}

bool has_lit_connector(const PciAddress& address, const Path& root) {
  const auto says = [](const Path& file, std::string_view word) {
    return trim(read_file(file).value_or("")) == word;
  };
  // A writeback connector draws into memory, whatever its status.
  return std::ranges::any_of(
      glob_paths(sysfs_folder(address, root) / "drm/card*/card*-*"), [&](const Path& connector) {
        return connector.filename().native().find("Writeback") == std::string::npos &&
               says(connector / "enabled", "enabled") && says(connector / "status", "connected");
      });
}

Reading SysfsSensors::read(const PciAddress& address, Seconds now, Bytes memory) {
  find_drm_files(now);
  const Path card = sysfs_folder(address, root_);
  const AmdMemory amd = amd_memory(card, memory);
  Reading reading{.temperature_celsius = number_in(card / "hwmon/hwmon*/temp[12]_input", 1e-3),
                  .power_watts = number_in(card / "hwmon/hwmon*/power1_{average,input}", 1e-6),
                  .utilisation = number_in(card / "gpu_busy_percent", 1e-2),
                  .free_memory = amd.free,
                  .users = users(address, amd.pooled),
                  .energy_joules = number_in(card / "hwmon/hwmon*/energy[12]_input", 1e-6)};

  const auto microwatts = rate(card / "hwmon/hwmon*/energy[12]_input", now);
  if (!reading.power_watts && microwatts) reading.power_watts = *microwatts * 1e-6;
  const auto idle_ms =
      rate(card / "{drm/card*/power/rc6_residency_ms,tile0/gt0/gtidle/idle_residency_ms}", now);
  if (!reading.utilisation && idle_ms) reading.utilisation = std::clamp(1 - *idle_ms / 1000, 0.0, 1.0);
  return reading;
}

std::optional<double> SysfsSensors::rate(const Path& pattern, Seconds now) {
  const auto value = number_in(pattern);
  if (!value) return std::nullopt;
  const Count last =
      std::exchange(counts_.try_emplace(pattern, Count{*value, now}).first->second, {*value, now});
  if (now <= last.at || *value < last.value) return std::nullopt;
  return (*value - last.value) / (now - last.at).count();
}

void SysfsSensors::find_drm_files(Seconds now) {
  if (std::exchange(drm_files_at_, now) == now) return;
  drm_files_ = glob_paths((root_ / "proc/[0-9]*/fd/*").string());
  std::erase_if(drm_files_, [](const Path& link) {
    std::error_code ignored;
    return !std::filesystem::read_symlink(link, ignored).native().starts_with("/dev/dri/");
  });
}

std::vector<CardUser> SysfsSensors::users(const PciAddress& address, bool with_pool) const {
  std::map<int, CardUser> by_pid;
  std::set<std::string> clients;  // A duplicated or inherited descriptor shows the same memory again.
  for (const Path& link : drm_files_) {
    const Path process = link.parent_path().parent_path();
    const std::string info = read_file(process / "fdinfo" / link.filename()).value_or("");
    if (parse_pci_address(between(info, "drm-pdev:", "\n").value_or("")) != address) continue;
    const auto pid = static_cast<int>(parse_integer(process.filename().string()).value_or(0));
    CardUser& user = by_pid.try_emplace(pid, CardUser{.pid = pid}).first->second;
    const auto memory = memory_in_fdinfo(info, with_pool);
    if (memory && clients.emplace(between(info, "drm-client-id:", "\n").value_or(link.native())).second) {
      user.memory = user.memory.value_or(Bytes{}) + *memory;
    }
  }
  std::vector<CardUser> found;
  found.reserve(by_pid.size());
  for (const auto& [pid, user] : by_pid) found.push_back(user);
  return found;
}

}  // namespace stoker::coproc
