// Listens for NVML's Xid and ECC events on some cards. Reading the kernel's log was turned down: a service
// may not.
#pragma once

#include "coproc/card_event.h"
#include "coproc/probe/driver.h"
#include "coproc/probe/nvml_abi.h"

namespace stoker::coproc {

class NvmlEvents {
 public:
  /// NVML must have been initialised.
  explicit NvmlEvents(const Driver& driver) : driver_(driver) {}

  /// Tells what was registered, and which of the cards are lost already.
  [[nodiscard]] EventNews listen_to(std::span<const std::string> uuids);
  /// False where the driver has no events for any of them.
  [[nodiscard]] bool listens() const { return listens_; }

  /// Adds those that have come, waiting up to that long for the first. A signal ends the wait.
  void take_events(unsigned milliseconds, std::vector<CardEvent>& events);
  /// Adds the cards that are lost, or whose driver asks for a recovery. A lost one is told once.
  void ask_cards(std::vector<CardEvent>& events);

 private:
  const Driver& driver_;
  nvml::EventSet* set_ = nullptr;
  std::map<nvml::Card*, std::string> cards_;
  bool listens_ = false;
};

}  // namespace stoker::coproc
