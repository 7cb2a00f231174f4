#include "config/hook_settings.h"

#include <algorithm>

namespace stoker::config {

bool HookSettings::wants(std::string_view event) const {
  return on.empty() || std::ranges::count(on, event) > 0;
}

const xml::Fields<HookSettings>& HookSettings::fields() {
  using H = HookSettings;
  static const xml::Fields<H> table{
      {{.name = "command", .help = "The program's full path. No shell reads it.", .required = true},
       &H::command},
      {{.name = "argument",
        .help = "One argument. `{message}` stands for a sentence about the event.",
        .repeats = true},
       &H::arguments},
      {{.name = "on",
        .help = "`card_set_aside`, `app_failing` or `card_idle`. Without it, all three.",
        .repeats = true,
        .selects = true},
       &H::on},
      {{"idle_minutes", "A card counts as idle after this long without a task.", 0.01, 1e6},
       &H::idle_minutes},
      {{"timeout_seconds", "Kill the program after this long.", 0.1, 3600}, &H::timeout_seconds},
  };
  return table;
}

void HookSettings::check(const xml::Element& element, xml::Findings& findings) const {
  for (const xml::Element& child : element.children) {
    if (child.name == "command" && !command.empty() && !command.starts_with('/')) {
      findings.add(child, "<command> does not hold a full path",
                   "begin it with /, and give each argument an <argument> of its own");
    }
    if (child.name == "on" && std::ranges::count(kHookEvents, child.text) == 0) {
      findings.add(child, fmt::format("there is no event \"{}\"", child.text),
                   "write one of card_set_aside, app_failing and card_idle in each <on>");
    }
    if (child.name == "argument" && child.text != kMessagePlaceholder &&
        child.text.find(kMessagePlaceholder) != std::string::npos) {
      findings.add(child, "{message} is not replaced inside a longer argument",
                   "give it an <argument> of its own, or read $STOKER_MESSAGE in a script");
    }
  }
}

}  // namespace stoker::config
