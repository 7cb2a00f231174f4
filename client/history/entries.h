// What goes into the history. The loop makes these, and a worker writes them; all sums are kept in the file,
// so that they outlast a restart.
#pragma once

#include <vector>

#include "client/engine/ended_task.h"
#include "coproc/device.h"

namespace stoker::client::history {

/// Stands for the CPUs, for tasks without a card.
constexpr coproc::DeviceId kCpus{0};

struct Bounds {
  Seconds age = std::chrono::days{365};
  Bytes size = mib(64);

  [[nodiscard]] bool keeps_nothing() const { return age <= Seconds{}; }
};

struct CardName {
  coproc::DeviceId id{};
  std::string name;
};

struct Begun {
  TaskLabel task;
  Time at;
  std::vector<coproc::DeviceId> cards;
  int mps_percent = 0;
};

/// What a task has had of one card since its last charge. Without a task, it is the card's idleness.
struct Charge {
  coproc::DeviceId card{};
  TaskLabel task;
  Time until;
  Seconds held{};
  Seconds share{};             ///< `held`, divided among those that were on the card together.
  std::optional<double> gain;  ///< The speed of such sharing, if it is known.
  std::optional<double> joules;
  double doubt = 0;  ///< How many of those joules are a guess.
};

/// Energy is marked as an estimate once more than this part of it is a guess.
constexpr double kTolerableDoubt = 0.05;

/// A stretch of one card's time. It is written again as it grows.
struct Span {
  coproc::DeviceId card{};
  Time from;
  Time to;
  Seconds busy{};
  int at_once = 0;  ///< 0 makes it a gap.
  std::string project;
  std::string app;
  std::string task;  ///< If it has only one.
  std::string cause;
  std::string reason;
};

struct Sample {
  coproc::DeviceId card{};
  Time at;
  std::optional<double> celsius;
  std::optional<double> watts;
  std::optional<double> utilisation;
  std::optional<double> joules;  ///< Since the sample before.
};

struct Ended {
  EndedTask task;
  Time at;
};

/// The host's credit in all, as a server has just given it.
struct Credit {
  std::string project;
  std::string url;
  std::int64_t host_id = 0;
  double total = 0;
  Time at;
};

/// Written together, in this order.
struct Entries {
  std::vector<CardName> cards;
  std::vector<Begun> begun;
  std::vector<Span> spans;
  std::vector<Sample> samples;
  std::vector<Charge> charges;
  std::vector<Ended> ended;
  std::vector<Credit> credits;

  [[nodiscard]] std::size_t size() const {
    return cards.size() + begun.size() + spans.size() + samples.size() + charges.size() + ended.size() +
           credits.size();
  }
};

/// The most of a failed task's stderr that is kept.
constexpr std::size_t kStderrKept = 8192;

}  // namespace stoker::client::history
