#include "client/history/cards/card_book.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace stoker::client::history {

void CardBook::begin(TaskId task, Worker worker, Instant now) {
  advance(now);
  working_.insert_or_assign(task, Account{std::move(worker), now});
}

bool CardBook::cease(TaskId task, Instant now) {
  if (!working_.contains(task)) return false;
  advance(now);
  ceased_.push_back(std::move(working_.extract(task).mapped()));
  return true;
}

void CardBook::advance(Instant now) {
  const Seconds passed = now - std::exchange(at_, now);
  const auto credit = [&](Account& account, std::size_t among) {
    const Seconds share = passed / static_cast<double>(among);
    account.until = now;
    account.owed.held += passed;
    account.owed.share += share;
    account.share += share;
    if (among == 1) account.alone += passed;
  };
  if (working_.empty()) credit(idle_, 1);
  for (auto& [task, account] : working_) credit(account, working_.size());
}

void CardBook::each_account(const std::function<void(Account&)>& visit) {
  visit(idle_);
  for (Account& account : ceased_) visit(account);
  for (auto& [task, account] : working_) visit(account);
}

void CardBook::divide(const std::optional<Energy>& energy, Instant now) {
  advance(now);
  const Seconds window = now - std::exchange(window_from_, now);
  each_account([&](Account& account) {
    const Seconds share = std::exchange(account.share, {});
    const Seconds alone = std::exchange(account.alone, {});
    if (!energy || share <= Seconds{}) return;
    const double joules = energy->joules * (share / window);
    account.owed.joules = account.owed.joules.value_or(0) + joules;
    // It cannot be wrong by more than what the card used while it was not alone.
    const double others = energy->joules * (1 - alone / window);
    account.owed.doubt += energy->counted ? std::clamp(others, 0.0, joules) : joules;
  });
}

void CardBook::drain(Moment now, const GainOf& gain_of, std::vector<Charge>& charges) {
  advance(now.uptime);
  each_account([&](Account& account) {
    if (account.owed.held <= Seconds{} && !account.owed.joules) return;
    Charge& charge = charges.emplace_back(std::exchange(account.owed, {}));
    charge.card = card_;
    charge.task = account.worker.label;
    charge.until = now.date - (now.uptime - account.until);
    if (&account == &idle_ || charge.share <= Seconds{}) return;
    const auto at_once = static_cast<int>(std::lround(charge.held / charge.share));
    charge.gain = gain_of(account.worker.version, {at_once, account.worker.mps_percent});
  });
  std::erase_if(ceased_, [](const Account& account) { return account.share <= Seconds{}; });
}

}  // namespace stoker::client::history
