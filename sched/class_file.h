// `plan_class_spec.xml`, for those who check or describe the file. plan_class.h has the plain reader.
#pragma once

#include "base/xml/fields.h"
#include "sched/plan_class.h"

namespace stoker::sched {

/// The classes are of no use if `findings` has gained a mistake.
[[nodiscard]] std::vector<PlanClass> read_plan_classes(std::string_view text, xml::Findings& findings);

[[nodiscard]] std::vector<xml::FieldSpec> plan_class_file_specs();

}  // namespace stoker::sched
