#include "client/host/host.h"

#include <arpa/inet.h>
#include <gnu/libc-version.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sched.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "base/files.h"
#include "base/text.h"
#include "client/host/cgroup.h"

namespace stoker::client {
namespace {

/// The value on the first line that reads `key`, `separator`, value; without quotes.
std::string value_for(std::string_view text, std::string_view key, char separator) {
  for (const std::string_view line : split(text, '\n')) {
    const auto at = line.find(separator);
    if (at != std::string_view::npos && trim(line.substr(0, at)) == key)
      return replace_all(trim(line.substr(at + 1)), "\"", "");
  }
  return "";
}

void describe_cpu(HostFacts& facts) {
  const std::string info = read_file("/proc/cpuinfo").value_or("");
  const std::string_view first = std::string_view{info}.substr(0, info.find("\n\n"));
  const auto field = [&](std::string_view key) { return value_for(first, key, ':'); };
  if (field("vendor_id").empty()) {
    facts.cpu_vendor = "ARM";
    facts.cpu_model = fmt::format("[Impl {} Arch {} Variant {} Part {} Rev {}]", field("CPU implementer"),
                                  field("CPU architecture"), field("CPU variant"), field("CPU part"),
                                  field("CPU revision"));
    facts.cpu_features = field("Features");
  } else {
    facts.cpu_vendor = field("vendor_id");
    facts.cpu_model = fmt::format("{} [Family {} Model {} Stepping {}]", field("model name"),
                                  field("cpu family"), field("model"), field("stepping"));
    facts.cpu_features = field("flags");
  }
  facts.cache = {parse_integer(split(field("cache size"), ' ').front()).value_or(0) * 1024};
  cpu_set_t allowed;
  facts.cpus = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : ::get_nprocs();
}

void describe_system(HostFacts& facts) {
  utsname kernel{};
  ::uname(&kernel);
  const std::string release = read_file("/etc/os-release").value_or("");
  facts.hostname = kernel.nodename;
  facts.os_name = trim(fmt::format("Linux {}", split(value_for(release, "NAME", '='), ' ').front()));
  facts.os_version = fmt::format("{} [{}|libc {}]", value_for(release, "PRETTY_NAME", '='), kernel.release,
                                 ::gnu_get_libc_version());
  struct sysinfo sizes {};
  ::sysinfo(&sizes);
  facts.memory = {static_cast<std::int64_t>(sizes.totalram * sizes.mem_unit)};
  facts.swap = {static_cast<std::int64_t>(sizes.totalswap * sizes.mem_unit)};
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  facts.timezone = static_cast<int>(::localtime_r(&now, &local)->tm_gmtoff);
}

std::string first_address() {
  std::string address = "127.0.0.1";
  ifaddrs* interfaces = nullptr;
  if (::getifaddrs(&interfaces) != 0) return address;
  for (const ifaddrs* own = interfaces; own != nullptr; own = own->ifa_next) {
    if (own->ifa_addr == nullptr || own->ifa_addr->sa_family != AF_INET ||
        (own->ifa_flags & IFF_LOOPBACK) != 0)
      continue;
    address = ::inet_ntoa(reinterpret_cast<const sockaddr_in*>(own->ifa_addr)->sin_addr);
    break;
  }
  ::freeifaddrs(interfaces);
  return address;
}

}  // namespace

HostFacts describe_host() {
  HostFacts facts{.ip_address = first_address()};
  describe_cpu(facts);
  describe_system(facts);
  const CgroupLimits limits = read_cgroup_limits();
  if (limits.cpus && *limits.cpus < facts.cpus) facts.cpus = static_cast<int>(std::ceil(*limits.cpus));
  facts.memory = std::min(facts.memory, limits.memory.value_or(facts.memory));
  return facts;
}

sched::Host to_sched_host(const HostFacts& facts) {
  return {.cpus = facts.cpus,
          .memory = facts.memory,
          .flops_per_cpu = facts.speed.flops,
          .cpu_vendor = facts.cpu_vendor,
          .cpu_model = facts.cpu_model,
          .cpu_features = facts.cpu_features,
          .os_version = facts.os_version};
}

}  // namespace stoker::client
