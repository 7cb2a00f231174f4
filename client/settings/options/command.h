// A command line as data. CLI11 does the parsing, but takes so long to compile that only command.cpp sees it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/result.h"

namespace stoker::client {

struct Option {
  std::string name;  ///< "--out" for an option, "PROGRAM" for a positional argument.
  /// Where the value goes; a bool makes it a flag. Must last until the command has run.
  std::variant<bool*, int*, double*, std::string*, std::optional<int>*, std::optional<double>*,
               std::vector<std::string>*>
      target;
  std::string help;
  std::string value_name;  ///< "DIR"
  bool required = false;
  int values = 0;  ///< For a list that takes exactly this many at a time.

  [[nodiscard]] bool is_positional() const { return !name.starts_with('-'); }
};

struct Command {
  std::string name;
  std::string help;
  std::vector<Option> options;
  /// Returns the exit status. An error is printed, and gives status 2.
  std::function<Result<int>()> run;
  std::vector<Command> subcommands;
  /// If set, receives all that follows `--`.
  std::vector<std::string>* after_dashes = nullptr;
  std::string footer;
  std::string needed_after_dashes;   ///< "COMMAND", if something must follow `--`.
  std::vector<std::string> aliases;  ///< Other names that users may know it by, such as BOINC's.

  /// Null if there is none of that name.
  [[nodiscard]] const Command* subcommand(std::string_view wanted) const;
};

/// Puts the arguments into the form that the parser takes, or refuses them.
using Rearrange = Result<std::vector<std::string>> (*)(const Command& program,
                                                       std::vector<std::string> arguments);

/// Parses the arguments, runs the command that they choose, and returns the exit status.
[[nodiscard]] int run_command_line(const Command& program, int argc, const char* const* argv,
                                   Rearrange rearrange = nullptr);

}  // namespace stoker::client
