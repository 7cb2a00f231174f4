#include "sched/plan_class.h"

namespace stoker::sched {

const std::vector<PlanClass>& built_in_classes() {
  static const std::vector<PlanClass> classes{{"cpu"}, {"cuda", Api::kCuda}, {"opencl", Api::kOpenCl}};
  return classes;
}

}  // namespace stoker::sched
