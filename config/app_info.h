// `app_info.xml`: the programs that a user supplies for a project, in place of the project's own.
//
// A mistake costs the version that it is in, and nothing else. Unlike in BOINC, the order of entries is free.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/xml/fields.h"

namespace stoker::config {

struct AppInfo {
  struct App {
    std::string name;
    std::string friendly_name;
    bool non_cpu_intensive = false;
    bool fraction_done_exact = false;
  };

  struct FileRef {
    std::string file;
    std::string open_name;
    bool main_program = false;
    bool copy = false;
    bool optional = false;
  };

  struct Version {
    std::string app_name;
    int number = 0;
    std::string platform;
    std::string plan_class;
    std::string api_version;
    double cpus = 1;
    double flops = 0;
    std::string command_line;
    std::string gpu_type;  ///< "NVIDIA", "ATI" or "intel_gpu"; empty for a CPU version.
    double gpus = 0;
    double gpu_ram = 0;
    std::string file_prefix;
    bool is_wrapper = false;
    bool needs_network = false;
    std::vector<FileRef> files;
  };

  std::vector<App> apps;
  std::vector<std::string> files;  ///< Every one that is declared, usable or not.
  std::vector<Version> versions;   ///< Those without a mistake.
  std::vector<Diagnostic> mistakes;
  std::vector<xml::Unused> unused;
};

/// Whether the project whose folder this is runs the user's own programs. What an app has left under that
/// name does not count, if no user would have written it.
[[nodiscard]] bool has_app_info(const Path& folder);

/// Also checks that the files are in the folder of `path`, and that each main program can be run.
[[nodiscard]] AppInfo load_app_info(const Path& path);

[[nodiscard]] std::vector<xml::FieldSpec> app_info_specs();

}  // namespace stoker::config
