#include "client/governor/host_sensors.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "client/loop/lifeline.h"
#include "client/loop/watch.h"
#include "client/runner/process_tree.h"

namespace stoker::client {
namespace {

/// The kernel cuts a process's name off after this many bytes.
constexpr std::size_t kLongestProcessName = 15;

/// Files in /proc and /sys come and go, so one that cannot be read counts as empty, unless the host is short.
class KernelFiles {
 public:
  std::string text(const Path& file) { return or_empty(read_file(file)); }
  std::string first_line(const Path& file) { return std::string{trim(split(text(file), '\n').front())}; }
  std::vector<Path> list(const Path& folder) { return or_empty(read_folder(folder)); }

  /// `answer`, if all that it rests on could be read.
  template <class Answer>
  [[nodiscard]] Result<Answer> vouch_for(Answer answer) const {
    if (shortage_) return fail(*shortage_);
    return answer;
  }

 private:
  template <class Content>
  Content or_empty(Result<Content> read) {
    if (!read && read.error().shortage != Shortage::kNone) shortage_ = read.error();
    return std::move(read).value_or(Content{});
  }

  std::optional<Error> shortage_;
};

Result<std::optional<bool>> runs_on_battery(const Path& supplies) {
  KernelFiles files;
  bool has_battery = false;
  bool discharging = false;
  bool plugged_in = false;
  for (const Path& supply : files.list(supplies)) {
    if (files.first_line(supply / "scope") == "Device") continue;  // That of a mouse, say.
    const std::string type = files.first_line(supply / "type");
    if (type == "Battery" || type == "UPS") {
      has_battery = true;
      discharging = discharging || files.first_line(supply / "status") == "Discharging";
    } else {
      plugged_in = plugged_in || parse_integer(files.first_line(supply / "online")) > 0;
    }
  }
  // Under load, a laptop may draw on its battery although it is plugged in.
  return files.vouch_for(has_battery ? std::optional{discharging && !plugged_in} : std::nullopt);
}

/// Programs under Wine have Windows paths.
std::string_view last_part(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

bool is_program(std::string_view name, std::string_view process_name, std::string_view command_line) {
  const auto words = split(command_line, '\0');
  if (last_part(words.front()) == name || words.front() == name) return true;
  if (process_name != name.substr(0, kLongestProcessName)) return false;
  // The whole name of a script is among its interpreter's arguments. A program that has rewritten its
  // arguments leaves only the beginning to go by.
  const auto alike = [&](std::string_view word) { return last_part(word).starts_with(process_name); };
  const auto whole = std::ranges::find_if(words, alike);
  return name.size() < kLongestProcessName || whole == words.end() || last_part(*whole) == name;
}

Result<std::vector<std::string>> running_programs(const Path& proc, const std::vector<std::string>& names) {
  KernelFiles files;
  std::vector<std::string> running;
  for (const Path& process : files.list(proc)) {
    if (!parse_integer(process.filename().native())) continue;
    const std::string command_line = lower_case(files.text(process / "cmdline"));
    if (command_line.empty()) continue;  // It has ended, or is a thread of the kernel.
    const std::string process_name = lower_case(files.first_line(process / "comm"));
    for (const std::string& name : names) {
      if (is_program(lower_case(name), process_name, command_line)) running.push_back(name);
    }
  }
  return files.vouch_for(running);
}

Result<CpuTimes> read_cpu_times(const Path& proc, const std::vector<int>& task_pids) {
  KernelFiles files;
  const std::string line = files.first_line(proc / "stat");
  std::vector<Seconds> spent;  // user, nice, system, idle, iowait, irq, softirq, steal
  for (const std::string_view word : split(line, ' ')) {
    if (const auto ticks = parse_real(word))
      spent.emplace_back(*ticks / static_cast<double>(::sysconf(_SC_CLK_TCK)));
  }
  spent.resize(8);
  CpuTimes times{.others = spent[0] + spent[1] + spent[2] - cpu_time_of_tree(::getpid())};
  for (const Seconds part : spent) times.all += part;
  for (const int pid : task_pids) {
    // A task that was taken over from a daemon that crashed is no descendant of this one.
    if (std::ranges::count(ancestors_of(pid), ::getpid()) == 0) times.others -= cpu_time_of_tree(pid);
  }
  return files.vouch_for(times);
}

IdleTime parse_idle_time(std::string_view line) {
  const auto words = split(trim(line), ' ');
  const auto seconds = parse_real(words.front());
  return seconds ? IdleTime{std::string{words.back()}, Seconds{*seconds}} : IdleTime{};
}

class SystemSensors : public HostSensors {
 public:
  SystemSensors(Loop& loop, Shortages& shortages, SensorPaths paths)
      : loop_(loop), shortages_(shortages), paths_(std::move(paths)) {}

  void ask_input(Reply<IdleTime> reply) override {
    idle_program_.emplace(paths_.idle, std::vector<std::string>{});
    if (idle_program_->socket() < 0)
      return shortages_.wait(idle_program_->start_error(),
                             lifeline_.guard([this, reply] { ask_input(reply); }));
    input_reply_ = std::move(reply);
    idle_timer_.start(paths_.idle.time_limit);
    idle_watch_ = watch_fd(loop_, idle_program_->socket(), {.read = true}, [this](Readiness) {
      const auto line = idle_program_->read_line();
      if (!line || *line) answer_input(line ? parse_idle_time(**line) : IdleTime{});
    });
  }

  void ask_battery(Reply<std::optional<bool>> reply) override {
    find_out([supplies = paths_.power_supplies] { return runs_on_battery(supplies); }, std::move(reply));
  }

  void ask_programs(std::vector<std::string> names, Reply<std::vector<std::string>> reply) override {
    find_out([proc = paths_.proc, names] { return running_programs(proc, names); }, std::move(reply));
  }

  void ask_cpu_times(std::vector<int> task_pids, Reply<CpuTimes> reply) override {
    // These files never block, and a worker would cost several wake-ups for each answer.
    const auto times = read_cpu_times(paths_.proc, task_pids);
    if (times) return reply(*times);
    shortages_.wait(times.error(),
                    lifeline_.guard([this, task_pids, reply] { ask_cpu_times(task_pids, reply); }));
  }

 private:
  /// A read from /proc or /sys can block, on a process that is swapping or on a battery's firmware.
  template <class Work, class Answer>
  void find_out(Work work, Reply<Answer> reply) {
    loop_.in_background(work, lifeline_.guard([this, work, reply](Result<Answer> answer) {
      if (answer) return reply(std::move(*answer));
      shortages_.wait(answer.error(), lifeline_.guard([this, work, reply] { find_out(work, reply); }));
    }));
  }

  void answer_input(IdleTime answer) {
    idle_timer_.stop();
    idle_watch_.reset();
    idle_program_.reset();
    std::exchange(input_reply_, nullptr)(std::move(answer));
  }

  Loop& loop_;
  Shortages& shortages_;
  SensorPaths paths_;
  Lifeline lifeline_;
  Reply<IdleTime> input_reply_;
  std::optional<coproc::ProbeProcess> idle_program_;
  Watch idle_watch_;
  Timer idle_timer_{loop_, [this] { answer_input({}); }};
};

}  // namespace

std::unique_ptr<HostSensors> system_sensors(Loop& loop, Shortages& shortages, SensorPaths paths) {
  return std::make_unique<SystemSensors>(loop, shortages, std::move(paths));
}

}  // namespace stoker::client
