// A real TaskProcess, from its start or adoption until it exits or rests.
#pragma once

#include <deque>

#include "client/loop/lifeline.h"
#include "client/runner/control_queue.h"
#include "client/runner/gate.h"
#include "client/runner/keeper_link.h"
#include "client/runner/launch.h"
#include "client/runner/memory_gauge.h"
#include "client/runner/parking_call.h"
#include "client/runner/progress_meter.h"
#include "client/runner/task_process.h"

namespace stoker::client {

class AppProcess : public TaskProcess {
 public:
  /// Gives the parking_load() of all processes.
  using ParkingLoads = std::function<std::vector<coproc::ParkingLoad>()>;

  AppProcess(Loop& loop, const RunnerSettings& settings, MemoryGauge& gauge, Launch launch, ProcessNews news,
             ParkingLoads loads);

  /// Blanks what the task's previous keeper recorded. Comes before the store hears of the new one.
  [[nodiscard]] Result<> clear_record();
  /// The slot has been filled. The task goes to the `resting` keeper's process, if there is one.
  [[nodiscard]] Result<> start(KeeperToken token, Seconds patience, std::optional<RestingKeeper> resting,
                               UniqueFd mps_lease);
  /// Takes over from a client that died. False if the process has ended; read_exit() then tells how.
  [[nodiscard]] Result<bool> adopt(KeeperToken token, Instant clock_origin);
  [[nodiscard]] ProcessExit read_exit();
  /// The same, for one that ended while there was no client.
  [[nodiscard]] ProcessExit read_unseen_exit();
  /// After `exited`: the keeper, if its app waits for another task.
  [[nodiscard]] std::optional<RestingKeeper> take_resting() { return keeper_.take_resting(); }
  /// Once it has ended: whether its keeper died before it had seen to all that the app started.
  [[nodiscard]] bool lost_keeper() const { return !read_keeper_record(record_); }
  /// One that the driver may have locked is as unfit for another task.
  [[nodiscard]] bool told_to_end() const { return told_to_end_ || parking_order_; }
  /// While a probe is parking it.
  [[nodiscard]] std::optional<coproc::ParkingLoad> parking_load() const;

  void open_gate() override;
  void set_suspended(SuspendMode mode) override;
  void move_video_memory(coproc::ParkingOrder::Verb verb, Bytes size) override;
  void ask_to_end(EndRequest request) override;
  void kill() override;
  void abandon() override;
  void set_excusable(bool excusable) override;
  void request_checkpoint() override;
  void notify(std::string message) override;
  [[nodiscard]] Result<> update_init_data(std::string elements) override;
  void poll() override;
  void measure() override;
  [[nodiscard]] ProcessStatus status() const override;

 private:
  [[nodiscard]] Path marker() const;
  [[nodiscard]] Result<KeeperSetup> keeper_setup() const;
  [[nodiscard]] Result<> write_init_data() const;
  [[nodiscard]] Result<> give_orders(Seconds patience, bool confined);
  void greeted(keeper::Hello hello, UniqueFd gate);
  void call_probe();
  void report_exit(ProcessExit exit);
  /// The end of what this process has added to `stderr.txt`.
  [[nodiscard]] std::string last_words(off_t limit) const;
  [[nodiscard]] std::optional<int> finish_line_of(int pid) const;
  /// Returns whether the line is there.
  bool look_for_finish_line();
  void look_for_finish_file();
  void take_status(std::string_view text);
  void take_messages();
  [[nodiscard]] bool listens() const {
    return launch_.job.boinc_app || meter_.app_reports() || gate_.in_use();
  }

  Loop& loop_;
  const RunnerSettings& settings_;
  MemoryGauge& gauge_;
  Launch launch_;
  ProcessNews news_;
  ParkingLoads parking_loads_;
  KeeperLink keeper_;
  UniqueFd record_;  ///< Kept open, since an app may delete all that is in its slot.
  keeper::Hello pids_;
  Gate gate_;
  Channels channels_;
  ControlQueue control_;
  std::deque<std::string> notes_;  ///< Waiting for channel 7.
  Watch stderr_watch_;
  ProgressMeter meter_;
  std::optional<Seconds> finish_file_at_;
  off_t old_stderr_bytes_ =
      0;  ///< Written by the task's earlier processes, one of which may have had this id.
  enum class Origin { kAdopted, kNewKeeper, kIdleWorker } origin_ = Origin::kAdopted;
  std::optional<coproc::ParkingOrder> parking_order_;  ///< Until it has been answered.
  std::optional<ParkingCall> parking_call_;
  bool clock_stopped_ = false;
  bool asked_to_suspend_ = false;
  bool stopped_by_signal_ = false;
  bool told_to_end_ = false;
  bool excusable_ = false;
  bool inherited_excuse_ = false;
  bool measuring_ = false;
  Lifeline lifeline_;
};

}  // namespace stoker::client
