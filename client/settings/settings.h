// All of the user's settings in one data directory, read in one go.
//
// A reload makes a new value and leaves no trace of the old, so that removing a file undoes it. Only a file
// that cannot be read at all keeps its last good content: a slip of the editor must not lift every limit.
#pragma once

#include <map>

#include "base/files.h"
#include "config/app_config.h"
#include "config/cc_config.h"
#include "config/preferences.h"
#include "config/stoker_config.h"
#include "sched/rules.h"

namespace stoker::client {

struct Settings {
  config::ClientOptions options;
  config::Preferences preferences;
  config::StokerConfig stoker;
  std::map<std::string, config::AppConfig> app_configs;  ///< By the name of the project's folder.
  sched::Rules rules;
  std::vector<Diagnostic> mistakes;

  /// The part of the `whole` machine that tasks may use.
  [[nodiscard]] sched::Host usable_part(sched::Host whole) const;
  [[nodiscard]] bool forces_device_flag(const sched::Project& project,
                                        const sched::AppVersion& version) const;
  [[nodiscard]] bool runs_unconfined(const sched::Project& project, const sched::AppVersion& version) const;
  [[nodiscard]] bool reports_at_once(const sched::Project& project, const sched::AppVersion& version) const;
};

[[nodiscard]] Settings load_settings(const Path& data_dir, const Settings& before = {},
                                     const config::VenueOf& venue_of = {});

}  // namespace stoker::client
