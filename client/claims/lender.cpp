#include "client/claims/lender.h"

#include <algorithm>

#include "client/runner/process_tree.h"

namespace stoker::client::claims {
namespace {

/// Leaves a second of the five that are promised for the process to die.
constexpr Seconds kTimeToQuitForBatch{4};
constexpr Seconds kHurryEvery{0.5};
/// A script that runs one batch after another should not have tasks restored and parked in between.
constexpr Seconds kGapBetweenBatches{2};

}  // namespace

Lender::Lender(Loop& loop, Engine& engine, Log log, Path folder)
    : loop_(loop),
      engine_(engine),
      log_(std::move(log)),
      board_(loop, std::move(folder), log_, [this] { review(); }),
      timer_(loop, [this] { review(); }),
      ancestors_(ancestors_of(::getpid())) {
  engine_.on_devices = [this] {
    board_.set_cards(engine_.devices());
    review();
  };
  engine_.on_cards_wanted = [this](const std::vector<coproc::DeviceId>& cards) {
    in_use_ = cards;
    review();
  };
}

void Lender::review() {
  note_claims();
  post_uses();
  const Instant now = loop_.uptime();
  Instant next = Instant::max();
  sched::Claims claims;
  for (const auto& [card, loan] : loans_) {
    claims.taken[card] =
        fmt::format("the card is left to a batch ({}), until that is done with it", loan.borrower);
    if (loan.ends) {
      next = std::min(next, *loan.ends);
    } else if (std::ranges::count(in_use_, card) > 0) {
      const Instant due = loan.since + kTimeToQuitForBatch;
      if (now >= due) hurry_off(card);
      next = std::min(next, now >= due ? now + kHurryEvery : due);
    }
  }
  next == Instant::max() ? timer_.stop() : timer_.start(next - now);
  if (std::exchange(claims_, claims) == claims) return;
  engine_.scheduler().set_claims(std::move(claims), loop_.moment());
  engine_.reconsider();
}

void Lender::note_claims() {
  const Instant now = loop_.uptime();
  for (auto& [card, loan] : loans_) loan.ends = loan.ends.value_or(now + kGapBetweenBatches);
  for (const Notice& notice : board_.read()) {
    // A daemon that is itself a batch's task works for that batch.
    if (notice.role != Role::kClaim || std::ranges::count(ancestors_, notice.pid) > 0) continue;
    const auto [loan, is_new] = loans_.try_emplace(notice.card, Loan{now});
    loan->second = {loan->second.since, notice.author()};
    if (is_new) tell(notice.card, fmt::format("is left to a batch ({})", notice.author()));
  }
  std::erase_if(loans_, [&](const auto& one) {
    const bool over = one.second.ends && *one.second.ends <= now;
    if (over) tell(one.first, "is taken back from the batch");
    return over;
  });
}

void Lender::post_uses() {
  Board::Postings notices;
  for (const coproc::DeviceId card : in_use_) {
    notices.emplace(card, Role::kUse);
    if (loans_.contains(card)) notices.emplace(card, Role::kLeaving);
  }
  board_.post(notices);
}

void Lender::hurry_off(coproc::DeviceId card) {
  for (const TaskId id : engine_.active_tasks()) {
    const auto task = engine_.status(id);
    if (task && task->phase == TaskStatus::Phase::kStopping && std::ranges::count(task->cards, card) > 0)
      engine_.kill_app(id);
  }
}

void Lender::tell(coproc::DeviceId card, const std::string& news) const {
  const auto device = std::ranges::find(engine_.devices(), card, &coproc::Device::id);
  if (device != engine_.devices().end()) log_.info("{} {}", label(*device), news);
}

}  // namespace stoker::client::claims
