#include "client/batch/task_list.h"

#include <algorithm>

#include "client/batch/points.h"
#include "client/batch/spreadsheet.h"

namespace stoker::client {
namespace {

/// Reading the rows holds up the loop, for less than a hundredth of the time at this rate.
constexpr double kRowsListedEachSecond = 2000;

std::string outcome_word(const LocalTask& row) {
  if (row.state == LocalTask::State::kPending) return "unfinished";
  const std::string word = row.state == LocalTask::State::kDone ? "done" : "failed";
  // Nobody has looked whether its files are still the same.
  return row.listed ? word : word + " earlier";
}

}  // namespace

Result<> check_task_list_is_free(const Path& out) {
  const Path file = out / kTaskListName;
  if (!path_exists(file)) return {};
  const std::string text = read_file(file).value_or("");
  if (text.substr(0, text.find('\n')).ends_with("folder,message")) return {};
  return fail("{} would be written over by the list of tasks; rename it, or choose another --out",
              file.native());
}

std::string task_list_text(std::vector<LocalTask> rows) {
  std::erase_if(rows, [](const LocalTask& row) { return row.point.empty(); });
  std::ranges::sort(rows, {}, &LocalTask::number);
  std::vector<Placeholders> points;
  std::vector<std::string> names;
  for (const LocalTask& row : rows) {
    for (const auto& [name, value] : points.emplace_back(decode_point(row.point))) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  const auto own = [&](const std::string& name) {
    return std::ranges::count(names, name) > 0 ? "task_" + name : name;
  };
  std::vector<std::string> cells{own("index")};
  cells.insert(cells.end(), names.begin(), names.end());
  cells.insert(cells.end(), {own("outcome"), own("seconds"), own("card"), own("folder"), own("message")});
  std::string text = csv_line(cells);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const LocalTask& row = rows[at];
    cells = {std::to_string(row.number)};
    for (const std::string& name : names) {
      const auto found = std::ranges::find(points[at], name, &Placeholders::value_type::first);
      cells.push_back(found != points[at].end() ? found->second : "");
    }
    const bool ended = row.state != LocalTask::State::kPending;
    cells.insert(cells.end(), {outcome_word(row), ended ? fmt::format("{:.3f}", row.run_time.count()) : "",
                               row.ran_on == "the CPU" ? "" : row.ran_on, row.short_name(), row.message});
    text += csv_line(cells);
  }
  // Excel needs the mark to read UTF-8, and many scripts stumble over it.
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
  return is_ascii ? text : "\xEF\xBB\xBF" + text;
}

void TaskLists::note_change(const Path& out, const Path& stored) {
  List& list = lists_[out];
  list.stored = stored;
  if (!list.timer) list.timer = std::make_unique<Timer>(loop_, [this, out] { write(out); });
  if (!std::exchange(list.changed, true) && !list.writing) list.timer->start(list.period);
}

void TaskLists::flush() {
  for (auto& [out, list] : lists_) {
    list.hurried = list.changed;
    if (list.changed && !list.writing) write(out);
  }
}

void TaskLists::write(const Path& out) {
  List& list = lists_.at(out);
  list.timer->stop();
  list.changed = list.hurried = false;
  list.writing = true;
  auto rows = read_rows_(list.stored / "");
  if (rows)
    list.period = std::max(Seconds{1}, Seconds{static_cast<double>(rows->size()) / kRowsListedEachSecond});
  loop_.in_background(
      [file = out / kTaskListName, own = std::make_shared<decltype(rows)>(std::move(rows))]() -> Result<> {
        STOKER_TRY(*own);
        return replace_file(file, task_list_text(std::move(**own)));
      },
      lifeline_.guard([this, out](const Result<>& result) { written(out, result); }));
}

void TaskLists::written(const Path& out, const Result<>& result) {
  if (!result) log_.notice("the list of tasks is out of date: {}", result.error().message);
  List& list = lists_.at(out);
  list.writing = false;
  if (list.changed) return list.hurried ? write(out) : list.timer->start(list.period);
  // A short list loses nothing by being forgotten.
  if (list.period <= Seconds{1}) lists_.erase(out);
}

}  // namespace stoker::client
