// The Launcher that uses real folders and processes.
#pragma once

#include <map>
#include <set>

#include "client/runner/idle_workers.h"
#include "client/runner/launcher.h"
#include "client/runner/memory_gauge.h"
#include "client/runner/mps_servers.h"
#include "client/runner/slot_pool.h"

namespace stoker::client {

class AppProcess;

class HostLauncher : public Launcher {
 public:
  /// `slots_in_use` is as for SlotPool.
  HostLauncher(Loop& loop, const Path& data_dir, const Result<std::set<int>>& slots_in_use,
               MpsHost mps_host = {});

  [[nodiscard]] Path slot_path(int slot) const override { return slots_.path(slot); }
  [[nodiscard]] Result<int> take_slot(TaskId task) override { return slots_.take(task); }
  [[nodiscard]] bool slot_belongs_to(int slot, TaskId task) const override {
    return slots_.belongs_to(slot, task);
  }
  void free_slot(int slot, TaskId task, std::optional<KeeperToken> leftover) override;
  void drop_failure(const Launch& launch, bool outputs_too) override;

  void fill_slot(const Launch& launch, Done then) override;
  void sync_outputs(const Launch& launch, Done then) override;
  void measure_disk(const Launch& launch, std::function<void(DiskUse)> then) override;
  void free_disk(const Launch& launch, std::vector<StrayFile> strays, Done then) override;
  void free_disk_of_runaways(const std::set<int>& watched,
                             std::function<void(const std::string&)> tell_owner) override;
  [[nodiscard]] Bytes disk_room() const override;

  [[nodiscard]] Result<std::unique_ptr<TaskProcess>> start(const Launch& described, WorkerWait wait,
                                                           const StoreToken& store,
                                                           ProcessNews news) override;
  [[nodiscard]] Result<Adoption> adopt(const Launch& launch, KeeperToken token, Instant clock_origin,
                                       ProcessNews news) override;
  [[nodiscard]] Result<> check_spare_processes(int count) override;

  void set_devices(std::span<const coproc::Device> devices) override { mps_.set_devices(devices); }

  void dismiss_idle_workers() override;
  [[nodiscard]] bool has_idle_workers() const override {
    return !idle_workers_.empty() || mps_.any_leaving();
  }
  [[nodiscard]] bool is_idle_worker(int pid) const override { return idle_workers_.has_pid(pid); }

 private:
  struct Running {
    AppProcess* process = nullptr;
    int slot = 0;
    KeeperToken keeper{};
    std::string kind;  ///< Empty if it was adopted.
    bool done_with_cards = false;
    bool lost_server = false;
  };

  /// Nothing more is done in the slot until they are gone.
  void end_remains(int slot, KeeperToken keeper);
  [[nodiscard]] Result<> check_room() const;
  [[nodiscard]] bool worker_is_coming(const Launch& launch, const std::string& kind) const;
  [[nodiscard]] std::unique_ptr<AppProcess> make_process(const Launch& launch, ProcessNews news);
  [[nodiscard]] ProcessNews tracking(const sched::Start& start, ProcessNews news);

  Loop& loop_;
  RunnerSettings settings_;
  MemoryGauge gauge_;
  SlotPool slots_;
  IdleWorkers idle_workers_;
  MpsServers mps_;
  std::map<TaskId, Running> running_;
  Lifeline lifeline_;
};

}  // namespace stoker::client
