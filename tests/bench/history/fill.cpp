// Writes a year of history that ends now, through the daemon's own writing and pruning: 10,000 tasks a day on
// eight cards. Usage: bench_history FOLDER TASKS
//
// Only the last TASKS are all written. Of those before, which no file of the default size would still hold,
// one in 49 is, and that gives the same rows of totals.
#include <utility>

#include "base/text.h"
#include "client/history/file/history_file.h"

namespace stoker::client::history {
namespace {

constexpr int kCards = 8;
constexpr std::int64_t kYear = 3'650'000;
constexpr Seconds kTaskLength{86400.0 * kCards / 10'000};

void add_task(Entries& entries, std::int64_t number, Time end) {
  const coproc::DeviceId card{static_cast<std::uint32_t>(1 + number % kCards)};
  const std::string project = fmt::format("Project{}@Home", number % 3);
  const TaskLabel task{project, fmt::format("https://{}.example/", project),
                       fmt::format("search_O{}", number % 9), "",
                       fmt::format("h1_{:04}.60_O3aC01Cl1In0__O3AS1a_{}_1", number * 7919 % 2000, number)};
  const Seconds length = kTaskLength * (0.99 + 1e-5 * static_cast<double>(number * 31 % 997));
  const double joules = 301.7 * length.count();
  entries.begun.push_back({task, end - length, {card}});
  entries.spans.push_back({card, end - length, end, length, 1, task.project, task.app, task.name});
  entries.samples.push_back({card, end, 71.5, 301.7, 0.98, joules});
  entries.charges.push_back({card, task, end, length, length, 1, joules, joules / 100});
  EndedTask ended{task, {.run_time = length, .cpu_time = length / 3, .peak_memory = mib(700)}};
  if (number % 101 == 0) {
    ended.outcome.kind = Outcome::Kind::kFailed;
    ended.outcome.message = "exit status 3";
    ended.stderr_text.assign(kStderrKept, 'x');
  }
  entries.ended.push_back({std::move(ended), end});
}

int fill(const Path& folder, std::int64_t in_full) {
  HistoryFile file{folder};
  const Time now = std::chrono::system_clock::now();
  Entries entries;
  for (std::uint32_t card = 1; card <= kCards; ++card)
    entries.cards.push_back({coproc::DeviceId{card}, "NVIDIA GeForce RTX 4090"});
  for (std::int64_t number = 1; number <= kYear; ++number) {
    if (number <= kYear - in_full && number % 49 != 0) continue;
    const Time end = now - static_cast<double>(kYear - number) * kTaskLength / kCards;
    add_task(entries, number, end);
    if (entries.ended.size() < 1000 && number < kYear) continue;
    const auto report = file.serve({std::exchange(entries, {})}, {}, {}, end);
    if (report.trouble.empty()) continue;
    fmt::print(stderr, "{}\n", report.trouble);
    return 1;
  }
  return 0;
}

}  // namespace
}  // namespace stoker::client::history

int main(int argc, char** argv) {
  const auto tasks = argc == 3 ? stoker::parse_integer(argv[2]) : std::nullopt;
  if (tasks) return stoker::client::history::fill(argv[1], *tasks);
  fmt::print(stderr, "Usage: bench_history FOLDER TASKS\n");
  return 2;
}
