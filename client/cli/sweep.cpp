#include "client/cli/sweep.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/text.h"
#include "client/batch/arguments.h"
#include "client/batch/grid.h"
#include "client/cli/submit.h"

namespace stoker::client {
namespace {

constexpr const char* kSweepFooter =
    R"(The command follows `--`, and runs in this folder and environment. {NAME}, {line}, {index}
and {out}, the task's own folder of results, are filled in; no shell reads the values.
Each task gets a card, if the host has one, and sees no other. --class cpu gives it none.

DIR/tasks.csv lists the points. The same command carries on, and retries what failed; a
wider grid runs only the new points.

Example: stoker sweep --out runs --set lr=0.1,0.01 --set seed=1,2,3 -- python3 train.py --lr {lr} --seed {seed} --to {out})";

Result<Path> find_command(const std::string& word, const Variables& variables) {
  if (!names_in(word).empty() && word.find(' ') == std::string::npos && !path_exists(word)) {
    return fail(
        "the program is the same for every point, so {0} cannot be it; to run another each time, write "
        "`-- env {0} ...`, or `-- sh -c {0}` for a whole command",
        word);
  }
  if (word.find('/') == std::string::npos) {
    const auto own = variables.find("PATH");
    if (auto found = find_on_path(word, own != variables.end() ? own->second.c_str() : std::getenv("PATH")))
      return *found;
  }
  if (path_exists(word)) {
    std::error_code error;
    if (std::filesystem::is_directory(word, error)) return fail("{} is a folder, not a program", word);
    return absolute_path(word);
  }
  if (word.find(' ') != std::string::npos)
    return fail("there is no program \"{}\"; no shell reads the command, so leave out the quotes around it",
                word);
  if (word.find('=') != std::string::npos)
    return fail("there is no program {0}; write --env {0} before `--`", word);
  return fail("there is no program {} in this folder or on the PATH", word);
}

Result<std::string> read_source(const std::string& file) {
  if (file != "-") return read_file(file);
  // Not /dev/stdin, which cannot be opened for a socket, or for another user's pipe.
  std::string bytes;
  std::array<char, 65536> block;
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), stdin))
    bytes.append(block.data(), count);
  if (std::ferror(stdin) != 0) return fail_errno("read", "standard input");
  return bytes;
}

std::string source_name(const std::string& file) { return file == "-" ? "standard input" : file; }

}  // namespace

Result<BatchRequest> SweepOptions::sweep_request() const {
  if (arguments.empty()) return fail("there is no command; give it after `--`");
  auto request = common_request();
  STOKER_TRY(request);
  STOKER_TRY(find_command(arguments.front(), request->terms.environment).map([&](Path found) {
    request->program = std::move(found);
  }));
  request->arguments.erase(request->arguments.begin());
  std::error_code error;
  request->sweep = Sweep{.folder = std::filesystem::current_path(error)};
  if (error) return fail_code(error, "find", "the current folder");

  Grid grid{*request};
  if (!table.empty()) {
    STOKER_TRY(read_source(table).and_then(
        [&](std::string bytes) { return grid.add_table(std::move(bytes), source_name(table)); }));
  }
  if (!lines.empty()) {
    STOKER_TRY(read_source(lines).and_then(
        [&](std::string bytes) { return grid.add_lines(std::move(bytes), source_name(lines)); }));
  }
  for (const std::string& set : sets) STOKER_TRY(grid.add_set(set));
  for (const std::string& note : grid.notes()) fmt::print(stderr, "note: {}\n", note);
  return request;
}

Command sweep_command() {
  const auto options = std::make_shared<SweepOptions>();
  Command command{
      .name = "sweep",
      .help = "Run any command once for each point of a grid or a table, keeping every card busy",
      .options = {{"--set", &options->sets, "Values for {NAME}; several make a grid", "NAME=A,B", false, 1},
                  {"--table", &options->table,
                   "A task for each row of a CSV file, whose first row has the names", "FILE"},
                  {"--lines", &options->lines, "A task for each {line} of a file; - is standard input",
                   "FILE"}},
      .after_dashes = &options->arguments,
      .footer = kSweepFooter,
      .needed_after_dashes = "COMMAND"};
  std::ranges::move(options->common_options(), std::back_inserter(command.options));
  options->add_to(command);
  command.options.push_back({"--submit", &options->submit, "Hand it to the daemon in --dir, and return"});
  command.options.push_back(
      {"--name", &options->name, "The same, under this name for `stoker batch`", "NAME"});
  command.run = [options] {
    return options->sweep_request().and_then([&](BatchRequest request) -> Result<int> {
      if (!options->submit && options->name.empty()) return run_in_foreground(std::move(request), *options);
      STOKER_TRY(options->project.check());
      if (!options->project.url.empty())
        return fail("--submit and --name are for the daemon; to leave a batch to a server, add --detach");
      if (options->dry_run) return fail("the daemon makes no dry run; leave out --submit and --name for one");
      request.name = options->name;
      return submit_to_daemon(std::move(request), options->dir, options->json);
    });
  };
  return command;
}

}  // namespace stoker::client
