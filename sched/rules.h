// The user's settings as the scheduler sees them. BOINC's files and stoker.xml boil down to the same few
// kinds of rule, and each rule keeps the line that it came from, so that a reason can point there.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "sched/work.h"

namespace stoker::sched {

/// Matches the cards that agree with every member that is set.
struct CardPattern {
  std::optional<coproc::DeviceId> id;
  std::optional<coproc::PciAddress> pci;
  std::string model;  ///< Whole words of the name, in any case.
  std::optional<coproc::Vendor> vendor;
  std::optional<int> number;  ///< BOINC's `device_num`: the CUDA ordinal, or else the OpenCL index.
};

/// Matches the app versions that agree with every member that is set.
struct WorkPattern {
  std::string project;  ///< Its URL, its name, or the name of its folder.
  std::string app;
  std::optional<std::string> plan_class;
};

/// Keeps work off cards. With an empty WorkPattern it switches them off.
struct Exclusion {
  CardPattern cards;
  WorkPattern work;
  SourceLine where;
};

/// Keeps cards for the work listed.
struct Allowance {
  CardPattern cards;
  std::vector<WorkPattern> only;
  SourceLine where;
};

/// The most tasks that may run at once.
struct Limit {
  WorkPattern work;
  int most = 1;
  std::optional<CardPattern> on_each;  ///< Counts on each of these cards, and not over the host.
  SourceLine where;
};

/// Replaces what a version's class says that a task takes. Later rules win.
struct UsageRule {
  WorkPattern work;
  std::optional<CardPattern> on;  ///< If set, even to match all, the rule leaves CPU versions alone.
  std::optional<double> gpus;
  std::optional<double> cpus;
  std::optional<std::string> cmdline;
  SourceLine where;
};

/// Replaces a project's resource share for one kind of processor.
struct ShareRule {
  std::string project;
  std::optional<double> cpu;
  std::optional<double> gpu;
  SourceLine where;
};

/// Rests a card that is too hot. Later rules win, here and in the next.
struct Ceiling {
  CardPattern cards;
  double pause_at = 0;  ///< In degrees Celsius.
  double resume_at = 0;
  SourceLine where;
};

/// Leaves a card to other programs.
struct Yielding {
  CardPattern cards;
  bool on = true;
  Seconds quiet{60};  ///< After which it is taken again.
  SourceLine where;
};

struct Rules {
  std::vector<Exclusion> exclusions;
  std::vector<Allowance> allowances;
  std::vector<Limit> limits;
  std::vector<UsageRule> usages;
  std::vector<ShareRule> shares;
  std::vector<Ceiling> ceilings;
  std::vector<Yielding> yieldings;
  std::optional<SourceLine> best_cards_only;  ///< BOINC's `use_all_gpus` of 0...
  std::vector<coproc::DeviceId>
      lesser_cards;  ///< ...and those that it leaves out. The scheduler fills this in.

  bool separate_shares = false;  ///< Balance CPUs and GPUs each by themselves. Any ShareRule implies it.
  Seconds share_half_life{10 * 86400};
  Seconds time_slice{3600};
  Seconds min_buffer{0.1 * 86400};    ///< Work is fetched when less than this is queued...
  Seconds extra_buffer{0.5 * 86400};  ///< ...up to this much more.

  bool tune = false;  ///< Find by measurement how tasks should share a card.
  bool mps = true;    ///< Whether tuning may use MPS.
  bool park = true;   ///< Whether, with `tune`, a task that must leave its card is parked.
  /// Whether a CPU task that has to wait stays in memory. Unless the user says, that hangs on the reason.
  std::optional<bool> leave_in_memory;
  bool standby = true;
  bool pin_cpus = false;
  bool isolate = false;
  Seconds hung_after{3600};
  bool restart_hung = false;
};

[[nodiscard]] bool matches(const CardPattern& pattern, const coproc::Device& device);
[[nodiscard]] bool matches(std::string_view pattern, const Project& project);
[[nodiscard]] bool matches(const WorkPattern& pattern, const Project& project, const AppVersion& version);

}  // namespace stoker::sched
