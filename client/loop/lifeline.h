#pragma once

#include <memory>
#include <utility>

namespace stoker::client {

/// A member for an object that may be gone by the time its background work, or a sync, calls back.
class Lifeline {
 public:
  Lifeline() = default;
  Lifeline(const Lifeline&) = delete;
  Lifeline& operator=(const Lifeline&) = delete;

  /// `callback`, made to do nothing once this lifeline has been destroyed.
  template <class Callback>
  [[nodiscard]] auto guard(Callback callback) const {
    return [alive = std::weak_ptr{alive_}, callback = std::move(callback)](auto&&... arguments) mutable {
      if (!alive.expired()) callback(std::forward<decltype(arguments)>(arguments)...);
    };
  }

 private:
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

}  // namespace stoker::client
