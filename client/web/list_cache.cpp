#include "client/web/list_cache.h"

#include "client/web/clock.h"

namespace stoker::client::web {
namespace {

constexpr double kRestPerFetch = 9;  // Times as long as the fetch took.
constexpr Seconds kLongestRest{60};
constexpr Seconds kWaitForNewList{0.3};
constexpr Seconds kOverdueAfter{60};  // Nobody has looked for so long, and the list would mislead.

Result<std::string> fetch_list(const Address& address, std::string_view operation) {
  auto daemon = address.connect();
  STOKER_TRY(daemon);
  auto text = daemon->exchange(operation);
  STOKER_TRY(text);
  // Anything else is a refusal, which call() puts into words.
  if (text->find("<stoker_report") == std::string::npos) STOKER_TRY(daemon->call(operation));
  return text;
}

}  // namespace

ListCache::Fetched ListCache::fetch() const {
  const Instant began = uptime_now();
  const auto report = fetch_list(address_, kind_.operation);
  if (!report) return {fail(report.error()), began, began};
  auto table = std::make_shared<const Table>(kind_, *report);
  const Instant ended = uptime_now();
  return {table, began, ended + std::min(kRestPerFetch * (ended - began), kLongestRest)};
}

Result<std::shared_ptr<const Table>> ListCache::look(Instant changed) {
  std::unique_lock lock{mutex_};
  if (coming_.valid() && coming_.wait_for(Seconds{}) == std::future_status::ready)
    latest_ = std::exchange(coming_, {}).get();
  const Instant now = uptime_now();
  if (latest_ && (!latest_->table || now > latest_->due + kOverdueAfter)) latest_.reset();
  if (latest_ && now < latest_->due && latest_->began > changed) return latest_->table;

  const bool begins = !coming_.valid();
  if (begins) coming_ = std::async(std::launch::async, [this] { return fetch(); });
  const auto coming = coming_;
  const auto latest = latest_;
  lock.unlock();
  if (latest && coming.wait_for(begins ? kWaitForNewList : Seconds{}) != std::future_status::ready)
    return latest->table;
  if (coming.wait_for(kLongestLook) != std::future_status::ready)
    return fail("{} has not answered for {}", address_.name, to_string(kLongestLook));
  return coming.get().table;
}

}  // namespace stoker::client::web
