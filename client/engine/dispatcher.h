// Asks the scheduler what to do, and turns its actions into events for the runs.
#pragma once

#include "client/engine/recovery.h"

namespace stoker::client {

class Dispatcher {
 public:
  Dispatcher(const RunContext& context, Runs& runs, Recovery& recovery, Log log);

  /// Nothing is decided before this, since the cards are not known.
  void begin();
  /// On the loop's next turn, so that all the news of this one is in.
  void reconsider();
  /// Starts nothing more, and asks each app to checkpoint and quit.
  void stop();

 private:
  void decide();
  void carry_out(const sched::Start& start);
  void carry_out(const sched::Promote& promote);
  void carry_out(const sched::Stop& stop);
  void carry_out(const sched::Suspend& suspend);
  void carry_out(const sched::Resume& resume);
  void carry_out(const sched::Park& park);
  void carry_out(const sched::Restore& restore);
  void carry_out(const sched::Notice& notice) const;

  const RunContext& context_;
  Runs& runs_;
  Recovery& recovery_;
  Log log_;
  enum class Stage { kBefore, kDeciding, kStopping } stage_ = Stage::kBefore;
  bool wants_readings_ = false;
  bool wants_readings_soon_ = false;
  std::vector<coproc::DeviceId> cards_wanted_;
  std::uint64_t tuning_revision_ = 0;
  Timer next_turn_;
  Timer next_look_;
};

}  // namespace stoker::client
