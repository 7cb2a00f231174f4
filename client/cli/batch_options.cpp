#include "client/cli/batch_options.h"

#include <cstdlib>

#include "base/text.h"

namespace stoker::client {
namespace {

constexpr const char* kBatchFooter =
    R"(Arguments for PROGRAM follow `--`. Each task runs in a folder of its own, where `in` is
its INPUT. All that it writes there (`out`, say), with stdout.txt and stderr.txt, goes to
DIR/<INPUT's name>/. Exit status 0 is success.

The task's card comes last on its command line, as `--device N`, unless the arguments use
{device}, {pci} or {uuid}. {input} stands for the path of its INPUT.

Example: stoker run --class cuda --out results ./fold data/*.pdb -- --steps 1000)";

/// The last part keeps its name even if it is a link: a program may go by it, and results do.
Path absolute_path(const Path& given) {
  std::error_code error;
  Path path = std::filesystem::absolute(given, error);
  if (path.filename().empty()) path = path.parent_path();
  if (path.filename() == "." || path.filename() == "..") return std::filesystem::canonical(path, error);
  const Path folder = std::filesystem::canonical(path.parent_path(), error);
  return error ? path.lexically_normal() : folder / path.filename();
}

Result<Path> find_program(const std::string& given) {
  if (given.find('/') != std::string::npos || path_exists(given)) return absolute_path(given);
  const char* search_path = std::getenv("PATH");
  for (const std::string_view folder : split(search_path != nullptr ? search_path : "", ':')) {
    if (const Path candidate = Path{folder} / given; ::access(candidate.c_str(), X_OK) == 0)
      return absolute_path(candidate);
  }
  return fail("there is no program {} in this folder or on the PATH", given);
}

}  // namespace

Command BatchOptions::command(std::string name, std::string help) {
  return {
      .name = std::move(name),
      .help = std::move(help),
      .options = {{"--class", &class_name,
                   "The plan class: cpu (the default), mt, cuda, opencl, opencl_nvidia, opencl_ati, "
                   "opencl_intel_gpu, or one from --classes",
                   "NAME"},
                  {"--classes", &classes_file, "A plan_class_spec.xml with classes of your own", "FILE"},
                  {"--gpus", &gpus, "Cards for each task; makes cuda the default class", "N"},
                  {"--per-card", &per_card, "Tasks at once on each card (default: as many as prove best)",
                   "N"},
                  {"--out", &out, "Where the results go", "DIR", true},
                  {"--again", &again, "Redo tasks that are done, and replace their results"},
                  {"--confine", &confine, "Keep the program to its own files, as a project's apps are"},
                  {"--isolate", &isolate, "Show each task only its own cards, through CUDA_VISIBLE_DEVICES"},
                  {"--json", &json, "Report as JSON"},
                  {"PROGRAM", &program, "An executable, or a folder whose app.xml lists versions", "", true},
                  {"INPUT", &inputs, "One task for each; with none, a single task"}},
      .after_dashes = &arguments,
      .footer = kBatchFooter};
}

Result<BatchRequest> BatchOptions::request() const {
  if (program.empty() || out.empty()) return fail("{} is empty", out.empty() ? "--out" : "PROGRAM");
  return find_program(program).map([&](Path found) {
    BatchRequest request{.program = std::move(found),
                         .arguments = arguments,
                         .out = absolute_path(out),
                         .class_name = class_name,
                         .classes_file = classes_file.empty() ? Path{} : absolute_path(classes_file),
                         .gpus = gpus,
                         .again = again,
                         .confine = confine,
                         .per_card = per_card,
                         .isolate = isolate};
    for (const std::string& input : inputs) request.inputs.push_back(absolute_path(input));
    return request;
  });
}

void print_batch_notes(const BatchOptions& options, const Admitted& admitted) {
  if (admitted.done_by_other_build > 0) {
    fmt::print(stderr, "note: {} has changed since it did {}; --again redoes them\n", options.program,
               count_of(admitted.done_by_other_build, "task"));
  }
  for (const std::string& argument : options.arguments) {
    std::error_code error;
    if (argument.starts_with('/') || argument == "in" || argument == "out") continue;
    if (!std::filesystem::is_regular_file(argument, error)) continue;
    fmt::print(stderr, "note: tasks run in folders of their own; if \"{}\" means the file here, write {}\n",
               argument, absolute_path(argument).native());
  }
}

}  // namespace stoker::client
