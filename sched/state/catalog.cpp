#include "sched/state/catalog.h"

#include <fmt/format.h>

namespace stoker::sched::policy {
namespace {

void apply_share_rules(const Rules& rules, KnownProject& project) {
  project.share.fill(project.facts.resource_share);
  project.share_rule.reset();
  for (const ShareRule& rule : rules.shares) {
    if (!matches(rule.project, project.facts)) continue;
    project.share = {rule.cpu.value_or(project.share[kCpuSide]), rule.gpu.value_or(project.share[kGpuSide])};
    project.share_rule = rule.where;
  }
}

}  // namespace

void Catalog::put_project(Project project) {
  const ProjectId id = project.id;
  if (project.name.empty()) project.name = project.url;
  projects_[id].facts = std::move(project);
  stale_ = true;
}

void Catalog::remove_project(ProjectId id) { projects_.erase(id); }

void Catalog::put_version(AppVersion version) {
  const VersionId id = version.id;
  versions_[id].facts = std::move(version);
  stale_ = true;
}

void Catalog::remove_version(VersionId id) {
  versions_.erase(id);
  stale_ = true;
}

void Catalog::refresh(const Host& host, const Rules& rules, std::span<const Card> cards,
                      const std::function<Tuned(const Offer&)>& tune) {
  std::vector<coproc::Device> devices;
  for (const Card& card : cards) devices.push_back(card.device);
  for (auto& [id, known] : projects_) apply_share_rules(rules, known);
  for (auto& [id, known] : versions_) {
    make_offers(known, project(known.facts.project).facts, {host, rules, cards, devices, tune});
  }
  stale_ = false;
  ++revision_;
}

const Version* Catalog::version(VersionId id) const {
  const auto found = versions_.find(id);
  return found != versions_.end() ? &found->second : nullptr;
}

const Offer* Catalog::offer(VersionId id, DeviceId place, bool alone) const {
  const Version* known = version(id);
  if (known == nullptr) return nullptr;
  const auto found = std::ranges::find(known->offers, place, &Offer::place);
  return found != known->offers.end() && !found->refusal ? known->on(found->card, alone) : nullptr;
}

std::string Catalog::label(VersionId id) const {
  const Version* known = version(id);
  if (known == nullptr) return "the app";
  const AppVersion& facts = known->facts;
  std::string text = "app " + facts.app_name;
  if (!facts.plan_class.name.empty()) text += fmt::format(" ({})", facts.plan_class.name);
  const Project& owner = project(facts.project).facts;
  return owner.traits.named_with_apps ? fmt::format("{} of {}", text, owner.name) : text;
}

void Catalog::check(Faults& faults) const {
  for (const auto& [id, known] : versions_) {
    if (!projects_.contains(known.facts.project))
      faults.push_back(fmt::format("version {} has no project", raw(id)));
  }
}

}  // namespace stoker::sched::policy
