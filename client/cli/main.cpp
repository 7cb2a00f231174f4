// `stoker`. Each command has a file of its own, whose header makes its Command.
#include "client/cli/attach.h"
#include "client/cli/batch.h"
#include "client/cli/buffer.h"
#include "client/cli/config.h"
#include "client/cli/control.h"
#include "client/cli/daemon_flags.h"
#include "client/cli/devices.h"
#include "client/cli/doctor.h"
#include "client/cli/export.h"
#include "client/cli/history.h"
#include "client/cli/lists.h"
#include "client/cli/log.h"
#include "client/cli/manager.h"
#include "client/cli/new.h"
#include "client/cli/pack.h"
#include "client/cli/project_orders.h"
#include "client/cli/retry.h"
#include "client/cli/run.h"
#include "client/cli/simulate.h"
#include "client/cli/stats.h"
#include "client/cli/status.h"
#include "client/cli/submit.h"
#include "client/cli/sweep.h"
#include "client/cli/test_hooks.h"
#include "client/cli/tuning.h"
#include "client/cli/web.h"
#include "client/cli/why.h"
#include "client/settings/options/command.h"

int main(int argc, char** argv) {
  using namespace stoker::client;
  Command program{.name = "stoker", .help = "Runs science on this host's GPUs."};
  program.subcommands.push_back(sweep_command());
  program.subcommands.push_back(run_command());
  program.subcommands.push_back(submit_command());
  program.subcommands.push_back(batch_command());
  program.subcommands.push_back(pack_command());
  program.subcommands.push_back(status_command());
  program.subcommands.push_back(tasks_command());
  program.subcommands.push_back(projects_command());
  program.subcommands.push_back(transfers_command());
  program.subcommands.push_back(log_command());
  program.subcommands.push_back(history_command());
  program.subcommands.push_back(stats_command());
  program.subcommands.push_back(why_command());
  program.subcommands.push_back(tuning_command());
  program.subcommands.push_back(web_command());
  program.subcommands.push_back(pause_command());
  program.subcommands.push_back(drain_command());
  program.subcommands.push_back(resume_command());
  program.subcommands.push_back(abort_command());
  program.subcommands.push_back(simulate_command());
  program.subcommands.push_back(attach_command());
  program.subcommands.push_back(update_command());
  program.subcommands.push_back(detach_command());
  program.subcommands.push_back(manager_command());
  program.subcommands.push_back(no_new_tasks_command());
  program.subcommands.push_back(allow_new_tasks_command());
  program.subcommands.push_back(reset_command());
  program.subcommands.push_back(share_command());
  program.subcommands.push_back(buffer_command());
  program.subcommands.push_back(stock_up_command());
  program.subcommands.push_back(retry_command());
  program.subcommands.push_back(config_command());
  program.subcommands.push_back(test_hooks_command());
  program.subcommands.push_back(devices_command());
  program.subcommands.push_back(doctor_command());
  program.subcommands.push_back(export_command());
  program.subcommands.push_back(new_command());
  return run_command_line(program, argc, argv, place_host_flags);
}
