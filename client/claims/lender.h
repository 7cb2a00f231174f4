// A daemon's side of sharing a host's cards: it says which it uses, leaves those that a batch claims, and
// takes them back afterwards. Daemons take no notice of each other.
#pragma once

#include "client/claims/board.h"
#include "client/engine/engine.h"

namespace stoker::client::claims {

class Lender {
 public:
  /// Before the engine knows its devices.
  Lender(Loop& loop, Engine& engine, Log log, Path folder = board_folder());

 private:
  struct Loan {
    Instant since;
    std::string borrower;
    std::optional<Instant> ends;  ///< Set once the claim has gone.
  };

  void review();
  void note_claims();
  void post_uses();
  /// Kills the tasks that have been asked to quit, and are still on the card.
  void hurry_off(coproc::DeviceId card);
  void tell(coproc::DeviceId card, const std::string& news) const;

  Loop& loop_;
  Engine& engine_;
  Log log_;
  Board board_;
  Timer timer_;
  std::vector<int> ancestors_;
  std::vector<coproc::DeviceId> in_use_;
  std::map<coproc::DeviceId, Loan> loans_;
  sched::Claims claims_;
};

}  // namespace stoker::client::claims
