#include "client/rpc/operations/operations.h"

namespace stoker::client::operations {
namespace {

Result<> change_mode(Governor& governor, Activity activity, const xml::Element& arguments) {
  const auto seconds = arguments.find("duration") != nullptr ? arguments.real_of("duration") : 0.0;
  if (!seconds || *seconds < 0 || *seconds > kLongestPause.count()) {
    return fail("the duration must be from 0 to {:.0f} seconds", kLongestPause.count());
  }
  if (arguments.flag_of("restore")) return governor.restore_mode(activity);
  for (const auto& [name, mode] :
       {std::pair{"always", Mode::kAlways}, {"auto", Mode::kAuto}, {"never", Mode::kNever}}) {
    if (arguments.flag_of(name)) return governor.set_mode(activity, mode, Seconds{*seconds});
  }
  return fail("Missing mode");
}

void write_mode(xml::Writer& out, const Parts& parts, const std::string& prefix, Activity activity) {
  const ModeState mode = parts.governor.mode(activity);
  const auto suspension = parts.governor.suspension(activity);
  out.add(prefix + "_suspend_reason", suspension ? raw(suspension->reason) : 0)
      .add(prefix + "_mode", raw(mode.now))
      .add(prefix + "_mode_perm", raw(mode.lasting))
      .add(prefix + "_mode_delay", mode.left.count());
}

}  // namespace

void add_mode_operations(rpc::Server& server, Parts& parts) {
  add_report(server, "get_cc_status", "cc_status", [&](xml::Writer& out, const xml::Element&) {
    constexpr int kOnline = 0;
    out.add("network_status", kOnline).add("ams_password_error", parts.projects.manager().refuses_password);
    write_mode(out, parts, "task", Activity::kTasks);
    write_mode(out, parts, "gpu", Activity::kGpus);
    write_mode(out, parts, "network", Activity::kNetwork);
    out.add("disallow_attach", parts.governor.settings().options.disallow_attach)
        .add("simple_gui_only", false)
        .add("max_event_log_lines", 2000);
  });
  for (const auto& [name, activity] : {std::pair{"set_run_mode", Activity::kTasks},
                                       {"set_gpu_mode", Activity::kGpus},
                                       {"set_network_mode", Activity::kNetwork}}) {
    add_action(server, name, std::bind_front(change_mode, std::ref(parts.governor), activity));
  }
}

}  // namespace stoker::client::operations
