// When to ask a dynamic manager for other projects, because those that it has chosen leave something idle.
#pragma once

#include <optional>

#include "client/project/projects.h"

namespace stoker::client::manager {

/// Whether a CPU or a card lacks work. A card that is paused or switched off does not.
[[nodiscard]] bool lacks_work(Engine& engine, const remote::Projects& projects, Moment now);

class IdleWatch {
 public:
  static constexpr Seconds kBetweenLooks = std::chrono::minutes{1};

  /// Takes what a look has found. True after 10 minutes of idleness, then after 20 more, and so on up to a
  /// day.
  [[nodiscard]] bool calls_for_contact(bool idle, Instant now);

 private:
  std::optional<Instant> since_;  ///< When the idleness began, or last called for contact.
  Seconds wait_{};
};

}  // namespace stoker::client::manager
