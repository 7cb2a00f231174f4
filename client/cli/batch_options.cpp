#include "client/cli/batch_options.h"

#include <cstdlib>

#include "base/printable.h"
#include "base/text.h"
#include "client/cli/quantities.h"

namespace stoker::client {
namespace {

constexpr const char* kBatchFooter =
    R"(Arguments for PROGRAM follow `--`. Each task runs in a folder of its own, where `in` is
its INPUT. All that it writes there (`out`, say), with stdout.txt and stderr.txt, goes to
DIR/<INPUT's name>/. Exit status 0 is success. The class is cpu, or cuda with --gpus, --cards
or --video-memory.

The task's card comes last on its command line, as `--device N`, unless the arguments use
{device}, {pci} or {uuid}. {input} stands for the path of its INPUT.

Example: stoker run --class cuda --out results ./fold data/*.pdb -- --steps 1000)";

Result<Path> find_program(const std::string& given) {
  if (given.find('/') != std::string::npos || path_exists(given)) return absolute_path(given);
  if (const auto found = find_on_path(given, std::getenv("PATH"))) return *found;
  const bool is_command = given.find(' ') != std::string::npos;
  return fail("there is no program {} in this folder or on the PATH{}", given,
              is_command ? "; PROGRAM is one word, and its arguments follow `--`" : "");
}

Result<Variables> read_env_flags(const std::vector<std::string>& words) {
  Variables variables;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    const std::string name = word.substr(0, equals);
    if (name.empty() || equals == std::string::npos)
      return fail("--env cannot be \"{}\"; write NAME=VALUE", word);
    if (name == "CUDA_VISIBLE_DEVICES")
      return fail("--env {} would take the tasks off the cards that they are given; use --cards", name);
    variables[name] = word.substr(equals + 1);
  }
  return variables;
}

Result<TaskTerms> read_terms(const BatchOptions& options) {
  TaskTerms terms{.cpus = options.cpus,
                  .retries = options.retries,
                  .halt_after = options.halt_after,
                  .resumable = options.resumable};
  for (const std::string& list : options.cards) {
    for (const std::string_view card : split(list, ',')) terms.cards.emplace_back(trim(card));
  }
  if (!options.video_memory.empty()) {
    STOKER_TRY(read_size("--video-memory", options.video_memory).map([&](Bytes size) {
      terms.video_memory = size;
    }));
  }
  if (!options.memory.empty())
    STOKER_TRY(read_size("--memory", options.memory).map([&](Bytes size) { terms.memory = size; }));
  if (!options.time_limit.empty()) {
    STOKER_TRY(read_duration("--time-limit", options.time_limit).map([&](Seconds limit) {
      terms.time_limit = limit;
    }));
  }
  if (terms.time_limit == Seconds{}) return fail("--time-limit cannot be 0; leave it out for none");
  if (!(terms.cpus.value_or(1) > 0)) return fail("--cpus must be above 0");
  if (terms.retries < 0) return fail("--retries cannot be {}; give 0 or more", terms.retries);
  if (terms.halt_after.value_or(1) < 1)
    return fail("--halt-after must be at least 1; leave it out never to halt");
  return read_env_flags(options.variables).map([&](Variables variables) {
    terms.environment = std::move(variables);
    return terms;
  });
}

}  // namespace

Path absolute_path(const Path& given) {
  std::error_code error;
  Path path = std::filesystem::absolute(given, error);
  if (path.filename().empty()) path = path.parent_path();
  if (path.filename() == "." || path.filename() == "..") return std::filesystem::canonical(path, error);
  const Path folder = std::filesystem::canonical(path.parent_path(), error);
  return error ? path.lexically_normal() : folder / path.filename();
}

std::optional<Path> find_on_path(const std::string& name, const char* search_path) {
  for (const std::string_view folder : split(search_path != nullptr ? search_path : "", ':')) {
    std::error_code error;
    const Path candidate = Path{folder} / name;
    if (::access(candidate.c_str(), X_OK) == 0 && !std::filesystem::is_directory(candidate, error))
      return absolute_path(candidate);
  }
  return std::nullopt;
}

std::vector<Option> BatchOptions::common_options() {
  return {
      {"--out", &out, "Where the results go", "DIR", true},
      {"--again", &again, "Redo tasks that are done, and replace their results"},
      {"--keep", &keep, "Skip tasks that are done, even if their files have changed"},
      {"--cards", &cards, "Use only these cards: CUDA numbers, ids, PCI addresses, UUIDs or models", "A,B",
       false, 1},
      {"--gpus", &gpus, "Cards for each task", "N"},
      {"--per-card", &per_card, "Tasks at once on each card (default: as many as prove best)", "N"},
      {"--video-memory", &video_memory, "What a task needs on each of its cards, such as 8G", "SIZE"},
      {"--memory", &memory, "The main memory that a task needs, such as 16G", "SIZE"},
      {"--cpus", &cpus, "The CPUs that a task needs", "N"},
      {"--time-limit", &time_limit, "Fail a task that runs longer, such as 90s or 2h", "TIME"},
      {"--retries", &retries, "Run a task that fails up to N more times", "N"},
      {"--halt-after", &halt_after, "Start no more tasks once N have failed", "N"},
      {"--env", &variables, "Set a variable for each task; placeholders are filled in", "NAME=VALUE", false,
       1},
      {"--resumable", &resumable, "Keep an interrupted task's files, since the program carries on from them"},
      {"--class", &class_name,
       "The plan class: cpu, mt, cuda, opencl, opencl_nvidia, opencl_ati, opencl_intel_gpu, or one from "
       "--classes",
       "NAME"},
      {"--classes", &classes_file, "A plan_class_spec.xml with classes of your own", "FILE"},
      {"--json", &json, "Report as JSON"}};
}

Command BatchOptions::command(std::string name, std::string help) {
  Command command{.name = std::move(name),
                  .help = std::move(help),
                  .options = common_options(),
                  .after_dashes = &arguments,
                  .footer = kBatchFooter};
  command.options.insert(
      command.options.end(),
      {{"--confine", &confine, "Keep the program to its own files, as a project's apps are"},
       {"--isolate", &isolate, "Show each task only its own cards, through CUDA_VISIBLE_DEVICES"},
       {"PROGRAM", &program, "An executable, or a folder whose app.xml lists versions", "", true},
       {"INPUT", &inputs, "One task for each; with none, a single task"}});
  return command;
}

Result<BatchRequest> BatchOptions::common_request() const {
  if (out.empty()) return fail("--out is empty");
  if (again && keep) return fail("--again redoes what is done, and --keep skips it; give one of them");
  return read_terms(*this).map([&](TaskTerms terms) {
    return BatchRequest{.arguments = arguments,
                        .out = absolute_path(out),
                        .class_name = class_name,
                        .classes_file = classes_file.empty() ? Path{} : absolute_path(classes_file),
                        .gpus = gpus,
                        .again = again,
                        .keep = keep,
                        .confine = confine,
                        .per_card = per_card,
                        .isolate = isolate,
                        .terms = std::move(terms)};
  });
}

Result<BatchRequest> BatchOptions::request() const {
  if (program.empty()) return fail("PROGRAM is empty");
  auto request = common_request();
  STOKER_TRY(request);
  STOKER_TRY(find_program(program).map([&](Path found) { request->program = std::move(found); }));
  for (const std::string& input : inputs) request->inputs.push_back(absolute_path(input));
  return request;
}

void print_batch_notes(const BatchRequest& request, const Admitted& admitted) {
  for (const std::string& note : admitted.notes) fmt::print(stderr, "note: {}\n", one_line(note));
  if (request.sweep) return;
  for (const std::string& argument : request.arguments) {
    std::error_code error;
    if (argument.starts_with('/') || argument == "in" || argument == "out") continue;
    if (!std::filesystem::is_regular_file(argument, error)) continue;
    fmt::print(stderr, "note: tasks run in folders of their own; if \"{}\" means the file here, write {}\n",
               argument, absolute_path(argument).native());
  }
}

}  // namespace stoker::client
