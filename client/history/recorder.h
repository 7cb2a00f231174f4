// Watches the engine, and hands what has happened to the archive. At a hand-off it only adds up a few
// numbers; readings, reasons and writes follow on timers.
#pragma once

#include "client/engine/engine.h"
#include "client/history/archive.h"
#include "client/history/cards/card_book.h"
#include "client/history/cards/meter.h"
#include "client/history/cards/span_builder.h"

namespace stoker::client::history {

class Recorder {
 public:
  Recorder(Loop& loop, Engine& engine, Archive& archive);

  void set_bounds(Bounds bounds);
  /// To be called when the engine's devices have changed.
  void take_devices();
  void take_credit(Credit credit);

  /// Hands over all that has happened so far.
  void flush();
  /// Calls back when that has been written.
  void close(std::function<void()> then);

 private:
  struct Card {
    std::string name;
    CardBook book;
    SpanBuilder spans;
    EnergyCounter counter;
    double part = 1;              ///< See part_of_card().
    bool steady = true;           ///< No task has begun or ceased since it was last read.
    std::optional<double> watts;  ///< When it was.
  };

  void work_began(const sched::Start& start, const TaskLabel& label);
  void work_ceased(TaskId task);
  void task_ended(EndedTask task);
  void cards_changed();
  void take_readings(const std::vector<coproc::Reading>& readings);
  void take_reading(Card& card, const coproc::Reading& reading);
  void explain_idle_cards();
  void drain(Card& card);
  void flush_soon();
  void tick();

  Loop& loop_;
  Engine& engine_;
  Archive& archive_;
  Meter meter_;
  Timer flush_timer_;
  Timer gap_timer_;
  Timer tick_timer_;
  std::map<coproc::DeviceId, Card> cards_;
  Entries entries_;
  std::vector<sched::TuningReport> tuning_;
  std::optional<std::uint64_t> tuning_revision_;  ///< Of `tuning_`.
  std::optional<Instant> last_ceased_;
  Instant last_flush_;
  bool watches_cards_ = true;
  bool cpu_is_card_ = false;  ///< An OpenCL CPU device counts as one only once a task has been given it.
  bool closed_ = false;
};

}  // namespace stoker::client::history
