// A `<hook>` of stoker.xml: a command of the user's, to be run when something needs their attention.
#pragma once

#include <array>

#include "config/tables.h"

namespace stoker::config {

constexpr std::string_view kCardSetAside = "card_set_aside";
constexpr std::string_view kAppFailing = "app_failing";
constexpr std::string_view kCardIdle = "card_idle";
inline constexpr std::array kHookEvents{kCardSetAside, kAppFailing, kCardIdle};
constexpr std::string_view kMessagePlaceholder = "{message}";

struct HookSettings {
  std::string command;
  std::vector<std::string> arguments;
  std::vector<std::string> on;  ///< Empty for every event.
  double idle_minutes = 30;
  double timeout_seconds = 30;
  SourceLine where;

  [[nodiscard]] bool wants(std::string_view event) const;

  [[nodiscard]] static const xml::Fields<HookSettings>& fields();
  void check(const xml::Element& element, xml::Findings& findings) const;
};

}  // namespace stoker::config
