// libnvidia-ml: events. Each is a line that someone adds to the file events/ID: "TYPE XID", or "lost".
#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <sstream>
#include <utility>

#include "nvml_state.h"

using namespace simgpu;
using namespace simgpu::nvml;

namespace {

struct Registration {
  unsigned long long types = 0;
  std::size_t delivered = 0;
};
using EventSet = std::map<Device, Registration>;

struct EventData {
  Device device;
  unsigned long long type, data;
  unsigned gpu_instance, compute_instance;
};

struct FieldValue {
  unsigned field, scope;
  long long time, latency;
  int type, status;
  unsigned long long value;
};

std::string events_file(const Card& card) { return library_directory() + "/events/" + card.id; }

// A line that has no end yet is still being written.
std::vector<std::string> events_of(const Card& card) {
  std::ifstream file(events_file(card));
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line) && !file.eof();) lines.push_back(line);
  return lines;
}

// P-states, Xids and clocks; with ECC also its errors and all that follows from them.
unsigned long long supported_events(const Card& card) { return card.ecc ? 0xfe1f : 0x801c; }

// Ends early on a signal, as the driver's wait does, and when a file of events has changed.
void await_change(unsigned milliseconds) {
  static const int changes = [] {
    const int fd = ::inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    ::inotify_add_watch(fd, (library_directory() + "/events").c_str(), IN_MODIFY | IN_MOVED_TO);
    return fd;
  }();
  // The first call only sets up the watch, so that the files are read again behind it.
  if (static bool watching = false; !std::exchange(watching, true)) return;
  pollfd change{.fd = changes, .events = POLLIN, .revents = 0};
  ::poll(&change, 1, static_cast<int>(changes < 0 ? std::min(milliseconds, 100U) : milliseconds));
  for (std::array<char, 4096> ignored{}; ::read(changes, ignored.data(), ignored.size()) > 0;) {
  }
}

}  // namespace

bool nvml::is_lost(const Card& card) { return std::ranges::count(events_of(card), "lost") > 0; }

// Knows only the recovery action, which is the number of the last event of that type.
SIMGPU_EXPORT int nvmlDeviceGetFieldValues(Device device, int count, FieldValue* values) {
  return with_card(device, values, [&](const Card& card) {
    for (FieldValue* one = values; one < values + count; ++one) {
      one->type = 1;
      one->status = one->field == 230 ? success : not_supported;
      one->value = 0;
      for (const std::string& line : events_of(card)) {
        if (line.starts_with("32768 ")) one->value = std::stoull(line.substr(6));
      }
    }
    return success;
  });
}

SIMGPU_EXPORT int nvmlEventSetCreate(EventSet** set) {
  *set = new EventSet;
  return success;
}

SIMGPU_EXPORT int nvmlDeviceGetSupportedEventTypes(Device device, unsigned long long* types) {
  return report_whole(device, types, supported_events);
}

SIMGPU_EXPORT int nvmlDeviceRegisterEvents(Device device, unsigned long long types, EventSet* set) {
  return with_card(device, set, [&](const Card& card) {
    if ((types & ~supported_events(card)) != 0) return not_supported;
    (*set)[device] = {types, events_of(card).size()};
    const std::ofstream mark(events_file(card) + ".watched");
    return success;
  });
}

SIMGPU_EXPORT int nvmlEventSetWait_v2(EventSet* set, EventData* event, unsigned milliseconds) {
  for (bool waited = false;; waited = true) {
    for (auto& [device, registration] : *set) {
      const std::vector<std::string> lines = events_of(*device);
      while (registration.delivered < lines.size()) {
        *event = {device, 0, 0, ~0U, ~0U};
        std::istringstream{lines[registration.delivered++]} >> event->type >> event->data;
        if ((event->type & registration.types) != 0) return success;
      }
      if (is_lost(*device)) return gpu_is_lost;
    }
    if (waited || milliseconds == 0) return timeout;
    await_change(milliseconds);
  }
}
