// Adds projects, GUI RPC, metrics and a log to the Core. It holds no logic of its own.
#pragma once

#include "client/batch/submitter.h"
#include "client/claims/lender.h"
#include "client/daemon/core/core.h"
#include "client/daemon/flags.h"
#include "client/daemon/journal.h"
#include "client/daemon/log_file.h"
#include "client/daemon/metrics/exporter.h"
#include "client/history/recorder.h"
#include "client/hooks/alarms.h"
#include "client/host/host.h"
#include "client/manager/manager.h"
#include "client/project/projects.h"
#include "client/rpc/allow_list.h"
#include "client/rpc/operations/operations.h"
#include "client/rpc/operations/stock.h"
#include "client/rpc/server.h"
#include "client/tuning/daemon_memory.h"

namespace stoker::client {

class Daemon {
 public:
  Daemon(Loop& loop, Store& store, Path data_dir, const DaemonFlags& flags);

  [[nodiscard]] Result<> start();
  /// Until a signal or a `quit` has stopped every app.
  void run();

 private:
  [[nodiscard]] Result<> open_rpc();
  void add_own_operations();
  [[nodiscard]] manager::DaemonFacts facts_for_manager();
  [[nodiscard]] Result<> open_port();
  void open_metrics();
  [[nodiscard]] Result<> open_projects();
  [[nodiscard]] Result<> obey_project_flags();
  [[nodiscard]] Settings load(const Settings& before) const;
  [[nodiscard]] remote::RemoteSettings settings_for_projects() const;
  void pass_on_settings();
  void take_host(HostFacts host);
  void note_unmatched_rules();
  void quit();

  Loop& loop_;
  Store& store_;
  Path data_dir_;
  const DaemonFlags& flags_;
  Journal journal_;
  Log log_;
  HostFacts host_;
  Time cpu_measured_;
  Core core_;
  Engine& engine_ = core_.engine();
  Governor& governor_ = core_.governor();
  claims::Lender lender_{loop_, engine_, log_};
  Submitter submitter_{loop_, store_, engine_, core_.batches(), data_dir_};
  tuning::DaemonMemory tuning_{loop_, store_, engine_};
  history::Archive archive_{loop_, data_dir_, log_};
  history::Recorder recorder_{loop_, engine_, archive_};
  operations::Stock stock_{loop_, store_, governor_};
  LogFiles log_files_;
  std::vector<Diagnostic> unmatched_;
  operations::Gauges gauges_;
  operations::Traffic traffic_;
  std::unique_ptr<remote::Projects> projects_;
  std::optional<manager::Manager> manager_;
  std::optional<operations::Parts> gui_;
  rpc::AllowList allow_list_;
  rpc::Server rpc_;
  metrics::Exporter metrics_;
  hooks::Alarms alarms_{loop_, store_, engine_, governor_, data_dir_, log_};
  std::vector<Watch> signals_;
  bool measuring_ = false;
  bool quitting_ = false;
  bool stopped_ = false;
};

}  // namespace stoker::client
