#include "client/web/watcher.h"

#include "client/web/clock.h"
#include "client/web/reply.h"

namespace stoker::client::web {
namespace {

constexpr Seconds kBetweenCalls{10};
constexpr Seconds kLongestCall{20};

Result<std::string> fetch_reports(rpc::Caller& daemon) {
  const auto status = ask(daemon, "<stoker_status/>");
  STOKER_TRY(status);
  const auto notices = ask(daemon, "<stoker_log><most>5</most><notices_only/></stoker_log>");
  STOKER_TRY(notices);
  xml::Writer out;
  copy_element(out, "status", *status);
  copy_element(out, "notices", *notices);
  return out.finish();
}

}  // namespace

Watcher::Watcher(Address address, LastSeen last_seen)
    : address_(std::move(address)),
      last_seen_(std::move(last_seen)),
      sighting_{.last_seen = last_seen_.load()},
      thread_([this] { watch(); }) {}

Watcher::~Watcher() {
  {
    const std::scoped_lock lock{mutex_};
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Watcher::want(Instant oldest) {
  const std::scoped_lock lock{mutex_};
  wanted_ = std::max(wanted_, oldest);
  changed_.notify_all();
}

Sighting Watcher::await(Instant oldest, Instant limit) {
  std::unique_lock lock{mutex_};
  changed_.wait_for(lock, limit - uptime_now(),
                    [&] { return status_asked_ >= oldest || !sighting().problem.empty(); });
  return sighting();
}

Sighting Watcher::latest() {
  const std::scoped_lock lock{mutex_};
  return sighting();
}

Sighting Watcher::sighting() const {
  Sighting told = sighting_;
  if (calling_since_) told.silent_for = uptime_now() - *calling_since_;
  if (told.problem.empty() && told.silent_for > kLongestCall)
    told.problem = "it has stopped answering; the machine may be asleep, frozen or off the network";
  return told;
}

Result<std::string> Watcher::call(bool for_status) {
  const auto fetch = [&]() -> Result<std::string> {
    if (for_status) return fetch_reports(*daemon_);
    return ask(*daemon_, "<get_message_count/>").map([](const xml::Element&) { return std::string{}; });
  };
  // A daemon that has restarted is not down, so a connection that fails gets a successor at once.
  if (daemon_) {
    if (auto reports = fetch()) return reports;
    daemon_.reset();
  }
  auto connected = address_.connect();
  STOKER_TRY(connected);
  daemon_ = std::move(*connected);
  return fetch();
}

void Watcher::watch() {
  std::unique_lock lock{mutex_};
  while (!stopping_) {
    const Instant began = uptime_now();
    // Only a status shows that what has gone wrong is over.
    const bool for_status = wanted_ > status_asked_ || !sighting_.problem.empty();
    std::optional<Time> seen = sighting_.last_seen;
    calling_since_ = began;
    lock.unlock();
    const auto reports = call(for_status);
    if (reports) seen = date_now();
    if (seen) last_seen_.save(*seen, !reports);
    lock.lock();
    calling_since_.reset();
    sighting_.last_seen = seen;
    sighting_.problem = reports ? "" : reports.error().message;
    if (for_status) status_asked_ = began;
    if (for_status && reports) sighting_.reports = *reports;
    changed_.notify_all();
    changed_.wait_for(lock, kBetweenCalls, [this] { return stopping_ || wanted_ > status_asked_; });
  }
}

}  // namespace stoker::client::web
