// All that a run does to the host: slots, processes and syncs. HostLauncher does it for real, and the tests'
// fake lets them choose the order in which things happen.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>

#include "client/runner/disk_use.h"
#include "client/runner/keeper_token.h"
#include "client/runner/launch.h"
#include "client/runner/task_process.h"

namespace stoker::client {

/// For which idle workers a start still waits. See idle_workers.h.
enum class WorkerWait {
  kComingOrLeaving,  ///< One that is about to be free for the task, and those that hold memory which it
                     ///< needs.
  kLeaving,
  kNone,
};

struct Adoption {
  std::unique_ptr<TaskProcess> process;
  std::optional<ProcessExit> exit;  ///< Set if it ended while there was no client.
};

class Launcher {
 public:
  using Done = std::function<void(Result<>)>;
  /// Stores the token under which a process is about to start.
  using StoreToken = std::function<Result<>(KeeperToken)>;

  virtual ~Launcher() = default;

  [[nodiscard]] virtual Path slot_path(int slot) const = 0;
  [[nodiscard]] virtual Result<int> take_slot(TaskId task) = 0;
  [[nodiscard]] virtual bool slot_belongs_to(int slot, TaskId task) const = 0;
  /// `leftover` names a process of an earlier client that may still run there. It is killed.
  virtual void free_slot(int slot, TaskId task, std::optional<KeeperToken> leftover) = 0;
  /// Removes the finish file of a run whose failure does not count. With `outputs_too`, also what it wrote
  /// outside its slot.
  virtual void drop_failure(const Launch& launch, bool outputs_too) = 0;

  // Each of these calls back once, at once or later.
  virtual void fill_slot(const Launch& launch, Done then) = 0;
  virtual void sync_outputs(const Launch& launch, Done then) = 0;
  virtual void measure_disk(const Launch& launch, std::function<void(DiskUse)> then) = 0;
  /// Removes what a task without a process has written, and those of these files that are its own.
  virtual void free_disk(const Launch& launch, std::vector<StrayFile> strays, Done then) = 0;
  /// The same for each task that is over its bound on a full disk, and in none of the `watched` slots.
  virtual void free_disk_of_runaways(const std::set<int>& watched,
                                     std::function<void(const std::string&)> tell_owner) = 0;
  [[nodiscard]] virtual Bytes disk_room() const = 0;

  /// Starts a process in the filled slot, or hands the task to an idle worker. Null if it has to `wait`,
  /// or its MPS server is not ready.
  [[nodiscard]] virtual Result<std::unique_ptr<TaskProcess>> start(const Launch& launch, WorkerWait wait,
                                                                   const StoreToken& store,
                                                                   ProcessNews news) = 0;
  /// Takes over from a client that died. At `clock_origin` the task's run time would have been zero.
  [[nodiscard]] virtual Result<Adoption> adopt(const Launch& launch, KeeperToken token, Instant clock_origin,
                                               ProcessNews news) = 0;
  /// Fails unless the host has `count` processes to spare.
  [[nodiscard]] virtual Result<> check_spare_processes(int count) = 0;

  /// Calls on_mps_obstacle for each card.
  virtual void set_devices(std::span<const coproc::Device> devices) = 0;
  /// As for Scheduler::set_mps_obstacle(). A start that waits for a server there is to be called off.
  std::function<void(coproc::DeviceId card, const std::string& obstacle)> on_mps_obstacle;
  /// The task's server has had a fatal fault, or has gone.
  std::function<void(TaskId task)> on_mps_lost;

  // An MPS server without clients counts as an idle worker here.
  /// For good: from now on, no process is kept for another task.
  virtual void dismiss_idle_workers() = 0;
  [[nodiscard]] virtual bool has_idle_workers() const = 0;
  [[nodiscard]] virtual bool is_idle_worker(int pid) const = 0;
  /// Called when one has come or gone, or a server has answered.
  std::function<void()> on_idle_workers_changed;

  /// How long an app goes on after the client has died, in case another comes to adopt it.
  Seconds patience{60};
};

}  // namespace stoker::client
