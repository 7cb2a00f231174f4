#include "client/manager/manager_rpc.h"

#include "client/protocol/web.h"

namespace stoker::client::manager {
namespace {

std::string info_reply(const Membership& membership) {
  xml::Writer out{"acct_mgr_info"};
  out.add("acct_mgr_url", membership.site.url).add("acct_mgr_name", membership.name());
  out.flag("have_credentials", membership.in_use()).flag("cookie_required", membership.site.cookie_required);
  protocol::encode(out, "cookie_failure_url", membership.site.cookie_failure_url);
  return out.finish();
}

/// One operation joins, synchronises and leaves.
Result<> obey_call(Manager& manager, const xml::Element& arguments) {
  constexpr std::string_view kHashed = "hash:";
  if (arguments.flag_of("use_config_file")) return manager.synchronise();
  for (const char* name : {"url", "name", "password"}) {
    if (arguments.find(name) == nullptr) return fail("bad arg");  // BOINC's words.
  }
  const std::string url = arguments.text_of("url");
  if (url.empty()) return manager.leave();
  const std::string login = arguments.text_of("name");
  const std::string password = arguments.text_of("password");
  return manager.join(url, {login, password.starts_with(kHashed) ? password.substr(kHashed.size())
                                                                 : protocol::password_hash(login, password)});
}

/// BOINC Manager takes any message for a failure.
std::string poll_reply(const Verdict& verdict) {
  xml::Writer out{"acct_mgr_rpc_reply"};
  protocol::encode(out, "message", verdict.error);
  return out.add("error_num", verdict.error_number).finish();
}

std::string manager_report(const Manager& manager, const remote::Projects& projects) {
  using protocol::encode;
  const Membership& membership = manager.membership();
  xml::Writer out{"stoker_report"};
  encode(out, "url", membership.site.url);
  encode(out, "name", membership.name());
  encode(out, "user", membership.user_name.empty() ? membership.credentials.login : membership.user_name);
  encode(out, "team", membership.team_name);
  out.flag("joined", membership.in_use())
      .flag("dynamic", membership.switches.dynamic)
      .flag("in_contact", manager.in_contact());
  if (membership.in_use()) encode(out, "next_contact", membership.next_call);
  encode(out, "trouble", manager.trouble());
  encode(out, "messages", manager.verdict().messages);
  encode(out, "faults", manager.verdict().faults);
  for (const auto& project : projects.all()) {
    if (project->context().state.management.managed)
      out.add("projects", project->context().account.master_url);
  }
  return out.finish();
}

}  // namespace

void add_operations(rpc::Server& server, Manager& manager, const remote::Projects& projects) {
  using Answer = Result<std::string>;
  constexpr rpc::Access kNeeds = rpc::Access::kPassword;
  server.add("acct_mgr_info", kNeeds,
             [&](const rpc::Call&) { return Answer{info_reply(manager.membership())}; });
  server.add("acct_mgr_rpc", kNeeds, [&](const rpc::Call& request) {
    return obey_call(manager, request.operation).map([] { return std::string{rpc::kSuccess}; });
  });
  server.add("acct_mgr_rpc_poll", kNeeds,
             [&](const rpc::Call&) { return Answer{poll_reply(manager.verdict())}; });
  server.add("stoker_manager", kNeeds,
             [&](const rpc::Call&) { return Answer{manager_report(manager, projects)}; });
}

}  // namespace stoker::client::manager
