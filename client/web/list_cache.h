// One daemon's latest list of one kind. A short list is fetched afresh for each look. A long one is renewed
// in the background, and only so often that the daemon spends a small part of its time on it.
#pragma once

#include <future>
#include <mutex>

#include "client/web/address.h"
#include "client/web/table.h"

namespace stoker::client::web {

class ListCache {
 public:
  ListCache(const Address& address, const ListKind& kind) : address_(address), kind_(kind) {}

  /// A list from before `changed` is renewed, however long it is.
  [[nodiscard]] Result<std::shared_ptr<const Table>> look(Instant changed);

 private:
  struct Fetched {
    Result<std::shared_ptr<const Table>> table;
    Instant began;
    Instant due;  ///< When the next may begin.
  };
  [[nodiscard]] Fetched fetch() const;

  const Address& address_;
  const ListKind& kind_;
  std::mutex mutex_;
  std::optional<Fetched> latest_;
  std::shared_future<Fetched> coming_;
};

}  // namespace stoker::client::web
