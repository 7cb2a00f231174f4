// Work fetch: whom to ask for how much. The need is worked out card by card, and a request then speaks for
// one model of each vendor, because that is all that it can describe.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "sched/reason.h"
#include "sched/work.h"

namespace stoker::sched {

/// What a request can ask for.
enum class Resource { kCpu, kNvidia, kAmd, kIntel };
constexpr std::array kResources{Resource::kCpu, Resource::kNvidia, Resource::kAmd, Resource::kIntel};

template <class Value>
struct PerResource {
  std::array<Value, kResources.size()> values{};
  [[nodiscard]] Value& operator[](Resource resource) { return values[raw(resource)]; }
  [[nodiscard]] const Value& operator[](Resource resource) const { return values[raw(resource)]; }
};

/// BOINC's names: "CPU", "NVIDIA", "ATI" and "intel_gpu".
[[nodiscard]] std::string_view name_of(Resource resource);
/// Nothing for a device, or a class, that no request can ask work for.
[[nodiscard]] std::optional<Resource> resource_of(const coproc::Device& device);
[[nodiscard]] std::optional<Resource> resource_of(const PlanClass& plan_class);

/// A project, as the code that talks to its server sees it.
struct FetchSource {
  ProjectId project{};
  std::string barred_because;  ///< "it is set to no new tasks", ... Empty if it may be asked now.
  PerResource<bool> refused;   ///< By `no_rsc_pref`, `no_rsc_apps` and the like.
  bool contacting = false;     ///< A request goes out anyway, so it may as well top up the buffer.
  bool invited = false;        ///< The project has asked for that request, which therefore heeds no back-off.
  std::optional<Time> upload_due;  ///< The earliest deadline among results that wait to be uploaded.
  bool barred_briefly = false;     ///< Only by a request under way, or by the usual delay after one.
  bool share_unknown = false;      ///< It has yet to say whether it is a backup project.
  bool takes_no_cpu = false;       ///< It has said that its tasks only sleep.
  /// The cards that a request without an answer has asked for. Any tasks in the lost reply are sent again
  /// only to a request that describes the same.
  std::vector<coproc::DeviceId> unanswered;
  /// A request would report a card's task, and so make room under a server's limit on tasks in progress.
  bool makes_room = false;
};

/// The part of the time in which the host computes, as its requests state it.
struct Availability {
  double cpus = 1;
  double cards = 1;
};

/// What one card lacks, in its own time.
struct CardNeed {
  coproc::DeviceId card{};
  Seconds req_secs{};
  double req_instances = 0;
  Reason reason;
};

struct ResourceRequest {
  Seconds req_secs{};  ///< As the server counts them. 0 if nothing is wanted.
  double req_instances = 0;
  Seconds estimated_delay{};
  std::optional<coproc::DeviceId> describe;  ///< The card that the request should present as this vendor's.
  Reason reason;
  std::vector<CardNeed> cards;  ///< Every card that wants work, also those of other models.
  std::vector<CardNeed> sated;  ///< The vendor's other cards.

  [[nodiscard]] const Reason& reason_for(coproc::DeviceId card) const;
};

struct WorkRequest {
  ProjectId project{};
  PerResource<ResourceRequest> resources;
  bool makes_room = false;  ///< As its source did.
  [[nodiscard]] bool wants_work() const;
};

/// The work that a card, or the CPUs, have before them. It is counted no further than the buffer reaches.
struct Supply {
  std::string name;
  Seconds queued{};
  bool enough = false;  ///< For the buffer's low mark.
};

/// A version that keeps failing, and whose tasks would take up the places that its server allows this host.
struct GiveBack {
  VersionId version{};
  Reason reason;
};

struct FetchPlan {
  std::vector<WorkRequest> requests;     ///< One for each source, in their order.
  std::optional<Seconds> look_again_in;  ///< Ask again then, and whenever a task ends or a source changes.
  std::vector<GiveBack> give_back;       ///< Their unstarted tasks are to be aborted.
};

}  // namespace stoker::sched
