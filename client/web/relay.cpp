#include "client/web/relay.h"

#include <algorithm>

#include "base/text.h"
#include "base/xml/characters.h"
#include "client/rpc/joining/joining.h"
#include "client/web/address.h"
#include "client/web/reply.h"

namespace stoker::client::web {
namespace {

/// The daemon's own operation, which takes the arguments that `allowed` lists with spaces between.
Relay passing_on(std::string_view operation, Need need, std::string_view allowed = "") {
  const auto run = [operation, names = split(allowed, ' ')](rpc::Caller& daemon,
                                                            const Pairs& arguments) -> Result<std::string> {
    xml::Writer request{operation};
    for (const auto& [name, value] : arguments.all) {
      if (name == "host") continue;
      if (name.empty() || std::ranges::count(names, name) == 0)
        return fail("{} has no argument \"{}\"", operation, name);
      request.add(name, xml::with_valid_characters(value));
    }
    return ask(daemon, request.finish()).map([](const xml::Element& report) {
      xml::Writer out;
      copy_element(out, "report", report);
      return out.finish();
    });
  };
  return {operation, need, run};
}

Result<std::string> relay_attach(rpc::Caller& daemon, const Pairs& form) {
  const auto site = rpc::find_project_site(daemon, form["url"]);
  STOKER_TRY(site);
  const std::string typed_key{trim(form["key"])};
  const auto key = typed_key.empty()
                       ? rpc::look_up_key(daemon, *site, std::string{trim(form["email"])}, form["password"])
                       : typed_key;
  STOKER_TRY(key);
  STOKER_TRY(rpc::attach_with_key(daemon, *site, *key));
  const auto contact = rpc::await_contact(daemon, site->url);
  STOKER_TRY(contact);
  if (!contact->failure.empty()) return fail("{}", contact->failure);
  return xml::Writer{"report"}.add("name", site->name).add("url", site->url).finish();
}

/// Waits for the account manager's answer to `order`.
Result<std::string> order_manager(rpc::Caller& daemon, const std::string& order) {
  return rpc::call_and_poll(daemon, rpc::kManagerOperation, order).map([](const xml::Element&) {
    return xml::Writer{"report"}.finish();
  });
}

Result<std::string> relay_join(rpc::Caller& daemon, const Pairs& form) {
  const std::string url{trim(form["url"])};
  const std::string login{trim(form["name"])};
  if (url.empty() || login.empty()) return fail("give the account manager's address, and your name there");
  return order_manager(daemon, rpc::join_order(url, login, form["password"]));
}

Result<std::string> relay_synchronise(rpc::Caller& daemon, const Pairs& /*form*/) {
  return order_manager(daemon, rpc::kSynchroniseOrder);
}

Result<std::string> relay_leave(rpc::Caller& daemon, const Pairs& /*form*/) {
  return order_manager(daemon, rpc::kLeaveOrder);
}

}  // namespace

const Relay* find_relay(std::string_view name) {
  using enum Need;
  static const Relay relays[] = {
      passing_on("stoker_why", kWatching, "name"),
      passing_on("stoker_tuning", kWatching),
      passing_on("stoker_batches", kWatching, "name"),
      passing_on("stoker_history", kWatching,
                 "project app card batch outcome since until search sort ascending offset most"),
      passing_on("stoker_stats", kWatching, "by since until project app card"),
      passing_on("stoker_timeline", kWatching, "card since until most"),
      passing_on("get_statistics", kWatching),
      passing_on("acct_mgr_info", kWatching),
      passing_on("stoker_history_task", kLogin, "id"),
      passing_on("stoker_cost", kLogin, "verb name"),
      passing_on("stoker_control", kSteering, "verb name duration confirmed"),
      passing_on("stoker_control_batch", kSteering, "verb name"),
      passing_on("stoker_retry_batch", kSteering, "name"),
      passing_on("project_update", kSteering, "project_url"),
      passing_on("project_nomorework", kSteering, "project_url"),
      passing_on("project_allowmorework", kSteering, "project_url"),
      passing_on("project_detach", kSteering, "project_url"),
      passing_on("retry_file_transfer", kSteering, "project_url filename"),
      {"attach", kSteering, relay_attach},
      {"join_manager", kSteering, relay_join},
      {"synchronise_manager", kSteering, relay_synchronise},
      {"leave_manager", kSteering, relay_leave},
  };
  const auto* found = std::ranges::find(relays, name, &Relay::name);
  return found == std::end(relays) ? nullptr : found;
}

}  // namespace stoker::client::web
