// Divides one card's time and energy among its tasks. No I/O, no clock.
//
// Tasks that are on the card together get equal parts. Asking the driver for each process's load was turned
// down: it does not answer under MIG or MPS, which is where cards are shared most.
#pragma once

#include <functional>
#include <map>

#include "client/history/cards/energy_counter.h"
#include "client/history/entries.h"
#include "sched/tuning.h"

namespace stoker::client::history {

struct Worker {
  TaskLabel label;
  VersionId version{};
  int mps_percent = 0;
};

class CardBook {
 public:
  using GainOf = std::function<std::optional<double>(VersionId, sched::Sharing)>;

  CardBook(coproc::DeviceId card, Instant now) : card_(card), at_(now), window_from_(now) {}

  void begin(TaskId task, Worker worker, Instant now);
  /// False if the task was not on this card.
  bool cease(TaskId task, Instant now);
  [[nodiscard]] bool is_busy() const { return !working_.empty(); }

  /// Divides the energy that the card has used since the last call, if that is known.
  void divide(const std::optional<Energy>& energy, Instant now);
  [[nodiscard]] Instant last_divided() const { return window_from_; }

  /// Appends what has accrued since the last call.
  void drain(Moment now, const GainOf& gain_of, std::vector<Charge>& charges);

 private:
  struct Account {
    Worker worker;
    Instant until;
    Charge owed;
    // Since the energy was last divided.
    Seconds share{};
    Seconds alone{};
  };

  void advance(Instant now);
  void each_account(const std::function<void(Account&)>& visit);

  coproc::DeviceId card_;
  Instant at_;
  Instant window_from_;
  std::map<TaskId, Account> working_;
  std::vector<Account> ceased_;  ///< Those that still have a charge to come.
  Account idle_;
};

}  // namespace stoker::client::history
