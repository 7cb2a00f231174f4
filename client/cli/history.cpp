#include "client/cli/history.h"

#include <algorithm>
#include <limits>
#include <set>

#include "base/printable.h"
#include "base/text.h"
#include "client/cli/history_flags.h"
#include "client/cli/report_json.h"

namespace stoker::client {
namespace {

constexpr int kTasksInTable = 50;
constexpr int kTasksInPage = 1000;
constexpr std::string_view kTaskColumns =
    "id name project app batch outcome exit_status message started ended run_seconds cpu_seconds cards "
    "card_name "
    "at_once mps_percent tuning_gain peak_memory_bytes energy_joules energy_estimated";

struct EndedTaskFlags : HistoryFlags {
  std::string task;
  std::optional<int> id;
  std::string batch;
  std::string search;
  std::string outcome;
  std::string sort;
  bool failed = false;
  bool reverse = false;
  bool all = false;
  std::optional<int> lines;
};

std::string cards_in(const xml::Element& task) {
  std::vector<std::string> cards;
  for (const xml::Element* card : task.find_all("cards")) cards.push_back(card->text);
  return cards.empty() && task.find("started") != nullptr ? "CPU" : join(cards, ",");
}

std::string task_in_full(const xml::Element& task) {
  const auto moment = [&](std::string_view field) {
    const auto seconds = task.real_of(field);
    return seconds ? to_string(from_unix(*seconds)) : "";
  };
  const auto both = [](const std::string& first, const std::string& second) {
    return second.empty() || second == first ? first : fmt::format("{} ({})", first, second);
  };
  const double gain = task.real_of("tuning_gain").value_or(1);
  std::vector<std::vector<std::string>> rows{
      {"Task", both(task.text_of("name"), "id " + task.text_of("id"))},
      {"Project", both(task.text_of("project"), task.text_of("project_url"))},
      {"App", task.text_of("app")},
      {"Batch", task.text_of("batch")},
      {"Outcome", both(task.text_of("outcome"), task.text_of("message"))},
      {"Exit status", task.text_of("exit_status")},
      {"Started", task.find("started") != nullptr ? moment("started") : "never"},
      {"Ended", moment("ended")},
      {"Run time", span_in(task, "run_seconds")},
      {"CPU time", span_in(task, "cpu_seconds")},
      {"Card", both(cards_in(task), task.text_of("card_name"))},
      {"Setting", both(task.text_of("setting"),
                       gain == 1 ? "" : fmt::format("{:.2f} times the work of one at a time", gain))},
      {"Peak memory", size_in(task, "peak_memory_bytes")},
      {"Energy",
       both(energy_in(task, "energy_joules"), task.flag_of("energy_estimated") ? "an estimate" : "")}};
  std::erase_if(rows, [](const auto& row) { return row.back().empty(); });
  std::string text = format_table(rows);
  if (const std::string said = task.text_of("stderr"); !said.empty()) {
    text += "\nThe end of its stderr:\n";
    for (const std::string_view line : split(said, '\n')) text += fmt::format("  | {}\n", one_line(line));
  }
  if (const auto others = task.integer_of("namesakes").value_or(0); others > 0) {
    text += fmt::format("\nThis name has {} too: --search lists them, and --id shows one.\n",
                        count_of(static_cast<std::size_t>(others), "other task"));
  }
  return text;
}

Result<int> show_ended_task(const EndedTaskFlags& flags, rpc::Caller& daemon) {
  xml::Writer request{"stoker_history_task"};
  flags.id ? request.add("id", *flags.id) : request.add("name", flags.task);
  // Not through fetch_report(), which would join the lines of its stderr.
  const auto reply = daemon.call(request.finish());
  STOKER_TRY(reply);
  const xml::Element* task = reply->find("stoker_report");
  if (task == nullptr) return fail("the daemon's reply is empty");
  const std::string columns = fmt::format("{} stderr", kTaskColumns);
  if (flags.csv) print_now(csv_heading(columns) + csv_record(*task, columns));
  if (!flags.csv)
    print_now(flags.json ? report_json(ReportKind::kEndedTaskInFull, *task) : task_in_full(*task));
  return 0;
}

/// Prints the pages of a listing as they come, since an export may be larger than the memory.
class EndedTaskPrinter {
 public:
  /// `summary` is the first page, without its tasks.
  EndedTaskPrinter(const EndedTaskFlags& flags, xml::Element summary)
      : flags_(flags), summary_(std::move(summary)) {
    if (flags.csv) text_ = csv_heading(kTaskColumns);
    if (!flags.json) return;
    text_ = report_json(ReportKind::kHistory, summary_);
    text_.erase(text_.rfind(']'));  // Its last key is the list of tasks.
  }

