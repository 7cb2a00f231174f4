// Facts about the machine apart from its cards, in the forms that BOINC's servers match against.
#pragma once

#include <string>

#include "base/units.h"
#include "client/host/speed.h"
#include "sched/plan_class.h"

namespace stoker::client {

struct HostFacts {
  std::string hostname;
  std::string ip_address;  ///< Of the first interface that is not loopback.
  int timezone = 0;        ///< Seconds east of UTC.
  int cpus = 1;            ///< Those that this process may run on, up to its container's quota.
  std::string cpu_vendor;
  std::string cpu_model;  ///< "AMD EPYC [Family 25 Model 1 Stepping 1]"
  std::string cpu_features;
  CpuSpeed speed;  ///< BOINC's defaults, until measure_cpu_speed() has run.
  Bytes memory;    ///< Up to its container's limit.
  Bytes cache;
  Bytes swap;
  std::string os_name;     ///< "Linux Debian"
  std::string os_version;  ///< "Debian GNU/Linux 12 (bookworm) [6.1.0-9-amd64|libc 2.36]"
};

[[nodiscard]] HostFacts describe_host();

/// The whole machine, as the scheduler needs it.
[[nodiscard]] sched::Host to_sched_host(const HostFacts& facts);

}  // namespace stoker::client
