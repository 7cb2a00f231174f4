#include "client/settings/options/completion.h"

#include "base/text.h"

namespace stoker::client {

std::string completions(const Command& program, std::span<const std::string> words) {
  if (words.empty()) return "";
  const std::string& typed = words.back();
  const Command* command = &program;
  for (const std::string& word : words.first(words.size() - 1)) {
    if (word == "--") return "";
    if (const Command* inner = command->subcommand(word)) command = inner;
  }

  std::string lines;
  const auto offer = [&](std::string_view name, std::string_view help) {
    if (name.starts_with(typed)) lines += fmt::format("{}\t{}\n", name, help);
  };
  for (const Command& inner : command->subcommands) {
    offer(inner.name, inner.help);
    if (typed.empty() || inner.name.starts_with(typed)) continue;
    for (const std::string& alias : inner.aliases) offer(alias, inner.help);
  }
  if (!typed.starts_with('-')) return lines;
  for (const Option& option : command->options) {
    for (const std::string_view name : split(option.name, ',')) offer(name, option.help);
  }
  offer("--help", "Show the usage");
  if (command == &program) offer("--version", "Show the version");
  return lines;
}

}  // namespace stoker::client
