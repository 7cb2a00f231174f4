// What NVIDIA's driver says has happened on a card, and who is to blame for it.
//
// Only known faults of the hardware blame the card. Blaming it for every Xid that is not known to be a
// program's was turned down: on a desktop, any game could then stop the computing.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace stoker::coproc {

/// An event of NVML's, or else the `status` with which it has refused a question about the card.
struct CardEvent {
  std::string uuid;  ///< Of a whole card: "GPU-1e743481-...".
  std::uint64_t type = 0;
  std::uint64_t xid = 0;  ///< Or, with the type of a recovery action, which one the driver asks for.
  int status = 0;
};

/// One line from the probe that listens.
struct EventNews {
  std::vector<CardEvent> events;
  int answered =
      0;  ///< The requests that this line answers: all that happened before them has now been told.
  std::map<std::string, std::uint64_t> registered;  ///< In the first line, each card's types of event.
};

struct Verdict {
  enum class Blame {
    kNobody,   ///< Nothing is known to be harmed.
    kProgram,  ///< Some program on the card. The driver does not say which.
    kMishap,   ///< The hardware, but only what was running is harmed.
    kCard,
  };
  Blame blame = Blame::kNobody;
  std::string what;  ///< "Xid 79, it has fallen off the bus"
  std::string mend;  ///< For a card that is set aside.
};

[[nodiscard]] Verdict judge(const CardEvent& event);

}  // namespace stoker::coproc
