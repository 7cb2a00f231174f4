// Sets a card aside on its driver's word, and has its tasks excused. The breaker needs three failed tasks for
// that, and is left to judge where there is no such evidence.
//
// A reset leaves no trace that could be watched for, so the card is tried again after a time. That costs no
// task, since a second fault excuses it as the first did.
#pragma once

#include <map>

#include "client/engine/engine.h"
#include "client/host/event_feed.h"

namespace stoker::client {

class CardFaults {
 public:
  /// `use` gets the devices, with those that are set aside made unusable, whenever either changes.
  using Use = std::function<void(const std::vector<coproc::Device>&)>;

  CardFaults(Loop& loop, Engine& engine, Log log, Use use);

  void set_devices(std::vector<coproc::Device> devices);

 private:
  struct Fault {
    std::string why;  ///< Empty once it has another try.
    Instant until;
    Seconds pause{};
  };

  void take(const coproc::CardEvent& event);
  /// Notes a fault that has harmed only what was running, and says whether the card keeps having them.
  [[nodiscard]] bool is_one_too_many(coproc::DeviceId card);
  void set_aside(const coproc::Device& device, const coproc::Verdict& verdict);
  void pass_on();

  Loop& loop_;
  Engine& engine_;
  Log log_;
  Use use_;
  std::vector<coproc::Device> devices_;  ///< As the drivers show them.
  std::map<coproc::DeviceId, Fault> faults_;
  std::map<coproc::DeviceId, std::vector<Instant>> mishaps_;
  std::map<std::string, Instant> logged_;  ///< When each line last was, since a broken app repeats its Xid.
  EventFeed feed_;
  Timer next_try_;
};

}  // namespace stoker::client
