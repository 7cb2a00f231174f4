#include "client/claims/claimant.h"

#include <algorithm>

#include "client/runner/process_tree.h"
#include "client/runner/task_cards.h"

namespace stoker::client::claims {
namespace {

constexpr Seconds kTimeToAnswer{5};
/// Parking a card's whole memory can take a minute.
constexpr Seconds kTimeToLeave{120};

bool has_rival(std::span<const Notice> notices, coproc::DeviceId card) {
  return std::ranges::any_of(notices,
                             [&](const Notice& one) { return one.card == card && one.role == Role::kClaim; });
}

bool is_leaving(std::span<const Notice> notices, const Notice& daemon) {
  return std::ranges::any_of(notices, [&](const Notice& one) {
    return one.card == daemon.card && one.pid == daemon.pid && one.role == Role::kLeaving;
  });
}

}  // namespace

Claimant::Claimant(Loop& loop, Engine& engine, Log log, Path folder)
    : loop_(loop),
      engine_(engine),
      log_(std::move(log)),
      board_(loop, std::move(folder), log_, [this] { review(); }),
      timer_(loop, [this] { review(); }),
      ancestors_(ancestors_of(::getpid())) {
  engine_.scheduler().set_claims(claims_, loop_.moment());
  engine_.on_devices = [this] {
    board_.set_cards(engine_.devices());
    review();
  };
  engine_.on_cards_wanted = [this](const std::vector<coproc::DeviceId>& cards) {
    wanted_ = cards;
    review();
  };
}

void Claimant::review() {
  timer_.stop();
  std::vector<Notice> notices = board_.read();
  sched::Claims claims{.asks_first = true, .own = inherited(notices)};
  claim_wanted(notices, claims.own);
  std::erase_if(notices, [&](const Notice& notice) { return claims.own.contains(notice.card); });
  for (const auto& [card, since] : claimed_at_) claims.own.insert(card);
  for (const Notice& notice : notices) {
    if (notice.role == Role::kLeaving) continue;
    if (notice.role == Role::kUse) {
      if (!waits_for(notice, is_leaving(notices, notice))) continue;
      claims.with_daemon[notice.card] = fmt::format("a daemon ({}) is leaving the card", notice.author());
    } else if (!claims.own.contains(notice.card)) {
      claims.taken[notice.card] = fmt::format("another batch ({}) holds the card", notice.author());
      tell_once(notice.card, fmt::format("is held by another batch ({})", notice.author()));
    }
  }
  if (std::exchange(claims_, claims) == claims) return;
  engine_.scheduler().set_claims(std::move(claims), loop_.moment());
  engine_.reconsider();
}

std::set<coproc::DeviceId> Claimant::inherited(std::span<const Notice> notices) const {
  if (auto named = cards_of_enclosing_task(engine_.devices())) return std::move(*named);
  // The task has cleared its environment, so which of its client's cards it has is unknown.
  std::set<coproc::DeviceId> cards;
  for (const Notice& notice : notices) {
    if (std::ranges::count(ancestors_, notice.pid) > 0) cards.insert(notice.card);
  }
  return cards;
}

void Claimant::claim_wanted(std::vector<Notice>& notices, const std::set<coproc::DeviceId>& given) {
  std::erase_if(claimed_at_, [this](const auto& one) { return std::ranges::count(wanted_, one.first) == 0; });
  std::vector<coproc::DeviceId> fresh;
  for (const coproc::DeviceId card : wanted_) {
    if (!given.contains(card) && !has_rival(notices, card) &&
        claimed_at_.emplace(card, loop_.uptime()).second)
      fresh.push_back(card);
  }
  post_claims();
  if (fresh.empty()) return;
  notices = board_.read();
  for (const coproc::DeviceId card : fresh) {
    if (has_rival(notices, card)) claimed_at_.erase(card);
  }
  post_claims();
}

void Claimant::post_claims() {
  Board::Postings notices;
  for (const auto& [card, since] : claimed_at_) notices.emplace(card, Role::kClaim);
  board_.post(notices);
}

bool Claimant::waits_for(const Notice& daemon, bool leaving) {
  const auto claim = claimed_at_.find(daemon.card);
  if (claim == claimed_at_.end()) return true;
  const Seconds left = claim->second + (leaving ? kTimeToLeave : kTimeToAnswer) - loop_.uptime();
  if (left <= Seconds{}) {
    tell_once(daemon.card, fmt::format("is used all the same, though a daemon ({}) has not left it in time",
                                       daemon.author()));
    return false;
  }
  tell_once(daemon.card, fmt::format("is taken over from a daemon ({})", daemon.author()));
  if (!timer_.pending()) timer_.start(std::min(left, kTimeToAnswer));
  return true;
}

void Claimant::tell_once(coproc::DeviceId card, const std::string& news) {
  const auto device = std::ranges::find(engine_.devices(), card, &coproc::Device::id);
  if (device != engine_.devices().end() && device->usable() && told_.emplace(card, news).second)
    log_.notice("{} {}", label(*device), news);
}

}  // namespace stoker::client::claims
