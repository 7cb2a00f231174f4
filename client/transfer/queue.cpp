#include "client/transfer/queue.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "client/protocol/backoff.h"
#include "client/transfer/host_limits.h"

namespace stoker::client {
namespace {

constexpr int kFailuresBeforeRest = 3;
constexpr Seconds kGiveUpAfter = std::chrono::days{90};
constexpr int kFailuresBeforeGivingUp = 10;  // Their back-offs take about a day.
constexpr Seconds kWaitAfterLocalFault{10};
constexpr Bytes kEnoughToMeasure = mib(1);

}  // namespace

void DailyVolume::add(Bytes size, Moment now) {
  const double days = (now.uptime - std::exchange(as_of, now).uptime) / std::chrono::days{1};
  // With this weight, a steady flow comes out at what it moves in a day.
  bytes = bytes * std::exp2(-days) + static_cast<double>(size.count) * std::numbers::ln2;
}

void TransferPool::set_limits(int in_all, int per_queue) {
  in_all_ = std::clamp(in_all, 1, connections_allowed());
  per_queue_ = std::max(1, per_queue);
  timer_.start();
}

void TransferPool::set_paused(bool paused) {
  paused_ = paused;
  if (paused) std::ranges::for_each(queues_, &TransferQueue::stop_running);
  timer_.start();
}

void TransferPool::start_due() {
  const auto has_room = [&](const TransferQueue& queue) {
    std::ptrdiff_t running = 0;
    for (const TransferQueue* other : queues_) {
      if (other->direction_ == queue.direction_) running += std::ssize(other->running_);
    }
    return !paused_ && !waiting_out_shortage_ && running < in_all_ && std::ssize(queue.running_) < per_queue_;
  };
  const Instant now = http_.loop().uptime();
  std::optional<Instant> next;
  for (auto turn = queues_.begin(); turn != queues_.end();) {
    const auto current = turn++;
    const auto due = (*current)->next_due();
    if (!due || !has_room(**current)) continue;
    if (*due > now) {
      next = std::min(*due, next.value_or(*due));
      continue;
    }
    (*current)->start_next();
    queues_.splice(queues_.end(), queues_, current);
    if (turn == queues_.end()) turn = current;
  }
  if (next) timer_.start(*next - now);
}

void TransferPool::wait_out(const Error& shortage) {
  if (std::exchange(waiting_out_shortage_, true)) return;
  shortages_.wait(shortage, lifeline_.guard([this] {
    waiting_out_shortage_ = false;
    start_due();
  }));
}

TransferQueue::TransferQueue(TransferPool& pool, Direction direction, Listener listener)
    : pool_(pool), loop_(pool.http_.loop()), direction_(direction), listener_(std::move(listener)) {
  pool_.queues_.push_back(this);
}

TransferQueue::~TransferQueue() {
  pool_.queues_.remove(this);
  pool_.timer_.start();
}

void TransferQueue::add(Transfer transfer) {
  const auto [entry, added] = entries_.try_emplace(transfer.file.name);
  entry->second.transfer = std::move(transfer);
  if (!added) return;
  const Seconds wanted_for = loop_.now() - entry->second.transfer.since;
  entry->second.give_up_at =
      loop_.uptime() + kGiveUpAfter - std::clamp<Seconds>(wanted_for, {}, kGiveUpAfter);
  line_up(entry->second, {});
}

void TransferQueue::cancel(const std::string& name) {
  const auto entry = entries_.find(name);
  if (entry == entries_.end()) return;
  if (entry->second.line != nullptr) entry->second.line->erase(entry->second.place);
  running_.erase(name);
  entries_.erase(entry);
  pool_.timer_.start();
}

void TransferQueue::retry(const std::string& name) {
  resting_until_ = {};
  failures_in_a_row_ = 0;
  const auto entry = entries_.find(name);
  if (entry != entries_.end() && entry->second.line == &retries_) line_up(entry->second, {});
  pool_.timer_.start();
}

void TransferQueue::retry_all() {
  for (const auto& [name, entry] : entries_) retry(name);
}

Seconds TransferQueue::wait() const { return std::max(Seconds{}, resting_until_ - loop_.uptime()); }

std::vector<TransferStatus> TransferQueue::list(const std::string& after, std::size_t most) const {
  std::vector<TransferStatus> all;
  for (auto at = entries_.upper_bound(after); at != entries_.end() && all.size() < most; ++at) {
    const auto& [name, entry] = *at;
    TransferStatus& status = all.emplace_back(TransferStatus{&entry.transfer, entry.failures});
    if (entry.line == nullptr) status.exchange = running_.at(name)->exchange();
    if (entry.line == &retries_) status.wait = std::max(wait(), entry.place->first - loop_.uptime());
  }
  return all;
}

void TransferQueue::line_up(Entry& entry, Seconds delay) {
  if (entry.line != nullptr) entry.line->erase(entry.place);
  entry.line = entry.failures == 0 && delay == Seconds{} ? &fresh_ : &retries_;
  entry.place = entry.line->emplace(loop_.uptime() + delay, entry.transfer.file.name);
  pool_.timer_.start();
}

std::optional<Instant> TransferQueue::next_due() const {
  if (!fresh_.empty()) return fresh_.begin()->first;
  if (!retries_.empty()) return std::max(retries_.begin()->first, resting_until_);
  return std::nullopt;
}

void TransferQueue::start_next() {
  // A retry that is due goes first, or a steady flow of new files would starve it.
  const bool retry_due =
      !retries_.empty() && std::max(retries_.begin()->first, resting_until_) <= loop_.uptime();
  Entry& entry = entries_.at((retry_due ? retries_ : fresh_).begin()->second);
  std::exchange(entry.line, nullptr)->erase(entry.place);
  OnAttempted done = [this, tried = entry.transfer](AttemptEnd end) { attempted(tried, std::move(end)); };
  running_[entry.transfer.file.name] =
      direction_ == Direction::kUp
          ? start_upload(pool_.http_, entry.transfer, entry.failures > 0, std::move(done))
          : start_download(pool_.http_, entry.transfer, std::move(done));
}

void TransferQueue::attempted(const Transfer& tried, AttemptEnd end) {
  const std::string& name = tried.file.name;
  Entry& entry = entries_.at(name);
  const Exchange* exchange = running_.at(name)->exchange();
  if (end.kind == AttemptEnd::Kind::kDone && exchange != nullptr) {
    failures_in_a_row_ = 0;
    resting_until_ = {};
    pool_.volumes_[static_cast<std::size_t>(direction_)].add(exchange->position(), loop_.moment());
    if (exchange->position() >= kEnoughToMeasure)
      pool_.speeds_[static_cast<std::size_t>(direction_)] = exchange->speed();
  }
  running_.erase(name);
  // Both must hold, so that a wrong date at the start gives nothing up.
  if (end.kind == AttemptEnd::Kind::kTryLater && entry.failures >= kFailuresBeforeGivingUp &&
      loop_.uptime() >= entry.give_up_at) {
    end = {AttemptEnd::Kind::kFailed, protocol::kTransferGivenUp, "given up after 90 days: " + end.why};
  }
  if (end.shortage != Shortage::kNone) pool_.wait_out({end.why, end.shortage});
  Seconds delay = end.shortage != Shortage::kNone ? Seconds{} : kWaitAfterLocalFault;
  if (end.kind == AttemptEnd::Kind::kTryLater) {
    delay = protocol::transfer_backoff(++entry.failures);
    // Files that fail while the queue rests tell nothing new, and must not prolong the rest.
    if (wait() == Seconds{} && ++failures_in_a_row_ >= kFailuresBeforeRest) {
      resting_until_ =
          loop_.uptime() + protocol::transfer_backoff(failures_in_a_row_ - kFailuresBeforeRest + 1);
    }
  }
  const bool over = end.kind == AttemptEnd::Kind::kDone || end.kind == AttemptEnd::Kind::kFailed;
  over ? cancel(name) : line_up(entry, delay);
  listener_(tried, end, over ? Seconds{} : std::max(delay, wait()));
}

void TransferQueue::stop_running() {
  for (const auto& [name, attempt] : std::exchange(running_, {})) line_up(entries_.at(name), {});
}

}  // namespace stoker::client
