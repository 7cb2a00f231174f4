#include "client/pack/classes.h"

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"
#include "base/xml/writer.h"
#include "client/pack/manifest.h"

namespace stoker::client::pack {
namespace {

/// The children of a `plan_class`. Those without text are switches.
using Rules = std::multimap<std::string, std::string>;

void set_rule(Rules& rules, const std::string& name, const std::string& text) {
  rules.erase(name);
  rules.emplace(name, text);
}

void set_rule(Rules& rules, const std::string& name, double number) {
  set_rule(rules, name, fmt::format("{}", number));
}

/// From the user's file, which may hold rules that only a server can judge.
Result<Rules> own_rules(const sched::PlanClass& needs) {
  const std::string& file = needs.where->file;
  const auto text = read_file(file);
  STOKER_TRY(text);
  const auto root = xml::parse(*text, file);
  if (!root) return fail("{}", to_string(root.error()));
  Rules rules;
  for (const xml::Element* entry : root->find_all("plan_class")) {
    if (entry->text_of("name") != needs.name) continue;
    for (const xml::Element& rule : entry->children) rules.emplace(rule.name, rule.text);
    break;
  }
  rules.erase("name");
  if (needs.api == sched::Api::kCuda && !rules.contains("gpu_type")) set_rule(rules, "gpu_type", "nvidia");
  return rules;
}

Rules built_in_rules(const sched::PlanClass& needs) {
  Rules rules;
  if (needs.api == sched::Api::kNone && needs.max_threads == 1) set_rule(rules, "avg_ncpus", 1);
  if (needs.max_threads > 1) set_rule(rules, "max_threads", needs.max_threads);
  if (needs.nthreads_cmdline) set_rule(rules, "nthreads_cmdline", "");
  if (needs.api == sched::Api::kNone) return rules;
  set_rule(rules, needs.api == sched::Api::kCuda ? "cuda" : "opencl", "");
  set_rule(rules, "cpu_frac", needs.cpu_frac);
  set_rule(rules, "gpu_peak_flops_scale", needs.gpu_peak_flops_scale);
  return rules;
}

/// An empty one stands for the CPU, or for what the rules say already.
std::vector<std::string> gpu_types(const sched::PlanClass& needs) {
  if (needs.where || needs.api == sched::Api::kNone) return {""};
  if (!needs.vendor) return {"nvidia", "amd", "intel", ""};
  if (needs.vendor == coproc::Vendor::kNvidia) return {"nvidia"};
  return {needs.vendor == coproc::Vendor::kAmd ? "amd" : "intel"};
}

/// Clients tell a class's API by its name, and OpenCL's version by digits at its end.
std::string class_name(const sched::PlanClass& needs, const std::string& gpu_type, const std::string& rules) {
  constexpr std::size_t kLongest = 30;
  std::string name = replace_all(server_name(needs.name.substr(0, kLongest)), "_", "-");
  if (needs.api != sched::Api::kOpenCl) name = replace_all(name, "opencl", "ocl");
  const std::string_view api = needs.api == sched::Api::kOpenCl ? "opencl" : "cuda";
  if (needs.api != sched::Api::kNone && !name.starts_with(api)) name = fmt::format("{}_{}", api, name);
  if (!needs.vendor && !gpu_type.empty()) name += "_" + gpu_type;
  return fmt::format("{}_s{}", name, md5_hex(rules).substr(0, 6));
}

}  // namespace

Result<std::vector<ServerClass>> server_classes(const sched::PlanClass& needs, const BatchRequest& request,
                                                int glibc) {
  auto common = needs.where ? own_rules(needs) : built_in_rules(needs);
  STOKER_TRY(common);
  if (request.terms.cpus) set_rule(*common, "avg_ncpus", *request.terms.cpus);
  if (glibc > needs.min_libc_version) set_rule(*common, "min_libc_version", glibc);
  if (needs.api != sched::Api::kNone && request.gpus) set_rule(*common, "ngpus", *request.gpus);
  if (needs.api != sched::Api::kNone && request.terms.video_memory) {
    set_rule(*common, "gpu_ram_used_mb", needs.gpu_ram_used_mb);
    set_rule(*common, "min_gpu_ram_mb", std::max(needs.gpu_ram_used_mb, needs.min_gpu_ram_mb));
  }
  std::vector<ServerClass> classes;
  for (const std::string& gpu_type : gpu_types(needs)) {
    Rules rules = *common;
    if (!gpu_type.empty()) set_rule(rules, "gpu_type", gpu_type);
    xml::Writer children;
    for (const auto& [name, text] : rules) text.empty() ? children.flag(name) : children.add(name, text);
    const std::string body = children.finish();
    std::string name = class_name(needs, gpu_type, body);
    classes.push_back({name, xml::Writer{"plan_class"}.add("name", name).raw(body).finish()});
  }
  return classes;
}

Result<std::string> needs_digest(const LocalApp& app, const BatchRequest& request) {
  std::string all;
  for (const LocalVersion& version : app.versions) {
    const auto classes = server_classes(version.plan_class, request, 0);
    STOKER_TRY(classes);
    for (const ServerClass& each : *classes) all += each.xml;
  }
  return md5_hex(all);
}

}  // namespace stoker::client::pack
