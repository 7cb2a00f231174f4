// The daemon's sockets, and the few GUI RPC operations on the daemon itself.
#include "client/batch/named_rpc.h"
#include "client/batch/submit_rpc.h"
#include "client/daemon/daemon.h"
#include "client/daemon/log_rpc.h"
#include "client/daemon/remote_settings.h"
#include "client/history/operations.h"
#include "client/manager/manager_rpc.h"
#include "client/rpc/operations/records.h"
#include "client/rpc/operations/why_rpc.h"
#include "client/settings/check/listing.h"
#include "client/tuning/tuning_rpc.h"

namespace stoker::client {

Result<> Daemon::open_rpc() {
  gui_.emplace(operations::Parts{loop_, store_, engine_, governor_, gauges_, traffic_, *projects_,
                                 operations::Work{engine_, *projects_, core_.batches()}, data_dir_});
  operations::add_operations(rpc_, *gui_);
  operations::add_buffer_operations(rpc_, *gui_, stock_);
  alarms_.add_operation(rpc_);
  add_submit_operations(rpc_, store_, submitter_);
  add_batch_operations(rpc_, loop_, store_, engine_, core_.batches());
  add_why_operation(rpc_, loop_, engine_.scheduler());
  tuning::add_operations(rpc_, engine_, tuning_);
  history::add_operations(rpc_, loop_, recorder_, archive_);
  manager::add_operations(rpc_, *manager_, *projects_);
  add_log_operations(rpc_, journal_);
  add_own_operations();
  return open_port();
}

manager::DaemonFacts Daemon::facts_for_manager() {
  const Mode mode = governor_.mode(Activity::kTasks).lasting;
  return {.run_mode = mode == Mode::kAlways ? "always" : (mode == Mode::kAuto ? "auto" : "never"),
          .gui_rpc_port = flags_.gui_rpc_port.value_or(rpc::kDefaultPort),
          .write_results = [this](xml::Writer& out, remote::Project& project, bool active_only) {
            operations::write_results(out, *gui_, gui_->work.project_of(project), active_only);
          }};
}

Result<> Daemon::open_port() {
  if (flags_.no_gui_rpc || flags_.gui_rpc_unix_domain) return {};
  std::function<bool(const std::string&)> admits;
  if (allow_list_.configure(governor_.settings().options.allow_remote_gui_rpc, rpc_.has_password())) {
    admits = std::bind_front(&rpc::AllowList::admits, &allow_list_);
  }
  Result<> listening = rpc_.listen_tcp(flags_.gui_rpc_port.value_or(rpc::kDefaultPort), admits);
  if (listening || flags_.gui_rpc_port) return listening;
  log_.notice("{}; `stoker` works all the same, but BOINC's tools need a free --gui_rpc_port",
              listening.error().message);
  return {};
}

void Daemon::open_metrics() {
  const Result<> listening = metrics_.listen(governor_.settings().stoker.metrics_port);
  if (!listening)
    log_.notice("{}; there are no metrics until <metrics_port> in stoker.xml names a free one",
                listening.error().message);
}

void Daemon::add_own_operations() {
  rpc_.add("stoker_settings", rpc::Access::kPassword, [this](const rpc::Call&) -> Result<std::string> {
    return listing_xml(governor_.settings(), unmatched_);
  });
  operations::add_action(rpc_, "quit", [this](const xml::Element&) {
    if (!quitting_) quit();
    return Result<>{};
  });
  operations::add_action(rpc_, "reset_host_info", [this](const xml::Element&) {
    HostFacts fresh = describe_host();
    fresh.speed = host_.speed;
    take_host(std::move(fresh));
    return Result<>{};
  });
  operations::add_action(rpc_, "run_benchmarks", [this](const xml::Element&) {
    if (std::exchange(measuring_, true)) return Result<>{};
    loop_.in_background([] { return measure_cpu_speed(); },
                        [this](const CpuSpeed& speed) {
                          measuring_ = false;
                          host_.speed = speed;
                          cpu_measured_ = loop_.now();
                          keep_benchmark(store_, host_.cpu_model, {speed, cpu_measured_});
                          log_.info("One CPU does {:.1f} GFLOPS", speed.flops / 1e9);
                          take_host(host_);
                        });
    return Result<>{};
  });
}

}  // namespace stoker::client
