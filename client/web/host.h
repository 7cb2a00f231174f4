// One daemon, as the page sees it.
#pragma once

#include <atomic>

#include "base/xml/writer.h"
#include "client/web/list_cache.h"
#include "client/web/watcher.h"

namespace stoker::client::web {

class Host {
 public:
  Host(Address address, const Path& state_folder);

  [[nodiscard]] const Address& address() const { return address_; }

  /// Has a status fetched for a look at `now`. All hosts are told before any is waited for.
  void want_status(Instant now);
  void write_status(xml::Writer& out, Instant now);

  /// An error while the host is down or silent, so that no request waits for it.
  [[nodiscard]] Result<> check_up();
  [[nodiscard]] Result<std::string> list_page(const ListKind& kind, const Pairs& arguments);
  /// What was fetched so far is out of date.
  void note_change();

 private:
  [[nodiscard]] Instant oldest_status(Instant now) const;

  const Address address_;
  std::atomic<Instant> changed_{Instant::min()};
  std::map<std::string_view, ListCache> lists_;
  Watcher watcher_;
};

}  // namespace stoker::client::web
