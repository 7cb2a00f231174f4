#include "client/settings/options/command.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "client/settings/options/completion.h"
#include "client/settings/options/manual.h"

namespace stoker::client {
namespace {

constexpr int kErrorStatus = 2;

void declare(CLI::App& app, const Option& option) {
  CLI::Option* declared = std::visit(
      [&]<class Value>(Value* target) {
        if constexpr (std::is_same_v<Value, bool>) {
          return app.add_flag(option.name, *target, option.help);
        } else {
          return app.add_option(option.name, *target, option.help)->type_name(option.value_name);
        }
      },
      option.target);
  declared->required(option.required);
  if (option.values > 0) declared->type_size(option.values)->allow_extra_args(false);
}

void declare(CLI::App& app, const Command& command) {
  app.footer(command.footer);
  for (const Option& option : command.options) declare(app, option);
  for (const Command& inner : command.subcommands) {
    CLI::App& declared = *app.add_subcommand(inner.name, inner.help);
    for (const std::string& alias : inner.aliases) declared.alias(alias);
    declare(declared, inner);
  }
  app.require_subcommand(0, 1);
}

Failure unknown_subcommand(const Command& command, std::string_view typed) {
  std::vector<std::string_view> names;
  for (const Command& inner : command.subcommands) {
    names.emplace_back(inner.name);
    names.insert(names.end(), inner.aliases.begin(), inner.aliases.end());
  }
  const auto meant = closest_name(typed, names);
  return fail("there is no command \"{}\"; {}", typed,
              meant ? fmt::format("did you mean \"{}\"?", *meant) : "--help lists them");
}

Result<int> parse_and_run(const Command& program, std::vector<std::string> arguments) {
  CLI::App app{program.help, program.name};
  app.set_version_flag("--version", program.name + " " STOKER_VERSION);
  declare(app, program);

  const Command* chosen = &program;
  for (const std::string& word : arguments) {
    if (chosen->subcommands.empty() || word.starts_with('-')) break;
    const Command* inner = chosen->subcommand(word);
    if (inner == nullptr) return unknown_subcommand(*chosen, word);
    chosen = inner;
  }
  const auto dashes = std::ranges::find(arguments, "--");
  const bool lacks_dashes = dashes == arguments.end() && !chosen->needed_after_dashes.empty();
  if (chosen->after_dashes != nullptr && dashes != arguments.end()) {
    chosen->after_dashes->assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }

  std::ranges::reverse(arguments);  // CLI11 takes them from the back.
  try {
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    if (lacks_dashes)
      return fail("{}; the {} follows `--`", error.what(), lower_case(chosen->needed_after_dashes));
    return fail("{}; --help shows the usage", error.what());
  }
  if (chosen->run) return chosen->run();
  fmt::print(stderr, "{}", app.help());
  return kErrorStatus;
}

}  // namespace

const Command* Command::subcommand(std::string_view wanted) const {
  const auto found = std::ranges::find_if(subcommands, [&](const Command& inner) {
    return inner.name == wanted || std::ranges::count(inner.aliases, wanted) > 0;
  });
  return found == subcommands.end() ? nullptr : &*found;
}

int run_command_line(const Command& program, int argc, const char* const* argv, Rearrange rearrange) {
  filter_standard_streams();
  const std::vector<std::string> arguments{argv + 1, argv + argc};
  const std::string first = arguments.empty() ? "" : arguments.front();
  if (first == "__manual" || first == "__complete") {  // Private to the build and the shells' scripts.
    fmt::print("{}", first == "__manual" ? manual_page(program)
                                         : completions(program, std::span{arguments}.subspan(1)));
    return 0;
  }
  const auto arranged = rearrange != nullptr ? rearrange(program, arguments) : arguments;
  const Result<int> status =
      arranged.and_then([&](const auto& words) { return parse_and_run(program, words); });
  if (status) return *status;
  fmt::print(stderr, "{}: {}\n", program.name, status.error().message);
  return kErrorStatus;
}

}  // namespace stoker::client
