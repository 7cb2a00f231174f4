// stoker.xml: the settings that BOINC has no word for. They are kept apart so that BOINC's files stay valid
// for BOINC. Members are named after the elements.
#pragma once

#include "config/hook_settings.h"
#include "config/tables.h"

namespace stoker::config {

/// A project, an app, or one project's app.
struct WorkChoice {
  std::string project;
  std::string app;
  SourceLine where;

  [[nodiscard]] static const xml::Fields<WorkChoice>& fields();
  void check(const xml::Element& element, xml::Findings& findings) const;
};

struct TasksOnCard {
  std::string project;
  std::string app;
  std::optional<Located<int>> at_once;
  std::optional<Located<int>> at_most;

  [[nodiscard]] static const xml::Fields<TasksOnCard>& fields();
  void check(const xml::Element& element, xml::Findings& findings) const;
};

/// Applies to the cards that agree with all of `id`, `pci` and `model` that it has.
struct CardSettings {
  std::optional<Located<std::string>> id;
  std::optional<Located<std::string>> pci;
  std::optional<Located<std::string>> model;
  Located<bool> disabled;
  std::vector<WorkChoice> allow;
  std::vector<WorkChoice> deny;
  std::vector<TasksOnCard> tasks;
  std::optional<Located<double>> pause_at_celsius;
  std::optional<double> resume_at_celsius;
  std::optional<Located<bool>> yield;
  double yield_quiet_seconds = 60;
  SourceLine where;

  [[nodiscard]] static const xml::Fields<CardSettings>& fields();
  void check(const xml::Element& element, xml::Findings& findings) const;
};

struct ShareSettings {
  std::string project;
  std::optional<double> cpu;
  std::optional<double> gpu;
  SourceLine where;

  [[nodiscard]] static const xml::Fields<ShareSettings>& fields();
};

/// Opens more of the host's files to a project, an app, or all.
struct ConfinementSettings {
  std::string project;
  std::string app;
  std::vector<std::string> read;
  std::vector<std::string> write;
  SourceLine where;

  [[nodiscard]] static const xml::Fields<ConfinementSettings>& fields();
  void check(const xml::Element& element, xml::Findings& findings) const;
};

struct StokerConfig {
  std::vector<CardSettings> cards;
  std::vector<ShareSettings> shares;
  bool separate_shares = false;
  bool tune = true;
  bool mps = true;
  bool park = true;
  bool standby = true;
  bool pin_cpus = false;
  bool isolate_cards = false;
  double hung_after_minutes = 60;
  bool restart_hung = false;
  bool force_device_flag = false;
  std::vector<WorkChoice> force_device_flag_for;
  std::vector<ConfinementSettings> confinements;
  std::vector<WorkChoice> unconfined;
  int metrics_port = 0;
  std::vector<HookSettings> hooks;
  int history_days = 365;
  int history_megabytes = 64;

  [[nodiscard]] static const xml::Fields<StokerConfig>& fields();
};

/// Nothing if the text is not such a file at all. Mistakes go to `findings`, and the rest counts.
[[nodiscard]] std::optional<StokerConfig> read_stoker_config(std::string_view text, xml::Findings& findings);

}  // namespace stoker::config
