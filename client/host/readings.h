// Temperature, power, load, free memory and other programs on each card, every two seconds while they are
// wanted. A probe stays up for that time and no longer. One for each reading was turned down, since
// starting NVML costs far more than reading it; so was NVML in the daemon, which a bad driver would hang.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "client/loop/shortages.h"
#include "coproc/probe_process.h"

namespace stoker::client {

class LiveReadings {
 public:
  /// Gets the latest reading of every card that gives one. A card whose driver stops answering drops out.
  using Callback = std::function<void(const std::vector<coproc::Reading>&)>;

  LiveReadings(Loop& loop, Shortages& shortages, Callback callback, coproc::ProbeOptions options = {});
  LiveReadings(const LiveReadings&) = delete;
  LiveReadings& operator=(const LiveReadings&) = delete;
  ~LiveReadings();

  /// Both may be called from the callback, and cost nothing if they change nothing.
  void set_devices(const std::vector<coproc::Device>& devices);
  void set_wanted(bool wanted);
  /// While it is on, they come four times a second.
  void set_hurried(bool hurried);

  /// Whether every probe has answered, or failed to, since they were last wanted.
  [[nodiscard]] bool has_heard_all() const;

 private:
  class Feed;
  using Requests = std::vector<std::vector<std::string>>;

  void restart();
  void tell();

  Loop& loop_;
  Shortages& shortages_;
  Callback callback_;
  coproc::ProbeOptions options_;
  Requests requests_;  ///< One for NVML and one for sysfs, so that neither can hold up the other.
  bool wanted_ = false;
  bool hurried_ = false;
  std::vector<std::unique_ptr<Feed>> feeds_;
};

}  // namespace stoker::client
