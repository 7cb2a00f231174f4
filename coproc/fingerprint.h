// Tells, without waking a driver or a card, whether a new survey could find something else. udev's events
// and inotify were turned down: containers get none of the first, and sysfs and procfs give none of the
// second.
#pragma once

#include <string>

#include "coproc/probe_process.h"

namespace stoker::coproc {

/// Changes when a PCI device, a kernel driver, a device file, a library folder or an ICD does.
[[nodiscard]] std::string host_fingerprint(const Variables& environment, const Path& root = "/");

}  // namespace stoker::coproc
