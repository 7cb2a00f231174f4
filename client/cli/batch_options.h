// What `stoker run`, `stoker sweep` and `stoker submit` have in common.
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
  bool keep = false;
  bool confine = false;
  bool isolate = false;
  bool json = false;
  std::vector<std::string> cards;
  std::string video_memory;
  std::string memory;
  std::optional<double> cpus;
  std::string time_limit;
  int retries = 0;
  std::optional<int> halt_after;
  std::vector<std::string> variables;
  bool resumable = false;
  std::string program;
  std::vector<std::string> inputs;
  std::vector<std::string> arguments;

  /// Those that a sweep has too.
  [[nodiscard]] std::vector<Option> common_options();
  /// What those say. It has no program yet.
  [[nodiscard]] Result<BatchRequest> common_request() const;

  /// A command with these options, and their help.
  [[nodiscard]] Command command(std::string name, std::string help);

  /// Makes the paths absolute, and looks for a bare program name here and then on the PATH.
  [[nodiscard]] Result<BatchRequest> request() const;
};

/// The last part keeps its name even if it is a link: a program may go by it, and results do.
[[nodiscard]] Path absolute_path(const Path& given);

/// The first program of that name in one of the folders, which colons part.
[[nodiscard]] std::optional<Path> find_on_path(const std::string& name, const char* search_path);

/// Tells the user what a batch will skip, and of arguments that will not work from a task's folder.
void print_batch_notes(const BatchRequest& request, const Admitted& admitted);

}  // namespace stoker::client
