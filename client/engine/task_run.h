// One run: its state, and the interpreter of its effects. Every decision is made in run/.
#pragma once

#include "client/engine/run/step.h"
#include "client/engine/run_context.h"
#include "client/loop/lifeline.h"

namespace stoker::client {

class TaskRun {
 public:
  /// `post` brings an event back to take(), once no other is being handled. An answer to an effect that is
  /// `at_once` goes ahead of those that wait.
  using Post = std::function<void(run::Event event, bool at_once)>;

  /// `start` names no version for a task that is aborted while it waits.
  TaskRun(const RunContext& context, sched::Start start, Post post);

  void take(const run::Event& event);
  /// Takes over the process in the task's record. Returns its exit, if it ended while there was no client.
  [[nodiscard]] Result<std::optional<run::event::Exited>> adopt();
  /// If this run fails, that is the cause, and its task runs again.
  void blame_card(std::string why) { card_fault_ = std::move(why); }

  [[nodiscard]] const run::State& state() const { return state_; }
  [[nodiscard]] const sched::Start& start() const { return start_; }
  /// Set whenever there is a process.
  [[nodiscard]] const std::optional<Launch>& launch() const { return launch_; }
  [[nodiscard]] TaskProcess* process() const { return process_.get(); }
  /// While it holds its cards, the interval so far.
  [[nodiscard]] BusyInterval busy_interval() const;

 private:
  void carry_out(const run::effect::FillSlot& effect);
  void carry_out(const run::effect::StartProcess& effect);
  void carry_out(const run::effect::SyncOutputs& effect);
  void carry_out(const run::effect::FreeSlot& effect);
  void carry_out(const run::effect::DropFailure& effect);
  void carry_out(const run::effect::OpenGate& effect);
  void carry_out(const run::effect::SetSuspended& effect);
  void carry_out(const run::effect::MoveVideoMemory& effect);
  void carry_out(const run::effect::AskToEnd& effect);
  void carry_out(const run::effect::Kill& effect);
  void carry_out(const run::effect::Abandon& effect);
  void carry_out(const run::effect::TellReleased& effect);
  void carry_out(const run::effect::TellFinished& effect);
  void carry_out(const run::effect::TellParking& effect);
  void carry_out(const run::effect::Unbook& effect);
  void carry_out(const run::effect::Unqueue& effect);
  void carry_out(const run::effect::StorePhase& effect);
  void carry_out(const run::effect::StoreAbort& effect);
  void carry_out(const run::effect::Requeue& effect);
  void carry_out(const run::effect::StartOver& effect);
  void carry_out(const run::effect::Deliver& effect);
  void carry_out(const run::effect::SuspectCards& effect);
  void carry_out(const run::effect::RunFewer& effect);
  void carry_out(const run::effect::Say& effect);

  [[nodiscard]] Result<> claim_slot();
  [[nodiscard]] Launch placed(Launch launch) const;
  [[nodiscard]] ProcessNews news();
  void note_checkpoint(const sched::Progress& progress);
  void could_not_start(const Error& error);
  void finished(int exit_status);
  void synced(const Result<>& result);
  [[nodiscard]] bool inherited_excuse() const;
  [[nodiscard]] Result<> check_disk() const;
  [[nodiscard]] Result<> check_host() const;
  void write_clock(TaskRecord& record, const sched::Progress& progress) const;
  [[nodiscard]] run::event::Exited exited(ProcessExit exit) const;
  /// Empty once the task has been removed.
  [[nodiscard]] const TaskRecord& record() const;
  [[nodiscard]] std::vector<coproc::DeviceId> cards() const;

  const RunContext& context_;
  TaskId id_;
  sched::Start start_;
  Post post_;
  run::State state_;
  Timer deadline_;
  std::optional<int> slot_;  ///< Kept here, since it outlasts the record of a task that is removed.
  Instant began_;
  std::optional<Launch> launch_;
  std::unique_ptr<TaskProcess> process_;
  std::string ran_on_;
  std::string card_fault_;
  std::optional<sched::Task> as_queued_;  ///< Kept from when the scheduler forgets it, for StartOver.
  Bytes most_parked_;                     ///< The kernel counts it towards the peak of its main memory.
  Instant busy_since_;
  Lifeline lifeline_;
};

/// Hands a task whose outcome is stored back to its source.
void hand_to_source(const RunContext& context, TaskId id);

}  // namespace stoker::client
