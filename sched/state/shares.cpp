#include "sched/state/shares.h"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

namespace stoker::sched::policy {
namespace {

/// The part of a card's peak that apps typically reach. BOINC's figure, so that shares mean the same.
constexpr double kCardEfficiency = 0.2;

Side charged_side(const Process& process) { return process.released() ? kCpuSide : process.side(); }

/// Tuned tasks keep all others off their card, so they pay for the whole of it, however few they are.
class Rates {
 public:
  explicit Rates(const std::map<TaskId, Process>& processes) {
    for (const auto& [id, process] : processes) {
      if (process.tuned && process.computes) shares_[process.place()] += process.share();
    }
  }

  [[nodiscard]] double of(const Process& process) const {
    return process.tuned && process.computes ? process.rate / shares_.at(process.place()) : process.rate;
  }

 private:
  std::map<DeviceId, double> shares_;
};

}  // namespace

double card_charge_rate(double peak_flops) { return kCardEfficiency * peak_flops; }

double charge_rate(const Offer& offer) {
  return offer.card != nullptr ? card_charge_rate(offer.peak) * offer.share() : offer.peak;
}

bool sides_are_separate(const Rules& rules) { return rules.separate_shares || !rules.shares.empty(); }

void ProjectShares::open_account(ProjectId id, const Catalog& catalog) {
  if (accounts_.contains(id)) return;
  const Project* behind = nullptr;
  const auto level = [&](const Project& project) {
    const PerSide<double>& used = accounts_.at(project.id).used;
    return (used[kCpuSide] + used[kGpuSide]) / project.resource_share;
  };
  for (const auto& [other_id, other] : catalog.projects()) {
    if (other_id == id || other.facts.resource_share <= 0 || level(other.facts) == 0) continue;
    if (behind == nullptr || level(other.facts) < level(*behind)) behind = &other.facts;
  }
  PerSide<double> used{};
  if (behind != nullptr) {
    used = accounts_.at(behind->id).used;
    for (double& amount : used) amount *= catalog.project(id).facts.resource_share / behind->resource_share;
  }
  accounts_[id].used = used;
}

void ProjectShares::charge(const std::map<TaskId, Process>& processes, Seconds passed) {
  if (passed <= Seconds{}) return;
  const double lifetime = rules_.share_half_life.count() / std::numbers::ln2;
  const double faded = -std::expm1(-passed.count() / lifetime);
  for (auto& [id, account] : accounts_) {
    for (double& amount : account.used) amount *= 1 - faded;
  }
  const Rates rates{processes};
  for (const auto& [id, process] : processes) {
    if (!process.works()) continue;
    accounts_.at(process.entry->task.project).used[charged_side(process)] +=
        rates.of(process) * lifetime * faded;
  }
}

void ProjectShares::recount(const std::map<TaskId, Process>& processes) {
  for (auto& [id, account] : accounts_) account.rate = {};
  for (const auto& [id, process] : processes) {
    if (process.works() || process.phase == Phase::kStandby) count(process);
  }
}

void ProjectShares::count(const Process& process) {
  accounts_.at(process.entry->task.project).rate[charged_side(process)] += process.rate;
}

double ProjectShares::used_by(const KnownProject& project, Side side) const {
  return on_side(accounts_.at(project.facts.id).used, side);
}

double ProjectShares::recent_credit(const KnownProject& project) const {
  constexpr double kDailyCreditForOneFlops = 200 / 1e9;
  const PerSide<double>& used = accounts_.at(project.facts.id).used;
  return (used[kCpuSide] + used[kGpuSide]) * std::numbers::ln2 / rules_.share_half_life.count() *
         kDailyCreditForOneFlops;
}

double ProjectShares::standing(const KnownProject& project, Side side, double more) const {
  const Account& account = accounts_.at(project.facts.id);
  const double ahead = on_side(account.rate, side) * rules_.time_slice.count();
  return (on_side(account.used, side) + ahead + more) / (project.share[side] > 0 ? project.share[side] : 1);
}

std::set<ProjectId> ProjectShares::projects() const {
  std::set<ProjectId> ids;
  for (const auto& [id, account] : accounts_) ids.insert(id);
  return ids;
}

std::string ProjectShares::to_text() const {
  std::string text;
  for (const auto& [id, account] : accounts_) {
    text += fmt::format("used {} {} {}\n", raw(id), account.used[kCpuSide], account.used[kGpuSide]);
  }
  return text;
}

void ProjectShares::load(const StoredLine& line) {
  if (line.kind == "used" && line.numbers.size() >= 2)
    accounts_[ProjectId{line.id}].used = {line.numbers[0], line.numbers[1]};
}

double ProjectShares::on_side(const PerSide<double>& values, Side side) const {
  return sides_are_separate(rules_) ? values[side] : values[kCpuSide] + values[kGpuSide];
}

}  // namespace stoker::sched::policy
