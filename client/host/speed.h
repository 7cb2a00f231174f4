// Servers scale estimates, time limits and credit by one core's scalar speed. The core's vector peak would be
// thirty times what they expect, and would get tasks aborted for overrunning.
#pragma once

namespace stoker::client {

struct CpuSpeed {
  double flops = 1e9;
  double integer_ops = 1e9;
  double memory_bandwidth = 1e9;  ///< BOINC's client does not measure it either.
};

/// Takes a third of a second of one core, so it belongs on a worker. It counts the thread's own CPU time, and
/// so gives the same answer on a busy host.
[[nodiscard]] CpuSpeed measure_cpu_speed();

}  // namespace stoker::client
