#include "client/hooks/event.h"

#include <unistd.h>

#include <algorithm>

#include "base/machine_name.h"
#include "base/printable.h"
#include "base/xml/characters.h"

namespace stoker::client::hooks {
namespace {

constexpr std::size_t kLongestValue = 2000;

std::string as_value(std::string_view text) {
  return one_line(xml::with_valid_characters(text.substr(0, kLongestValue)));
}

}  // namespace

Detached process_for(const config::HookSettings& hook, const Event& event, const Path& data_dir) {
  const std::string host = machine_name();
  // It begins with our own word, so that no program takes it for an option or a file's name.
  const std::string message = as_value(fmt::format("Stoker on {}: {}", host, event.message));
  Detached process{.argv = {hook.command}, .folder = data_dir};
  for (const std::string& argument : hook.arguments)
    process.argv.push_back(argument == config::kMessagePlaceholder ? message : argument);

  const std::map<std::string_view, std::string> values{{"STOKER_EVENT", std::string{event.name}},
                                                       {"STOKER_MESSAGE", message},
                                                       {"STOKER_CAUSE", event.cause},
                                                       {"STOKER_HOSTNAME", host},
                                                       {"STOKER_CARD", as_value(event.card)},
                                                       {"STOKER_CARD_ID", event.card_id},
                                                       {"STOKER_PROJECT", as_value(event.project)},
                                                       {"STOKER_APP", as_value(event.app)},
                                                       {"STOKER_DIR", data_dir.native()}};
  for (const auto& [name, value] : values) process.environment.push_back(fmt::format("{}={}", name, value));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view own = *entry;
    if (!values.contains(own.substr(0, own.find('=')))) process.environment.emplace_back(own);
  }
  return process;
}

}  // namespace stoker::client::hooks
