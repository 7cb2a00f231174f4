#include "client/settings/rules.h"

namespace stoker::client {
namespace {

using coproc::Vendor;
using sched::CardPattern;
using sched::Rules;
using sched::WorkPattern;

std::optional<Vendor> vendor_named(std::string_view type) {
  if (type.empty()) return std::nullopt;
  return type == "NVIDIA" ? Vendor::kNvidia : type == "ATI" ? Vendor::kAmd : Vendor::kIntel;
}

void add_options(const config::ClientOptions& options, Rules& rules) {
  if (options.no_gpus.value) rules.exclusions.push_back({.where = options.no_gpus.where});
  if (options.use_all_gpus && !options.use_all_gpus->value)
    rules.best_cards_only = options.use_all_gpus->where;
  for (const auto& [vendor, numbers] : {std::pair{Vendor::kNvidia, &options.ignore_nvidia_dev},
                                        std::pair{Vendor::kAmd, &options.ignore_ati_dev},
                                        std::pair{Vendor::kIntel, &options.ignore_intel_dev}}) {
    for (const auto& number : *numbers) {
      rules.exclusions.push_back({{.vendor = vendor, .number = number.value}, {}, number.where});
    }
  }
  for (const config::ExcludeGpu& rule : options.exclude_gpu) {
    rules.exclusions.push_back({pattern_of(rule), {rule.url, rule.app}, rule.where});
  }
  if (options.rec_half_life_days > 0) rules.share_half_life = Seconds{options.rec_half_life_days * 86400};
}

void add_preferences(const config::Preferences& preferences, Rules& rules) {
  const double minutes = preferences.cpu_scheduling_period_minutes;
  if (minutes > 0.001) rules.time_slice = Seconds{minutes * 60};
  rules.leave_in_memory = preferences.leave_apps_in_memory;
  rules.min_buffer = Seconds{preferences.work_buf_min_days * 86400};
  rules.extra_buffer = Seconds{preferences.work_buf_additional_days * 86400};
}

void add_app_config(const std::string& project, const config::AppConfig& file, Rules& rules) {
  const auto add_limit = [&](const config::Located<int>& most, const std::string& app) {
    if (most.value > 0) rules.limits.push_back({{project, app}, most.value, std::nullopt, most.where});
  };
  add_limit(file.project_max_concurrent, "");
  for (const config::AppSettings& app : file.apps) {
    add_limit(app.max_concurrent, app.name);
    if (!app.gpu_versions) continue;
    const auto& [gpus, cpus, where] = *app.gpu_versions;
    rules.usages.push_back({{project, app.name},
                            CardPattern{},
                            gpus ? std::optional{gpus->value} : std::nullopt,
                            cpus,
                            std::nullopt,
                            gpus ? gpus->where : where});
  }
  for (const config::VersionSettings& version : file.app_versions) {
    sched::UsageRule rule{.work = {project, version.app_name, version.plan_class}, .where = version.where};
    if (version.ngpus.value > 0)
      std::tie(rule.gpus, rule.where) = std::pair{version.ngpus.value, version.ngpus.where};
    if (version.avg_ncpus > 0) rule.cpus = version.avg_ncpus;
    if (!version.cmdline.empty()) rule.cmdline = version.cmdline;
    rules.usages.push_back(std::move(rule));
  }
}

void add_card(const config::CardSettings& card, const CardPattern& cards, Rules& rules) {
  if (card.disabled.value) rules.exclusions.push_back({cards, {}, card.disabled.where});
  if (const auto& pause_at = card.pause_at_celsius) {
    rules.ceilings.push_back(
        {cards, pause_at->value, card.resume_at_celsius.value_or(pause_at->value - 8), pause_at->where});
  }
  if (card.yield)
    rules.yieldings.push_back(
        {cards, card.yield->value, Seconds{card.yield_quiet_seconds}, card.yield->where});
  for (const config::WorkChoice& work : card.deny) {
    rules.exclusions.push_back({cards, {work.project, work.app}, work.where});
  }
  if (!card.allow.empty()) rules.allowances.push_back({cards, {}, card.allow.front().where});
  for (const config::WorkChoice& work : card.allow)
    rules.allowances.back().only.push_back({work.project, work.app});
  for (const config::TasksOnCard& tasks : card.tasks) {
    const WorkPattern work{tasks.project, tasks.app};
    if (tasks.at_once) {
      rules.usages.push_back(
          {.work = work, .on = cards, .gpus = 1.0 / tasks.at_once->value, .where = tasks.at_once->where});
    }
    if (tasks.at_most) rules.limits.push_back({work, tasks.at_most->value, cards, tasks.at_most->where});
  }
}

void add_stoker_config(const config::StokerConfig& file, Rules& rules) {
  for (const config::CardSettings& card : file.cards) add_card(card, pattern_of(card), rules);
  for (const config::ShareSettings& share : file.shares) {
    rules.shares.push_back({share.project, share.cpu, share.gpu, share.where});
  }
  rules.separate_shares = file.separate_shares;
  rules.tune = file.tune;
  rules.mps = file.mps;
  rules.park = file.park;
  rules.standby = file.standby;
  rules.pin_cpus = file.pin_cpus;
  rules.isolate = file.isolate_cards;
  rules.hung_after = Seconds{file.hung_after_minutes * 60};
  rules.restart_hung = file.restart_hung;
}

}  // namespace

CardPattern pattern_of(const config::ExcludeGpu& rule) {
  CardPattern cards{.vendor = vendor_named(rule.type)};
  if (rule.device_num >= 0) cards.number = rule.device_num;
  return cards;
}

CardPattern pattern_of(const config::CardSettings& card) {
  CardPattern pattern;
  if (card.model) pattern.model = card.model->value;
  if (card.id) pattern.id = coproc::parse_device_id(card.id->value);
  if (card.pci) pattern.pci = coproc::parse_pci_address(card.pci->value);
  return pattern;
}

Rules make_rules(const Settings& settings) {
  Rules rules;
  add_options(settings.options, rules);
  add_preferences(settings.preferences, rules);
  for (const auto& [project, file] : settings.app_configs) add_app_config(project, file, rules);
  add_stoker_config(settings.stoker, rules);  // Last, since a rule for one card is the more exact.
  return rules;
}

}  // namespace stoker::client
