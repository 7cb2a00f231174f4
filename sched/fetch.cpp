#include "sched/fetch.h"

#include <algorithm>

namespace stoker::sched {
namespace {

std::optional<Resource> resource_of_vendor(coproc::Vendor vendor) {
  switch (vendor) {
    case coproc::Vendor::kNvidia: return Resource::kNvidia;
    case coproc::Vendor::kAmd: return Resource::kAmd;
    case coproc::Vendor::kIntel: return Resource::kIntel;
    case coproc::Vendor::kOther: break;
  }
  return std::nullopt;
}

}  // namespace

std::string_view name_of(Resource resource) {
  constexpr PerResource<std::string_view> kNames{{"CPU", "NVIDIA", "ATI", "intel_gpu"}};
  return kNames[resource];
}

std::optional<Resource> resource_of(const coproc::Device& device) {
  return device.kind == coproc::DeviceKind::kGpu ? resource_of_vendor(device.vendor) : std::nullopt;
}

std::optional<Resource> resource_of(const PlanClass& plan_class) {
  if (plan_class.api == Api::kNone || plan_class.devices == Devices::kCpus) return Resource::kCpu;
  return plan_class.vendor ? resource_of_vendor(*plan_class.vendor) : std::nullopt;
}

const Reason& ResourceRequest::reason_for(coproc::DeviceId card) const {
  for (const std::vector<CardNeed>* needs : {&cards, &sated}) {
    const auto need = std::ranges::find(*needs, card, &CardNeed::card);
    if (need != needs->end()) return need->reason;
  }
  return reason;
}

bool WorkRequest::wants_work() const {
  return std::ranges::any_of(resources.values, [](const auto& one) { return one.req_secs > Seconds{}; });
}

}  // namespace stoker::sched
