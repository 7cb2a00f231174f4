// What `stoker run` and `stoker submit` have in common.
#pragma once

#include "client/batch/project.h"
#include "client/settings/options/command.h"

namespace stoker::client {

struct BatchOptions {
  std::string class_name;
  std::string classes_file;
  std::optional<int> gpus;
  std::optional<int> per_card;
  std::string out;
  bool again = false;
  bool confine = false;
  bool isolate = false;
  bool json = false;
  std::string program;
  std::vector<std::string> inputs;
  std::vector<std::string> arguments;

  /// A command with these options, and their help.
  [[nodiscard]] Command command(std::string name, std::string help);

  /// Makes the paths absolute, and looks for a bare program name here and then on the PATH.
  [[nodiscard]] Result<BatchRequest> request() const;
};

/// Tells the user what a batch will skip, and of arguments that will not work from a task's folder.
void print_batch_notes(const BatchOptions& options, const Admitted& admitted);

}  // namespace stoker::client
