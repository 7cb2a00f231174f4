// All policy: which task runs where, and why the others do not. It does no I/O and reads no clock, so the
// daemon, the tests and the simulator drive the very same code.
#pragma once

#include <memory>
#include <span>

#include "sched/claims.h"
#include "sched/fetch.h"
#include "sched/pauses.h"
#include "sched/plan.h"
#include "sched/rules.h"
#include "sched/tuning.h"

namespace stoker::sched {

class Scheduler {
 public:
  Scheduler();
  ~Scheduler();

  // The world. A second put replaces the first.
  void set_host(Host host);
  void set_devices(std::vector<coproc::Device> devices);
  void set_rules(Rules rules);
  void set_pauses(Pauses pauses);
  void set_claims(Claims claims, Moment now);
  /// No process is started while `most` tasks have one, in whatever phase. None is stopped for it.
  void set_process_limit(std::optional<ProcessLimit> limit);
  /// `obstacle` is a clause that says why Stoker can run no MPS server for the card, or empty if it can.
  /// Until this is called, it cannot.
  void set_mps_obstacle(coproc::DeviceId card, std::string obstacle);
  void set_readings(std::span<const coproc::Reading> readings, Moment now);
  void put_project(Project project);
  void remove_project(ProjectId id);
  void put_version(AppVersion version);
  /// What has been learnt about it goes too, as it does with a project.
  void remove_version(VersionId id);
  void put_task(Task task);
  void hold_task(TaskId id, Hold hold);
  /// Whether, if it or its project is suspended, its present process goes on to its next checkpoint.
  void drain_task(TaskId id, bool drain);
  /// For a task without a process.
  void remove_task(TaskId id);

  // What processes do.
  /// Books a task whose process outlived the last daemon as running on `cards`, even if they are full.
  /// Nothing if the task, the version or a card is unknown. `mps_percent` is what it was started with.
  [[nodiscard]] std::optional<Start> adopt(TaskId id, VersionId version,
                                           std::span<const coproc::DeviceId> cards, Moment now,
                                           int mps_percent = 0);
  void task_spawned(TaskId id, int pid);
  /// It runs without the MPS that its Start named. `obstacle` is a clause, and holds for its version on that
  /// card.
  void task_lacks_mps(TaskId id, std::string obstacle);
  /// It called stoker_acquire(), so its version can stand by and checkpoints on request.
  void task_reached_gate(TaskId id, Moment now);
  void task_progressed(TaskId id, const Progress& progress, Moment now);
  /// The main memory that its processes hold together.
  void task_measured(TaskId id, Bytes memory);
  void task_checkpointed(TaskId id, const Progress& progress, Moment now);
  /// It is done with its cards, and goes on as a CPU task, whose progress is still wanted. It holds its video
  /// memory until it exits, and may get a Suspend, a Resume or a Stop. Nothing changes for a CPU task.
  void task_released(TaskId id, Moment now);
  /// It has called boinc_finish(), and only has to exit. It holds its memory until then, and gets no further
  /// action. A failure counts from now, and not again at task_exited().
  void task_finished(TaskId id, bool succeeded, Moment now);
  void parking_changed(TaskId id, const ParkingNews& news, Moment now);
  void task_exited(TaskId id, const Exit& exit, Moment now);

  /// Whether, if the task's process fails now, tuning may be the cause. The task is then not to be reported,
  /// and its exit is kExcused.
  [[nodiscard]] bool excuses_failure(TaskId id) const;

  /// To be called after any of the above.
  [[nodiscard]] Plan decide(Moment now);

  /// Whom to ask for how much. Pass every project that has a server, also those that cannot be asked now.
  /// This and the next may let a card take another's tasks, so decide() follows them too.
  [[nodiscard]] FetchPlan plan_fetch(std::span<const FetchSource> sources, Moment now,
                                     Availability availability = {});
  /// Call after putting the reply's tasks. A resource that was asked for and got none is backed off.
  void fetch_answered(const WorkRequest& asked, const PerResource<int>& tasks_received, Moment now);
  [[nodiscard]] std::vector<Supply> supplies(Moment now);
  /// For an update that the user asked for.
  void clear_fetch_backoff(ProjectId id);

  /// Why things are as they are, for each task, card and project whose name, id or address is `name`.
  /// Without a name: every card and project.
  [[nodiscard]] std::vector<Explanation> explain(std::string_view name, Moment now);

  /// What keeps work off the card for now, be it from set_pauses(), a claim, heat or another program.
  [[nodiscard]] std::optional<Pause> pause_of(coproc::DeviceId card) const;
  /// By name, the tasks that would lose run time if this card, or every card, had to be left at once.
  [[nodiscard]] std::vector<std::pair<std::string, Seconds>> cost_of_stop(
      std::optional<coproc::DeviceId> card, Moment now);

  /// Whether a pause would try to park the task, so that its cost is lost only if that fails.
  [[nodiscard]] bool would_park(TaskId id) const;

  /// What the project with this URL has lately had of the host, in credit a day at peak speed: BOINC's `rec`.
  [[nodiscard]] double recent_credit(std::string_view url) const;

  /// As it was put, with its latest checkpoint.
  [[nodiscard]] std::optional<Task> find_task(TaskId id) const;
  /// The run time that a task still needs, as users are shown it, if anything is known about it.
  [[nodiscard]] std::optional<Seconds> time_left(TaskId id) const;

  /// Start::time_limit, or more if the task's card has been shared further since.
  [[nodiscard]] std::optional<Seconds> time_limit(TaskId id) const;

  /// The main memory beyond which it is to fail. There is none until it has given way once for needing more
  /// than tasks may ever use.
  [[nodiscard]] std::optional<Bytes> memory_limit(TaskId id) const;

  /// What has been learnt (speeds, shares, which versions stand by or are set aside), as text to keep across
  /// restarts.
  [[nodiscard]] std::string save_statistics() const;
  /// What it says of versions and projects that are not put within ten minutes is dropped.
  void load_statistics(std::string_view text);

  [[nodiscard]] std::vector<TuningReport> tuning() const;
  /// Tuning starts afresh for that TuningReport::key. False if there is none.
  bool forget_tuning(std::string_view key);
  /// Unlike statistics, it outlives the versions, up to a bounded size.
  [[nodiscard]] std::string save_tuning() const;
  /// Adds to what is known. Of two records with one key, the later stays.
  void load_tuning(std::string_view text);
  /// Grows whenever there is something new for save_tuning().
  [[nodiscard]] std::uint64_t tuning_revision() const;

  /// What is wrong with the scheduler's own books, a sentence each: nothing, unless it has a bug. It may be
  /// called at any time, changes nothing, and reads every task.
  [[nodiscard]] std::vector<std::string> check_invariants() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stoker::sched
