// `stoker pack`: writes what a BOINC server needs for an app, and says how to install it.
#include "client/cli/pack.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "client/cli/batch_options.h"
#include "client/cli/dry_run.h"
#include "client/cli/quantities.h"
#include "client/pack/folder.h"

namespace stoker::client {
namespace {

constexpr const char* kPackFooter =
    R"(A program that is linked to libstoker goes as it is. Any other goes behind BOINC's wrapper.
The class is cpu, or cuda with --gpus or --video-memory. Nothing is signed or sent.

Example: stoker pack --class cuda --wrapper wrapper__x86_64-pc-linux-gnu --out pack ./train.py)";

struct PackOptions : BatchOptions {
  std::string name;
  std::string version;
  std::string wrapper;
  std::vector<std::string> with;
  std::vector<std::string> outputs;
  bool installed = false;
  std::string disk;
  std::string deadline;
  int queue = pack::Order{}.queue;
};

Result<pack::Order> read_order(const PackOptions& options) {
  auto request = options.request();
  STOKER_TRY(request);
  if (options.queue < 1) return fail("--queue must be at least 1");
  pack::Order order{.request = std::move(*request),
                    .name = options.name,
                    .wrapper = options.wrapper.empty() ? Path{} : absolute_path(options.wrapper),
                    .outputs = options.outputs,
                    .installed = options.installed,
                    .queue = options.queue};
  for (const std::string& file : options.with) order.with.push_back(absolute_path(file));
  if (!options.disk.empty())
    STOKER_TRY(read_size("--disk", options.disk).map([&](Bytes size) { order.disk = size; }));
  if (order.disk == Bytes{}) return fail("--disk cannot be 0");
  if (!options.deadline.empty())
    STOKER_TRY(
        read_duration("--deadline", options.deadline).map([&](Seconds time) { order.deadline = time; }));
  if (order.deadline < Seconds{60} || order.deadline > Seconds{365 * 86400})
    return fail("--deadline must be between 1min and 365d");
  return order;
}

void print_install_steps(const pack::Pack& made, const pack::Order& order, int version) {
  fmt::print("Packed {} {}, class {}, in {}\n", made.app, pack::version_text(version), made.manifest.classes,
             order.request.out.native());
  if (!made.manifest.wrapped)
    fmt::print("Of the files that a task writes, these come back: {}. --output names others.\n",
               join(made.outputs, ", "));
  if (order.installed) fmt::print("Whoever may submit to it can run anything that {} can.\n", made.app);
  fmt::print(
      "\nCopy that folder to the server, and run these in the project's folder. The third signs the app with "
      "the\n"
      "project's key.\n\n"
      "    python3 {}\n    bin/xadd\n    bin/update_versions --noconfirm\n    bin/start\n\n"
      "An account may send it work after `bin/manage_privileges grant USER_ID {}`. Then add --project URL{} "
      "to\n"
      "`stoker run` or `stoker sweep`.\n",
      shell_word(order.request.out / pack::kInstallerName), made.app,
      order.name.empty() ? "" : " --app " + made.app);
}

Result<int> run_pack(const PackOptions& options) {
  const auto order = read_order(options);
  STOKER_TRY(order);
  std::optional<int> wanted;
  if (!options.version.empty())
    STOKER_TRY(pack::read_version_number(options.version).map([&](int number) { wanted = number; }));
  const auto made = pack::make_pack(*order);
  STOKER_TRY(made);
  const auto version = pack::write_pack(*made, *order, wanted);
  STOKER_TRY(version);
  for (const std::string& warning : made->warnings) fmt::print(stderr, "warning: {}\n", warning);
  print_install_steps(*made, *order, *version);
  return 0;
}

}  // namespace

Command pack_command() {
  const auto options = std::make_shared<PackOptions>();
  Command command{
      .name = "pack",
      .help = "Turn a program into an app for a BOINC server, for `--project`",
      .options =
          {{"--out", &options->out, "Where the pack goes", "DIR", true},
           {"--wrapper", &options->wrapper, "BOINC's wrapper, for a program without libstoker", "PATH"},
           {"--with", &options->with, "A library or other file that goes with the program", "FILE", false, 1},
           {"--output", &options->outputs, "A file that a libstoker app writes (default: out)", "NAME", false,
            1},
           {"--installed", &options->installed, "Every host has PROGRAM on its PATH, so pack only its name"},
           {"--app", &options->name, "The app's name on the server (default: the program's)", "NAME"},
           {"--app-version", &options->version, "Such as 1.05 (default: 1.00, or the next after DIR's)",
            "N.NN"},
           {"--disk", &options->disk, "The most that a task's files may take (default: 1G)", "SIZE"},
           {"--deadline", &options->deadline,
            "When a task that is not back goes to another host (default: 7d)", "TIME"},
           {"--queue", &options->queue, "Tasks that a host may hold for each card or CPU (default: 4)", "N"}},
      .run = [options] { return run_pack(*options); },
      .footer = kPackFooter};
  for (const Option& option : options->common_options()) {
    constexpr std::array kForClasses{"--class", "--classes", "--gpus", "--video-memory", "--cpus"};
    if (std::ranges::count(kForClasses, option.name) > 0) command.options.push_back(option);
  }
  command.options.push_back(
      {"PROGRAM", &options->program, "An executable, or a folder whose app.xml lists versions", "", true});
  return command;
}

}  // namespace stoker::client
