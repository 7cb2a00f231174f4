#include "config/stoker_config.h"

#include <algorithm>
#include <cctype>

namespace stoker::config {
namespace {

xml::FieldSpec repeated(std::string_view name, std::string_view help) {
  return {.name = name, .help = help, .repeats = true};
}

constexpr std::string_view kProjectHelp = "A project's URL or name, or \"local\".";
constexpr std::string_view kAppHelp = "An app's short name.";

}  // namespace

const xml::Fields<WorkChoice>& WorkChoice::fields() {
  static const xml::Fields<WorkChoice> table{
      selector_field("project", kProjectHelp, &WorkChoice::project),
      selector_field("app", kAppHelp, &WorkChoice::app),
  };
  return table;
}

void WorkChoice::check(const xml::Element& element, xml::Findings& findings) const {
  if (!element.children.empty()) return;
  findings.add(element, fmt::format("<{}> names no work", element.name), "put <project> or <app> in it");
}

const xml::Fields<TasksOnCard>& TasksOnCard::fields() {
  static const xml::Fields<TasksOnCard> table{
      selector_field("project", kProjectHelp, &TasksOnCard::project),
      selector_field("app", kAppHelp, &TasksOnCard::app),
      {{"at_once", "Each task takes this part of the card: 3 for a third.", 1, 1000}, &TasksOnCard::at_once},
      {{"at_most", "The most of these tasks on the card; others may fill the rest.", 1},
       &TasksOnCard::at_most},
  };
  return table;
}

void TasksOnCard::check(const xml::Element& element, xml::Findings& findings) const {
  if (element.find("at_once") != nullptr || element.find("at_most") != nullptr) return;
  findings.add(element, "<tasks> gives no number", "put <at_once> or <at_most> in it");
}

const xml::Fields<CardSettings>& CardSettings::fields() {
  using C = CardSettings;
  static const xml::Fields<C> table{
      selector_field("id", "The card's id, as `stoker devices` shows it.", &C::id),
      selector_field("pci", "Its PCI address.", &C::pci),
      selector_field("model", "Words from its name, such as \"RTX 4090\".", &C::model),
      {{"disabled", "Run nothing on it."}, &C::disabled},
      {repeated("allow", "Run only this work on it."), &C::allow},
      {repeated("deny", "Keep this work off it."), &C::deny},
      {repeated("tasks", "How many tasks share it."), &C::tasks},
      {{"pause_at_celsius", "Halt its tasks in memory at this temperature.", 20, 125}, &C::pause_at_celsius},
      {{"resume_at_celsius", "Let them go on at this one. Without it, 8 degrees lower.", 10, 125},
       &C::resume_at_celsius},
      {{"yield", "Leave it to any other program that begins to use it."}, &C::yield},
      {{"yield_quiet_seconds", "Take it again after it has been quiet for this long.", 5, 1e6},
       &C::yield_quiet_seconds},
  };
  return table;
}

void CardSettings::check(const xml::Element& element, xml::Findings& findings) const {
  // Names are compared by their words, and every name has none.
  if (model &&
      std::ranges::none_of(model->value, [](unsigned char c) { return c >= 0x80 || std::isalnum(c) != 0; })) {
    findings.add(*element.find("model"), fmt::format("<model> cannot be \"{}\"", model->value),
                 "write words from the card's name, or leave <model> out to mean every card");
  }
  for (const auto& [detail, lead] :
       {std::pair{"resume_at_celsius", "pause_at_celsius"}, std::pair{"yield_quiet_seconds", "yield"}}) {
    if (element.find(detail) == nullptr || element.find(lead) != nullptr) continue;
    findings.add(*element.find(detail), fmt::format("<{}> does nothing by itself", detail),
                 fmt::format("add <{}> to this <card>", lead));
  }
  if (pause_at_celsius && resume_at_celsius >= pause_at_celsius->value) {
    findings.add(*element.find("resume_at_celsius"), "<resume_at_celsius> is not below <pause_at_celsius>",
                 "lower it");
  }
}

const xml::Fields<ShareSettings>& ShareSettings::fields() {
  static const xml::Fields<ShareSettings> table{
      {{.name = "project", .help = kProjectHelp, .required = true}, &ShareSettings::project},
      {{"cpu", "Its resource share of the CPUs. 0 makes it a backup.", 0, 1e9}, &ShareSettings::cpu},
      {{"gpu", "Its resource share of the cards. 0 makes it a backup.", 0, 1e9}, &ShareSettings::gpu},
  };
  return table;
}

const xml::Fields<ConfinementSettings>& ConfinementSettings::fields() {
  using C = ConfinementSettings;
  static const xml::Fields<C> table{
      selector_field("project", "A project's URL or name.", &C::project),
      selector_field("app", kAppHelp, &C::app),
      {repeated("read", "A file or folder to read and execute, by its full path."), &C::read},
      {repeated("write", "One to write to as well."), &C::write},
  };
  return table;
}

void ConfinementSettings::check(const xml::Element& element, xml::Findings& findings) const {
  if (read.empty() && write.empty())
    findings.add(element, "<confinement> opens nothing", "put <read> or <write> in it");
  for (const xml::Element& child : element.children) {
    if ((child.name != "read" && child.name != "write") || child.text.starts_with('/')) continue;
    findings.add(child, fmt::format("<{}> does not hold a full path", child.name), "begin it with /");
  }
}

const xml::Fields<StokerConfig>& StokerConfig::fields() {
  using S = StokerConfig;
  static const xml::Fields<S> table{
      {repeated("card", "Rules for some cards, or for all if it names none."), &S::cards},
      {repeated("share", "A project's own shares of CPUs and cards."), &S::shares},
      {{"separate_shares", "Balance CPUs and cards each by themselves."}, &S::separate_shares},
      {{"tune", "Find by measurement how many tasks should share each card."}, &S::tune},
      {{"mps", "Let tuning run tasks under NVIDIA's MPS."}, &S::mps},
      {{"park", "Park a CUDA task that must leave its card, so that it loses no work."}, &S::park},
      {{"standby", "Start the next task before its card is free."}, &S::standby},
      {{"pin_cpus", "Keep a GPU task on the CPUs near its card."}, &S::pin_cpus},
      {{"isolate_cards", "Hide the other cards from a task."}, &S::isolate_cards},
      {{"hung_after_minutes", "Flag a task that shows no life for this long. 0 is never.", 0, 1e6},
       &S::hung_after_minutes},
      {{"restart_hung", "Restart such a task from its checkpoint."}, &S::restart_hung},
      {{"force_device_flag", "Pass --device to every project's GPU apps."}, &S::force_device_flag},
      {repeated("force_device_flag_for", "The same for some apps only."), &S::force_device_flag_for},
      {repeated("confinement",
                "More that a project's or app's confined tasks may reach, or all if it names none."),
       &S::confinements},
      {repeated("unconfined", "A project or app that may read and write all that the daemon can."),
       &S::unconfined},
      {{"metrics_port", "Serve Prometheus metrics on this port of 127.0.0.1. 0 is off.", 0, 65535},
       &S::metrics_port},
      {repeated("hook", "A program of yours to run when a card or an app is in trouble."), &S::hooks},
      {{"history_days", "How long the history keeps each task. 0 switches the history off.", 0, 3650},
       &S::history_days},
      {{"history_megabytes", "The history's greatest size. The oldest tasks go first, and their totals stay.",
        1, 65536},
       &S::history_megabytes},
  };
  return table;
}

std::optional<StokerConfig> read_stoker_config(std::string_view text, xml::Findings& findings) {
  return read_record<StokerConfig>(text, "stoker", findings);
}

}  // namespace stoker::config
