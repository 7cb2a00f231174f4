// Asks the senses again and again, but only what the settings in force hang on.
#pragma once

#include "client/governor/senses.h"

namespace stoker::client {

struct Interests {
  bool input = false;
  bool battery = false;
  bool cpu_load = false;
  std::vector<std::string> programs;
  bool operator==(const Interests&) const = default;
};

/// As last seen.
struct Surroundings {
  std::optional<IdleTime> input;
  bool on_battery = false;
  std::vector<std::string> programs;
  double cpu_load = 0;  ///< By other programs, in percent of all CPUs.
};

class Lookout {
 public:
  /// `task_pids` lists the running tasks. `seen` is called after each answer.
  Lookout(Loop& loop, std::unique_ptr<Senses> senses, std::function<std::vector<int>()> task_pids,
          std::function<void()> seen);

  void set_interests(Interests interests);
  [[nodiscard]] const Surroundings& surroundings() const { return surroundings_; }
  /// Whether a question of interest has yet to be answered for the first time.
  [[nodiscard]] bool unsure() const;

 private:
  /// A question that is asked at intervals, and never twice at a time.
  struct Round {
    Round(Loop& loop, std::function<void()> ask);
    void set_wanted(bool now_wanted);

    bool wanted = false;
    bool asking = false;
    bool answered = false;
    Timer timer;
  };

  /// Ends a round. Returns whether its answer still matters.
  static bool take(Round& round, std::optional<Seconds> next);
  void ask_input();
  void ask_battery();
  void ask_programs();
  void ask_cpu_times();

  std::unique_ptr<Senses> senses_;
  std::function<std::vector<int>()> task_pids_;
  std::function<void()> seen_;
  Interests interests_;
  Surroundings surroundings_;
  std::optional<CpuTimes> cpu_times_;
  Round input_;
  Round battery_;
  Round programs_;
  Round cpu_;
};

}  // namespace stoker::client
