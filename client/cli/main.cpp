// `stoker`. Each command has a file of its own, whose header makes its Command.
#include "client/options/command.h"

int main(int argc, char** argv) {
  using namespace stoker::client;
  Command program{.name = "stoker", .help = "Runs science on this host's GPUs."};
  return run_command_line(program, argc, argv);
}
