// What the scheduler knows about projects, app versions and tasks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "sched/card_model.h"
#include "sched/plan_class.h"

namespace stoker::sched {

/// The ways in which one source of work differs from another.
struct ProjectTraits {
  /// Each failure costs a server's quota, so an app that keeps failing is set aside, even from its last card.
  bool limits_failures = true;
  /// Tasks are named "NAME#NUMBER", and a user may leave the number out.
  bool numbers_tasks = false;
  /// Messages about an app name the project too.
  bool named_with_apps = true;
  /// The user's own batches, which prefer cards that no other program loads, and are isolated if they stray.
  bool own_work = false;
  /// A task's `memory` is kept for it however little it holds, as its apps are known to grow late.
  bool strict_memory = false;
};

struct Project {
  ProjectId id{};
  std::string url;  ///< Canonical. It names the project in rules.
  std::string name;
  double resource_share = 100;  ///< 0 makes it a backup project.
  bool suspended = false;
  ProjectTraits traits;
  std::vector<std::string> former_urls;  ///< From before it moved. Rules may name it by these too.
};

/// One build of an app.
struct AppVersion {
  VersionId id{};
  AppId app{};
  ProjectId project{};
  std::string app_name;
  PlanClass plan_class;
  std::optional<double> flops;    ///< The server's guess at its speed on the card that it was last told of.
  std::vector<SentFor> sent_for;  ///< Only ever added to. Empty if its class says all about what it needs.
  /// Names what is tuned, also in another batch or data directory. By default, the version's id does.
  std::string tuning_key;
  std::optional<int> per_card;  ///< The user's `--per-card`. It wins over the class and over rules.
  bool isolate = false;         ///< Its tasks see only their own cards, whatever the rules say.
};

/// Why a task that the scheduler counts on may not start yet.
enum class Hold { kNone, kDownloading, kSuspendedByUser };

struct Progress {
  Seconds run_time{};  ///< Without time on standby.
  Seconds cpu_time{};
  double fraction_done = 0;
};

struct Task {
  TaskId id{};
  ProjectId project{};
  AppId app{};
  std::string name;
  /// Fixed by the server or by a checkpoint. Without one, each card takes the app's fastest version that fits
  /// it.
  std::optional<VersionId> version;
  std::optional<double> fpops_estimate;
  std::optional<double> fpops_bound;
  Bytes memory;  ///< Of the host: a first guess.
  std::optional<Time> deadline;
  Hold hold = Hold::kNone;
  Progress checkpoint;                  ///< Where it would resume.
  std::vector<coproc::DeviceId> cards;  ///< Those on which it made that checkpoint.
  /// Which of AppVersion::sent_for the request described. The server works its credit out from that card.
  std::optional<std::size_t> sent_for;
};

}  // namespace stoker::sched
