#include "client/settings/check/unmatched_rules.h"

#include <algorithm>
#include <cmath>

#include "client/settings/rules.h"

namespace stoker::client {
namespace {

/// "did you mean A?" or "it has A, B", for a name that is not among `names`.
std::string choose_among(std::string_view typed, const std::set<std::string>& names, std::string_view lead) {
  const std::vector<std::string_view> views{names.begin(), names.end()};
  if (const auto meant = closest_name(typed, views)) return fmt::format("did you mean \"{}\"?", *meant);
  std::vector<std::string> quoted;
  for (const std::string& name : names) quoted.push_back(fmt::format("\"{}\"", name));
  return fmt::format("{} {}", lead, join(quoted, ", "));
}

class UnmatchedRuleFinder {
 public:
  UnmatchedRuleFinder(const Settings& settings, std::span<const coproc::Device> devices,
                      std::span<const KnownProject> projects)
      : settings_(settings), devices_(devices), projects_(projects) {}

  std::vector<Diagnostic> find() {
    check_options(settings_.options);
    for (const auto& [project, file] : settings_.app_configs) check_app_config(project, file);
    for (const config::CardSettings& card : settings_.stoker.cards) check_card(card);
    for (const config::ShareSettings& share : settings_.stoker.shares)
      check_work(share.project, "", share.where);
    for (const config::ConfinementSettings& rule : settings_.stoker.confinements)
      check_work(rule.project, rule.app, rule.where);
    return std::move(found_);
  }

 private:
  [[nodiscard]] std::size_t cards_like(const sched::CardPattern& pattern) const {
    return std::ranges::count_if(devices_,
                                 [&](const coproc::Device& device) { return matches(pattern, device); });
  }

  /// The line of the element that holds `value`, within the block that begins at `block`.
  [[nodiscard]] SourceLine line_of(std::string_view value, const SourceLine& block) const {
    if (!settings_.files.contains(block.file)) return block;
    const auto& taken = settings_.files.at(block.file).findings.taken;
    const auto found = std::ranges::find_if(
        taken, [&](const xml::Taken& one) { return one.where.line >= block.line && one.value == value; });
    return found != taken.end() ? found->where : block;
  }

  void check_number(const sched::CardPattern& pattern, const SourceLine& where) {
    if (cards_like({}) == 0 || cards_like(pattern) > 0) return;
    std::vector<std::string> numbers;
    for (int number = 0; number < std::ssize(devices_); ++number) {
      if (cards_like({.vendor = pattern.vendor, .number = number}) > 0)
        numbers.push_back(std::to_string(number));
    }
    if (numbers.empty())
      return found_.push_back({where, "this host has no card of that make", "see `stoker devices`"});
    found_.push_back(
        {where, fmt::format("no card has the number {}", pattern.number.value_or(0)),
         fmt::format("write one of {}; `stoker devices` shows which is which", join(numbers, ", "))});
  }

  void check_count(const config::Located<double>& gpus, std::string_view element) {
    const std::size_t cards = cards_like({});
    if (cards == 0 || gpus.value <= static_cast<double>(cards)) return;
    found_.push_back({gpus.where,
                      fmt::format("<{}> asks for {} cards for each task, but this host has {}", element,
                                  gpus.value, cards),
                      fmt::format("write {} or less, or {:.2f} for {} tasks on one card", cards,
                                  std::floor(100 / gpus.value) / 100, gpus.value)});
  }

  /// Returns the classes of the app, if it is known.
  std::optional<std::set<std::string>> check_work(const std::string& project, const std::string& app,
                                                  const SourceLine& block) {
    std::set<std::string> urls;
    std::set<std::string> apps;
    bool attached = false;
    bool all_known = !project.empty();  // Any app may yet come as a local batch.
    for (const KnownProject& known : projects_) {
      urls.insert(known.project.url);
      if (!sched::matches(project, known.project)) continue;
      if (known.classes.contains(app)) return known.classes.at(app);
      attached = true;
      all_known = all_known && !known.classes.empty();
      for (const auto& [name, classes] : known.classes) apps.insert(name);
    }
    const auto other_case = [&](const std::string& name) { return lower_case(name) == lower_case(app); };
    if (!attached && !urls.empty() && project != "local") {
      found_.push_back({line_of(project, block), fmt::format("no attached project is \"{}\"", project),
                        choose_among(project, urls, "write one of")});
    } else if (attached && !app.empty() && (all_known || std::ranges::any_of(apps, other_case))) {
      found_.push_back({line_of(app, block), fmt::format("the project has sent no app \"{}\"", app),
                        choose_among(app, apps, "so far it has sent")});
    }
    return std::nullopt;
  }

  void check_options(const config::ClientOptions& options) {
    for (const sched::Exclusion& rule : settings_.rules.exclusions) {
      if (rule.cards.number && rule.work.project.empty()) check_number(rule.cards, rule.where);
    }
    for (const config::ExcludeGpu& rule : options.exclude_gpu) {
      check_work(rule.url, rule.app, rule.where);
      check_number(pattern_of(rule),
                   line_of(rule.device_num >= 0 ? std::to_string(rule.device_num) : rule.type, rule.where));
    }
  }

  void check_app_config(const std::string& project, const config::AppConfig& file) {
    // The folder of a detached project may stay behind.
    const bool attached = std::ranges::any_of(
        projects_, [&](const KnownProject& known) { return sched::matches(project, known.project); });
    for (const config::AppSettings& app : file.apps) {
      if (attached) check_work(project, app.name, app.where);
      if (app.gpu_versions && app.gpu_versions->gpu_usage)
        check_count(*app.gpu_versions->gpu_usage, "gpu_usage");
    }
    for (const config::VersionSettings& version : file.app_versions) {
      check_count(version.ngpus, "ngpus");
      const auto classes = attached ? check_work(project, version.app_name, version.where) : std::nullopt;
      if (!classes || classes->contains(version.plan_class)) continue;
      const bool named = !version.plan_class.empty();
      found_.push_back(
          {named ? line_of(version.plan_class, version.where) : version.where,
           named ? fmt::format("{} has no version of plan class \"{}\"", version.app_name, version.plan_class)
                 : fmt::format("{} has no version without a plan class", version.app_name),
           choose_among(version.plan_class, *classes, "so far it has")});
    }
  }

  void check_card(const config::CardSettings& card) {
    if (cards_like({}) > 0 && cards_like(pattern_of(card)) == 0) {
      found_.push_back({card.id    ? card.id->where
                        : card.pci ? card.pci->where
                                   : card.model->where,
                        "no card of this host is as this <card> says",
                        "copy its id, address or name from `stoker devices`"});
    }
    for (const auto* list : {&card.allow, &card.deny}) {
      for (const config::WorkChoice& work : *list) check_work(work.project, work.app, work.where);
    }
    for (const config::TasksOnCard& tasks : card.tasks) check_work(tasks.project, tasks.app, card.where);
  }

  const Settings& settings_;
  std::span<const coproc::Device> devices_;
  std::span<const KnownProject> projects_;
  std::vector<Diagnostic> found_;
};

}  // namespace

std::vector<Diagnostic> unmatched_rules(const Settings& settings, std::span<const coproc::Device> devices,
                                        std::span<const KnownProject> projects) {
  return UnmatchedRuleFinder{settings, devices, projects}.find();
}

bool has_rules_for_cards(const Settings& settings) {
  const auto several = [](const sched::UsageRule& rule) { return rule.gpus > 1; };
  return !settings.stoker.cards.empty() || !settings.rules.exclusions.empty() ||
         std::ranges::any_of(settings.rules.usages, several);
}

}  // namespace stoker::client
