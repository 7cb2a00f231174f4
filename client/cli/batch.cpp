// `stoker batch`: the daemon's batches, by name.
#include "client/cli/batch.h"

#include "base/text.h"
#include "client/cli/batch_follow.h"
#include "client/cli/batch_report.h"
#include "client/cli/report_json.h"

namespace stoker::client {
namespace {

Command batch_list_command() {
  const auto flags = std::make_shared<ReportFlags>();
  const auto list = [flags] {
    return flags->ask("<stoker_batches/>").map([&](const xml::Element& report) {
      print_now(flags->json ? report_json(ReportKind::kBatches, report) : batch_table(report));
      return 0;
    });
  };
  return {.name = "list",
          .help = "List the batches, and how far each has got",
          .options = flags->options(),
          .run = list};
}

Command batch_show_command() {
  const auto flags = std::make_shared<BatchFlags>();
  const auto show = [flags] {
    return flags->ask(flags->request("stoker_batches").finish()).map([&](const xml::Element& batch) {
      print_now(flags->json ? report_json(ReportKind::kBatch, batch) : batch_text(batch));
      return 0;
    });
  };
  return {.name = "show",
          .help = "Show a batch with its running and its failed tasks",
          .options = flags->options_with_name(),
          .run = show};
}

/// `done` is the verb in the past.
Result<int> order_batch(const BatchFlags& flags, const std::string& verb, const std::string& done) {
  const bool retries = verb == "retry";
  auto report = flags.ask(retries ? flags.request("stoker_retry_batch").finish()
                                  : flags.request("stoker_control_batch").add("verb", verb).finish());
  STOKER_TRY(report);
  for (xml::Element& field : report->children) {
    if (field.name == "queued") field.name = "tasks";
    if (field.name == "note") fmt::print(stderr, "note: {}\n", field.text);
  }
  const auto tasks = static_cast<std::size_t>(report->integer_of("tasks").value_or(0));
  const std::string name = report->text_of("name");
  if (flags.json) {
    print_now(report_json(ReportKind::kBatchOrder, *report));
  } else if (tasks == 0) {
    print_now(fmt::format("The batch {} has no task to {}.\n", name, verb));
  } else {
    print_now(fmt::format("{} {} of the batch {}.\n", done, count_of(tasks, "task"), name));
  }
  if (!retries || tasks > 0) return 0;
  // Otherwise `wait || retry` would hide what the wait has found.
  return flags.ask(flags.request("stoker_batch_edits").finish()).map(tell_of_edits);
}

Command batch_order_command(const std::string& verb, const std::string& done, std::string help) {
  const auto flags = std::make_shared<BatchFlags>();
  return {.name = verb,
          .help = std::move(help),
          .options = flags->options_with_name(),
          .run = [flags, verb, done] { return order_batch(*flags, verb, done); },
          .aliases = verb == "pause" ? std::vector<std::string>{"suspend"} : std::vector<std::string>{}};
}

}  // namespace

Command batch_command() {
  return {
      .name = "batch",
      .help = "List, watch and steer the daemon's batches by name",
      .subcommands =
          {batch_list_command(), batch_show_command(), batch_watch_command(), batch_wait_command(),
           batch_output_command(),
           batch_order_command("pause", "Paused", "Take a batch's tasks off their cards, and start no more"),
           batch_order_command("resume", "Resumed", "Undo a pause"),
           batch_order_command("cancel", "Cancelled", "End all unfinished tasks; what is done stays"),
           batch_order_command("retry", "Queued", "Run the tasks again that failed, or were cancelled")},
      .footer =
          "A batch is called as its --out folder is, unless `stoker submit` or `stoker sweep` had --name."};
}

}  // namespace stoker::client
