#include "client/web/host.h"

#include "base/xml/characters.h"
#include "client/web/clock.h"

namespace stoker::client::web {
namespace {

constexpr Seconds kStatusLasts{1};    // However many pages are open.
constexpr Seconds kWaitForStatus{2};  // The first waits 1.5 s for the cards' readings.

}  // namespace

Host::Host(Address address, const Path& state_folder)
    : address_(std::move(address)), watcher_(address_, LastSeen{state_folder, address_.where()}) {
  for (const ListKind& kind : list_kinds()) lists_.try_emplace(kind.name, address_, kind);
}

Instant Host::oldest_status(Instant now) const { return std::max(now - kStatusLasts, changed_.load()); }

void Host::want_status(Instant now) { watcher_.want(oldest_status(now)); }

void Host::write_status(xml::Writer& out, Instant now) {
  const Sighting sighting = watcher_.await(oldest_status(now), now + kWaitForStatus);
  out.add("name", address_.name).add("where", xml::with_valid_characters(address_.where()));
  if (!sighting.problem.empty()) out.add("problem", xml::with_valid_characters(sighting.problem));
  if (sighting.last_seen) out.add("last_seen", to_unix(*sighting.last_seen));
  out.raw(sighting.reports);
}

Result<> Host::check_up() {
  const Sighting sighting = watcher_.latest();
  if (!sighting.problem.empty()) return fail("{} is down: {}", address_.name, sighting.problem);
  if (sighting.silent_for > kLongestLook)
    return fail("{} has not answered for {}", address_.name, to_string(sighting.silent_for));
  return {};
}

Result<std::string> Host::list_page(const ListKind& kind, const Pairs& arguments) {
  return lists_.at(kind.name).look(changed_).map([&](const auto& table) { return table->page(arguments); });
}

void Host::note_change() { changed_ = uptime_now(); }

}  // namespace stoker::client::web