  void add(const xml::Element& task) {
    // A task that ends meanwhile moves the others down a place.
    if (!seen_.insert(task.integer_of("id").value_or(0)).second) return;
    if (flags_.csv) {
      text_ += csv_record(task, kTaskColumns);
    } else if (flags_.json) {
      text_ += fmt::format("{}\n    {}", seen_.size() > 1 ? "," : "",
                           trim(report_json(ReportKind::kEndedTask, task, true)));
    } else {
      rows_.push_back({time_in(task, "ended"), task.text_of("name"), task.text_of("project"),
                       task.text_of("app"), task.text_of("outcome"), span_in(task, "run_seconds"),
                       cards_in(task), energy_in(task, "energy_joules"), task.text_of("message")});
    }
  }

  /// False once the reader has gone.
  bool flush() { return print_now(std::exchange(text_, {})); }

  void finish() {
    if (flags_.json) text_ += "\n  ]\n}\n";
    if (!flags_.json && !flags_.csv) text_ = table();
    flush();
  }

 private:
  std::string table() {
    const auto total = static_cast<std::size_t>(summary_.integer_of("total").value_or(0));
    if (summary_.find("oldest") == nullptr)
      return "No task has ended yet. `stoker tasks` lists those under way.\n";
    if (total == 0)
      return fmt::format("No task matches. The history goes back to {}.\n", time_in(summary_, "oldest"));
    const std::string energy = energy_in(summary_, "energy_joules");
    return headed_table(std::move(rows_), "") +
           fmt::format(
               "\n{}{}{}.{}\n", count_of(total, "task"), energy.empty() ? "" : ", which used " + energy,
               seen_.size() < total ? fmt::format("; --all shows the other {}", total - seen_.size()) : "",
               energy.starts_with('~') ? " ~ marks an estimate." : "");
  }

  const EndedTaskFlags& flags_;
  xml::Element summary_;
  std::string text_;
  std::set<std::int64_t> seen_;
  std::vector<std::vector<std::string>> rows_{
      {"ENDED", "TASK", "PROJECT", "APP", "OUTCOME", "RUN", "CARD", "ENERGY", "MESSAGE"}};
};

Result<int> list_ended_tasks(const EndedTaskFlags& flags, rpc::Caller& daemon) {
  if (flags.lines.value_or(1) < 1) return fail("--lines cannot be {}; give 1 or more", *flags.lines);
  xml::Writer search{"stoker_history"};
  STOKER_TRY(flags.add_filters(search, daemon));
  search.add("batch", flags.batch).add("search", flags.search).add("sort", flags.sort);
  search.add("outcome", flags.outcome)
      .add("outcome", flags.failed ? "failed" : "")
      .flag("ascending", flags.reverse);
  const bool everything = flags.all || flags.csv || flags.json;
  const int wanted = flags.lines.value_or(everything ? std::numeric_limits<int>::max() : kTasksInTable);
  std::optional<EndedTaskPrinter> printer;
  for (int offset = 0; offset < wanted; offset += kTasksInPage) {
    xml::Writer request = search;
    request.add("offset", offset).add("most", std::min(kTasksInPage, wanted - offset));
    const auto page = fetch_report(daemon, request.flag("without_total", offset > 0).finish());
    STOKER_TRY(page);
    if (!printer) {
      xml::Element summary = *page;
      std::erase_if(summary.children, [](const xml::Element& child) { return child.name == "tasks"; });
      printer.emplace(flags, std::move(summary));
    }
    const auto tasks = page->find_all("tasks");
    for (const xml::Element* task : tasks) printer->add(*task);
    if (!printer->flush() || std::ssize(tasks) < kTasksInPage) break;
  }
  printer->finish();
  return 0;
}

}  // namespace

Command history_command() {
  const auto flags = std::make_shared<EndedTaskFlags>();
  return {.name = "history",
          .help = "List the tasks that have ended, or show one in full",
          .options = flags->options(
              {{"TASK", &flags->task, "Show the latest task of this name, with the end of its stderr"},
               {"--id", &flags->id, "Show the task with this id, which --json and --csv give", "N"},
               {"--failed", &flags->failed, "Only those that failed"},
               {"--outcome", &flags->outcome, "Only those that are done, failed or aborted", "WORD"},
               {"--batch", &flags->batch, "Only this batch's", "NAME"},
               {"--search", &flags->search,
                "Only those with this in their name, project, app, batch or message", "TEXT"},
               {"--sort", &flags->sort,
                "By ended (the default), name, project, app, card, outcome, run_seconds, cpu_seconds, "
                "peak_memory_bytes or energy_joules",
                "KEY"},
               {"--reverse", &flags->reverse, "The oldest or least first"},
               {"-n,--lines", &flags->lines, "How many (default: 50, and all for --json and --csv)", "N"},
               {"--all", &flags->all, "All that match"}}),
          .run =
              [flags] {
                return flags->connect().and_then([&](rpc::Caller daemon) {
                  return (flags->id || !flags->task.empty() ? show_ended_task : list_ended_tasks)(*flags,
                                                                                                  daemon);
                });
              },
          .footer = "`stoker stats` gives totals, which reach further back."};
}

}  // namespace stoker::client
