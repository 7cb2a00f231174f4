#include "client/daemon/daemon.h"

#include <csignal>

#include "client/local/submit_rpc.h"
#include "client/why/why_rpc.h"

namespace stoker::client {

Daemon::Daemon(Loop& loop, Store& store, Path data_dir, const DaemonFlags& flags)
    : loop_(loop),
      store_(store),
      data_dir_(std::move(data_dir)),
      flags_(flags),
      journal_(loop),
      log_(journal_.log()),
      host_(describe_host()),
      engine_(loop, store, data_dir_, to_sched_host(host_), log_),
      readings_(loop, [this](const auto& readings) { engine_.set_readings(readings); }),
      watcher_(loop, [this](const coproc::Inventory& found) { take_inventory(found); }),
      local_(loop, store, engine_, data_dir_, log_),
      rpc_(loop) {
  engine_.on_wants_readings = [this](bool wanted) { readings_.set_wanted(wanted); };
  engine_.on_failure_on_card = [this] { watcher_.refresh(); };
}

Result<> Daemon::start() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPWR}) {
    signals_.push_back(watch_signal(loop_, signal, [this] { quit(); }));
  }
  log_.info("Stoker " STOKER_VERSION " is working in {}", data_dir_.native());
  read_settings();
  STOKER_TRY(open_rpc());
  STOKER_TRY(local_.resume());
  return {};
}

Result<> Daemon::open_rpc() {
  STOKER_TRY(rpc_.open(data_dir_));
  add_submit_operation(rpc_, loop_, store_, engine_, local_);
  add_why_operation(rpc_, loop_, engine_.scheduler());
  for (const char* name : {"read_cc_config", "read_global_prefs_override"}) {
    rpc_.add(name, rpc::Access::kPassword, [this](const rpc::Request&) -> Result<std::string> {
      read_settings();
      return std::string{rpc::kSuccess};
    });
  }
  rpc_.add("quit", rpc::Access::kPassword, [this](const rpc::Request&) -> Result<std::string> {
    if (!quitting_) quit();
    return std::string{rpc::kSuccess};
  });
  if (flags_.no_gui_rpc || flags_.gui_rpc_unix_domain) return {};
  const Result<> listening = rpc_.listen_tcp(flags_.gui_rpc_port.value_or(rpc::kDefaultPort));
  if (listening || flags_.gui_rpc_port) return listening;
  log_.notice("{}; `stoker` works all the same, but BOINC's tools need a free --gui_rpc_port",
              listening.error().message);
  return {};
}

void Daemon::read_settings() {
  settings_ = load_settings(data_dir_, settings_);
  for (const Diagnostic& mistake : settings_.mistakes) log_.notice("{}", to_string(mistake));
  local_.checkpoint_period = Seconds{settings_.preferences.disk_interval};
  engine_.scheduler().set_rules(settings_.rules);
  engine_.set_host(settings_.usable_part(to_sched_host(host_)));
  engine_.reconsider();
}

void Daemon::take_inventory(const coproc::Inventory& inventory) {
  for (const std::string& warning : inventory.warnings) log_.notice("{}", warning);
  for (const coproc::Device& device : inventory.devices) {
    log_.info("Device {}: {}, {}{}", to_string(device.id), label(device), to_string(device.memory),
              device.usable() ? "" : "; not usable: " + device.unusable_because);
  }
  readings_.set_devices(inventory.devices);
  engine_.set_devices(inventory.devices);
}

void Daemon::quit() {
  if (std::exchange(quitting_, true)) return engine_.kill_apps();
  log_.info("Stopping");
  engine_.stop([this] { loop_.stop(); });
}

}  // namespace stoker::client
