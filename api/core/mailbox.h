// Trickles and early uploads: files in the slot, announced on channel 6. The slot has room for one trickle,
// so later ones queue here; BOINC's library overwrites the one that waits.
#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "api/core/channels.h"
#include "stoker.h"

namespace stoker::api {

class Mailbox {
 public:
  explicit Mailbox(Path slot) : slot_{std::move(slot)} {}

  void send_trickle(const std::string& variety, const std::string& text);
  [[nodiscard]] std::optional<std::string> receive_trickle();
  void request_upload(const std::string& name);
  /// The names that any run of the task has asked to upload.
  [[nodiscard]] std::vector<std::string> uploads() const;
  /// Throws STOKER_PENDING or the upload's failure.
  void check_upload(const std::string& name) const;

  /// Hands the client what it has room for. True if nothing is left.
  bool deliver(Channels& channels);

 private:
  const Path slot_;
  std::mutex mutex_;
  std::deque<std::string> trickles_;
  bool announce_trickle_ = false;
  bool announce_upload_ = false;
};

}  // namespace stoker::api
