// What `stokerd` and `stoker run` both consist of, wired in one place: the engine, the governor that hands it
// the user's rules, the devices with their readings, and batches as a source of work.
//
// A daemon inside `stoker run` was turned down: a batch needs no sockets, projects or benchmark, and would
// wait for them.
#pragma once

#include "client/batch/project.h"
#include "client/daemon/core/card_faults.h"
#include "client/governor/governor.h"
#include "client/host/readings.h"
#include "client/host/watcher.h"

namespace stoker::client {

class Core {
 public:
  /// The store and the slots are in `data_dir`. Nothing starts before Governor::reload(), and before the
  /// engine knows the devices.
  Core(Loop& loop, Store& store, const Path& data_dir, const sched::Host& host, Governor::Loader load,
       Log log);

  [[nodiscard]] Engine& engine() { return engine_; }
  [[nodiscard]] Governor& governor() { return governor_; }
  [[nodiscard]] LocalProject& batches() { return batches_; }

  /// Keeps the engine's devices current, beginning with a survey of its own or with `first`.
  void watch_devices(const std::optional<Survey>& first = {});
  /// The cards are read while a report or the scheduler wants that.
  void set_report_wants_readings(bool wanted);

  /// As Engine::stop(). It also cuts short a survey, so that a hung driver holds up no exit.
  void stop(std::function<void()> stopped);

  /// Called once new settings, or a change in the devices, have been taken up.
  std::function<void()> on_settings = [] {};
  std::function<void()> on_devices = [] {};
  /// Gets each round of readings, and an empty one when they stop.
  LiveReadings::Callback on_readings = [](const std::vector<coproc::Reading>& /*readings*/) {};

 private:
  void take_inventory(const coproc::Inventory& inventory);
  void use_devices(const std::vector<coproc::Device>& devices);
  void switch_readings();

  Loop& loop_;
  Log log_;
  Engine engine_;
  Governor governor_;
  LiveReadings readings_;
  CardFaults faults_;
  std::optional<DeviceWatcher> watcher_;
  LocalProject batches_;
  bool scheduler_wants_readings_ = false;
  bool report_wants_readings_ = false;
};

}  // namespace stoker::client
