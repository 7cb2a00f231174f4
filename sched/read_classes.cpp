// Reads plan_class_spec.xml. BOINC's server skips elements that it does not know; here they are mistakes,
// since a misspelt requirement would put tasks on cards that cannot run them.
#include <algorithm>

#include "base/text.h"
#include "sched/class_file.h"
#include "sched/fit.h"

namespace stoker::sched {
namespace {

using xml::Element;
using xml::FieldSpec;
using xml::Findings;

/// A class as it is written, before its device and API are worked out.
struct WrittenClass : PlanClass {
  std::string gpu_type;
  bool cuda = false;
  bool opencl = false;
};

using ClassField = xml::Field<WrittenClass>;

template <class Value>
ClassField class_field(FieldSpec spec, Value PlanClass::*member) {
  return {spec, static_cast<Value WrittenClass::*>(member)};
}

ClassField pattern_field(FieldSpec field, std::string PlanClass::*member) {
  return {field, [member](const Element& element, const FieldSpec& spec, WrittenClass& out, Findings& found) {
            if (!read_value(element, spec, out.*member, found) || search_pattern(out.*member, "")) return;
            found.add(element, fmt::format("<{}> is not a regular expression", element.name),
                      "check its brackets, and put \\ before a sign that stands for itself");
          }};
}

ClassField unsupported_field(std::string_view name, std::string_view what) {
  return {{name, "No host that runs Stoker meets it."},
          [what](const Element& element, const FieldSpec& spec, WrittenClass& out, Findings& found) {
            std::string text;
            if (read_value(element, spec, text, found) && text != "0") out.unsupported = what;
          }};
}

/// BOINC packs versions into whole numbers, and "8.6" for 806 would let every card through.
ClassField version_field(FieldSpec field, double PlanClass::*member) {
  field.holds = xml::Holds::kWholeNumber;
  return {field, [member](const Element& element, const FieldSpec& spec, WrittenClass& out, Findings& found) {
            if (!read_value(element, spec, out.*member, found) || out.*member == 0) return;
            if (out.*member >= 100 && element.text.find('.') == std::string::npos) return;
            found.add(element, fmt::format("<{}> cannot be {}", element.name, element.text),
                      fmt::format("write it as one number: {}", spec.help));
          }};
}

/// Valid for a server, and without meaning for a host that runs its own tasks.
constexpr std::string_view kServerElements =
    "min_core_client_version max_core_client_version min_android_version max_android_version "
    "project_prefs_tag project_prefs_regex project_prefs_default_true user_id min_wu_id max_wu_id min_batch "
    "max_batch infeasible_random gpu_utilization_tag cal min_cal_target max_cal_target min_vbox_version "
    "max_vbox_version exclude_vbox_version vm_accel_required is64bit min_boinc_wsl_distro_version";

xml::Fields<WrittenClass> class_fields() {
  using P = PlanClass;
  constexpr double kMostMb = 1e9;
  xml::Fields<WrittenClass> fields{
      class_field({.name = "name", .help = "What app versions call the class.", .required = true}, &P::name),
      {{"gpu_type", "nvidia, amd or intel."}, &WrittenClass::gpu_type},
      {{"cuda", "The app uses CUDA."}, &WrittenClass::cuda},
      {{"opencl", "The app uses OpenCL."}, &WrittenClass::opencl},
      class_field({"ngpus", "Cards for a task, or a fraction of one.", -1024, 1024}, &P::ngpus),
      class_field({"avg_ncpus", "CPUs for a task.", 0, 65536}, &P::avg_ncpus),
      class_field({"max_threads", "The most CPUs that a task can use.", 1}, &P::max_threads),
      class_field({"nthreads_cmdline", "Pass --nthreads N."}, &P::nthreads_cmdline),
      class_field({"mem_usage_base_mb", "Main memory for a task.", 0, kMostMb}, &P::mem_usage_base_mb),
      class_field({"mem_usage_per_cpu_mb", "And for each thread.", 0, 1e6}, &P::mem_usage_per_cpu_mb),
      class_field({"gpu_ram_used_mb", "Video memory that a task takes.", 0, kMostMb}, &P::gpu_ram_used_mb),
      class_field({"cpu_frac", "The part of the work that a CPU does.", 0, 1}, &P::cpu_frac),
      class_field({"gpu_peak_flops_scale", "The part of peak speed reached.", 1e-9},
                  &P::gpu_peak_flops_scale),
      class_field({"projected_flops_scale", "Favours the class.", 1e-9}, &P::projected_flops_scale),
      class_field({"min_ncpus", "Usable CPUs."}, &P::min_ncpus),
      class_field({.name = "cpu_feature", .help = "A flag of the CPU.", .repeats = true}, &P::cpu_features),
      pattern_field({"cpu_vendor_regex", "The CPU's maker."}, &P::cpu_vendor_regex),
      pattern_field({"cpu_model_regex", "The CPU's model."}, &P::cpu_model_regex),
      pattern_field({"os_regex", "The system's version text."}, &P::os_regex),
      pattern_field({"gpu_type_regex", "NVIDIA, ATI, intel_gpu or a device's name."}, &P::gpu_type_regex),
      version_field({"min_os_version", "kernel 6.1.0 is 60100"}, &P::min_os_version),
      version_field({"max_os_version", "kernel 6.1.0 is 60100"}, &P::max_os_version),
      version_field({"min_libc_version", "2.36 is 236"}, &P::min_libc_version),
      class_field({"min_gpu_ram_mb", "The card's whole memory.", 0, kMostMb}, &P::min_gpu_ram_mb),
      class_field({"min_gpu_peak_flops", "Peak FP32 speed."}, &P::min_gpu_peak_flops),
      class_field({"max_gpu_peak_flops", "Peak FP32 speed."}, &P::max_gpu_peak_flops),
      version_field({"min_driver_version", "525.60 is 52560"}, &P::min_driver_version),
      version_field({"max_driver_version", "525.60 is 52560"}, &P::max_driver_version),
      version_field({"min_nvidia_compcap", "8.6 is 806"}, &P::min_nvidia_compcap),
      version_field({"max_nvidia_compcap", "8.6 is 806"}, &P::max_nvidia_compcap),
      version_field({"min_cuda_version", "11.8 is 11080"}, &P::min_cuda_version),
      version_field({"max_cuda_version", "11.8 is 11080"}, &P::max_cuda_version),
      version_field({"min_opencl_version", "1.2 is 102"}, &P::min_opencl_version),
      version_field({"max_opencl_version", "1.2 is 102"}, &P::max_opencl_version),
      class_field({"min_opencl_driver_revision", "Times 100."}, &P::min_opencl_driver_revision),
      class_field({"max_opencl_driver_revision", "Times 100."}, &P::max_opencl_driver_revision),
      class_field({"double_precision_fp", "OpenCL with FP64."}, &P::double_precision_fp),
      class_field({"min_gpu_fp64_flops", "Peak FP64 speed."}, &P::min_gpu_fp64_flops),
      class_field({"gpudirect_rdma", "The card supports GPUDirect RDMA."}, &P::gpudirect_rdma),
      class_field({"peer_access", "A task's cards reach each other's memory."}, &P::peer_access),
      unsupported_field("virtualbox", "VirtualBox"),
      unsupported_field("docker", "Docker"),
      unsupported_field("wsl", "Windows"),
      unsupported_field("min_metal_support", "Apple's Metal"),
      unsupported_field("need_ati_libs", "AMD's CAL"),
      unsupported_field("need_amd_libs", "AMD's CAL"),
      unsupported_field("without_opencl", "AMD's CAL"),
  };
  for (const std::string_view name : split(kServerElements, ' ')) {
    fields.push_back(xml::unused_field<WrittenClass>(name));
  }
  return fields;
}

void settle_vendor(const Element& element, WrittenClass& c, Findings& findings) {
  const std::string type = lower_case(c.gpu_type);
  if (type == "nvidia" || (type.empty() && c.cuda)) {
    c.vendor = coproc::Vendor::kNvidia;
  } else if (type == "amd" || type == "ati") {
    c.vendor = coproc::Vendor::kAmd;
  } else if (type.starts_with("intel")) {
    c.vendor = coproc::Vendor::kIntel;
  } else if (type.starts_with("apple")) {
    c.unsupported = "an Apple GPU";
  } else if (!type.empty()) {
    findings.add(*element.find("gpu_type"), fmt::format("<gpu_type> cannot be \"{}\"", c.gpu_type),
                 "write nvidia, amd or intel, or pick other makes with <gpu_type_regex>");
  }
}

void settle_api(const Element& element, WrittenClass& c, Findings& findings) {
  if (c.vendor == coproc::Vendor::kNvidia) {
    const bool opencl = c.opencl || c.name.find("opencl") != std::string::npos;
    c.api = opencl && !c.cuda ? Api::kOpenCl : Api::kCuda;
  } else if (c.vendor || !c.gpu_type_regex.empty()) {
    c.api = c.cuda ? Api::kCuda : Api::kOpenCl;
  } else if (c.opencl) {
    c.api = Api::kOpenCl;
    c.devices = Devices::kCpus;
  }
  const bool about_gpus = c.min_gpu_ram_mb > 0 || c.gpu_ram_used_mb > 0 || c.min_nvidia_compcap > 0 ||
                          c.min_cuda_version > 0 || c.min_gpu_fp64_flops > 0 || c.gpudirect_rdma ||
                          c.peer_access || c.ngpus > 1;
  if (c.api == Api::kNone && c.gpu_type.empty() && about_gpus) {
    findings.add(element, fmt::format("class {} has requirements for a GPU, but names none", c.name),
                 "add <gpu_type>nvidia</gpu_type> (or amd, intel), and <cuda/> or <opencl/>");
  }
}

}  // namespace

std::vector<FieldSpec> plan_class_file_specs() {
  return {xml::with_elements<class_fields>({.name = "plan_class", .help = "One class.", .repeats = true})};
}

std::vector<PlanClass> read_plan_classes(std::string_view text, Findings& findings) {
  using Classes = std::vector<PlanClass>;
  const auto fields = class_fields();
  const auto read_class = [&](const Element& element, const FieldSpec&, Classes& out, Findings& found) {
    WrittenClass written;
    written.where = found.where(element);
    read_fields(element, fields, written, found);
    settle_vendor(element, written, found);
    settle_api(element, written, found);
    const auto twin = std::ranges::find(out, written.name, &PlanClass::name);
    if (twin != out.end() && !written.name.empty()) {
      found.add(element, fmt::format("line {} already has a class {}", twin->where->line, twin->name),
                "rename or remove one of the two");
    }
    out.push_back(static_cast<const PlanClass&>(written));
  };
  Classes classes;
  if (const auto root = xml::parse_root(text, "plan_classes", findings)) {
    xml::read_fields<Classes>(*root, {{plan_class_file_specs().front(), read_class}}, classes, findings);
  }
  return classes;
}

Result<std::vector<PlanClass>> read_plan_classes(std::string_view text, std::string_view file) {
  Findings findings{std::string{file}};
  std::vector<PlanClass> classes = read_plan_classes(text, findings);
  if (!findings.mistakes.empty()) return fail(findings.mistakes);
  return classes;
}

}  // namespace stoker::sched
