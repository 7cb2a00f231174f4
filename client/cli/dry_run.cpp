#include "client/cli/dry_run.h"

#include <nlohmann/json.hpp>

#include "base/printable.h"
#include "base/text.h"
#include "client/batch/job.h"
#include "client/cli/batch_options.h"
#include "client/store/lock.h"

namespace stoker::client {

Result<BatchPlan> plan_without_running(const Batch& batch, Loop& loop) {
  const Path data_dir = batch.request.out / kRunFolderName;
  if (!path_exists(data_dir / kStoreName)) return plan_batch(batch, nullptr, data_dir, {});
  const auto lock = lock_data_dir(data_dir);
  STOKER_TRY(lock);
  const auto store = Store::open(loop, data_dir / kStoreName);
  STOKER_TRY(store);
  LocalTables tables{(*store)->db()};
  auto plan = plan_batch(batch, &tables, data_dir, {});
  while (loop.working()) loop.wait();
  return plan;
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view{"_-+=.,/:@%"}.find(static_cast<char>(c)) != std::string::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  if (one_line(word) == word) return "'" + replace_all(word, "'", R"('\'')") + "'";
  std::string spelt;
  for (const char c : word)
    spelt += is_plain(static_cast<unsigned char>(c)) ? std::string{c} : fmt::format("\\{:03o}", c & 0xff);
  return "$'" + spelt + "'";
}

Result<> show_dry_run(const Batch& batch, Loop& loop, bool json, const std::string& classes) {
  using Json = nlohmann::ordered_json;
  const auto plan = plan_without_running(batch, loop);
  STOKER_TRY(plan);
  print_batch_notes(batch.request, plan->admitted);
  Json report{{"queued", plan->admitted.queued}, {"skipped", plan->admitted.done}, {"tasks", Json::array()}};
  std::string text;
  for (const LocalTask& row : plan->wanted) {
    std::vector<std::string> words = task_arguments(batch.request, row, {});
    words.insert(words.begin(), batch.request.program);
    if (json) report["tasks"].push_back({{"name", row.short_name()}, {"command", words}});
    for (std::string& word : words) word = shell_word(word);
    text += join(words, " ") + (row.input.empty() ? "" : "  # in is " + shell_word(row.input)) + "\n";
  }
  if (json) text = report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
  fmt::print(stderr, "Would run {} of class {}, and skip {} as already done.\n",
             count_of(plan->admitted.queued, "task"),
             classes.empty() ? batch.app.versions.front().plan_class.name : classes, plan->admitted.done);
  return {};
}

}  // namespace stoker::client
