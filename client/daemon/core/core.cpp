#include "client/daemon/core/core.h"

#include <algorithm>

namespace stoker::client {

Core::Core(Loop& loop, Store& store, const Path& data_dir, const sched::Host& host, Governor::Loader load,
           Log log)
    : loop_(loop),
      log_(std::move(log)),
      engine_(loop, store, data_dir, host, log_),
      governor_(loop, store, engine_, std::move(load), log_),
      readings_(loop, engine_.shortages(),
                [this](const auto& readings) {
                  engine_.set_readings(readings);
                  on_readings(readings);
                }),
      faults_(loop, engine_, log_, std::bind_front(&Core::use_devices, this)),
      batches_(loop, store, engine_, data_dir, log_) {
  engine_.on_wants_readings = [this](bool wanted) {
    scheduler_wants_readings_ = wanted;
    switch_readings();
  };
  engine_.on_wants_readings_soon = [this](bool soon) { readings_.set_hurried(soon); };
  engine_.on_failure_on_card = [this] {
    if (watcher_) watcher_->refresh();
  };
  governor_.on_settings = [this] {
    batches_.checkpoint_period = Seconds{governor_.settings().preferences.disk_interval};
    on_settings();
  };
}

void Core::watch_devices(const std::optional<Survey>& first) {
  watcher_.emplace(loop_, engine_.shortages(), std::bind_front(&Core::take_inventory, this));
  if (!first) return watcher_->refresh();
  watcher_->start_from(*first);
  faults_.set_devices(first->inventory.devices);
}

void Core::set_report_wants_readings(bool wanted) {
  report_wants_readings_ = wanted;
  switch_readings();
}

void Core::stop(std::function<void()> stopped) {
  watcher_.reset();
  engine_.stop(std::move(stopped));
}

void Core::take_inventory(const coproc::Inventory& inventory) {
  for (const std::string& warning : inventory.warnings) log_.notice("{}", warning);
  for (const coproc::Device& device : inventory.devices) {
    log_.info("Device {}: {}, {}{}", to_string(device.id), label(device), to_string(device.memory),
              device.usable() ? "" : "; not usable: " + device.unusable_because);
  }
  for (const coproc::Device& known : engine_.devices()) {
    if (std::ranges::count(inventory.devices, known.id, &coproc::Device::id) > 0) continue;
    log_.notice("{} has gone, and tasks that need it wait; `stoker doctor` may say why", label(known));
  }
  faults_.set_devices(inventory.devices);
}

void Core::use_devices(const std::vector<coproc::Device>& devices) {
  readings_.set_devices(devices);
  engine_.set_devices(devices);
  on_devices();
}

void Core::switch_readings() {
  const bool wanted = scheduler_wants_readings_ || report_wants_readings_;
  readings_.set_wanted(wanted);
  if (!wanted) on_readings({});
}

}  // namespace stoker::client
