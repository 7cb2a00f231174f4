#include "client/rpc/joining/joining.h"

#include <thread>

#include "base/printable.h"
#include "base/xml/writer.h"
#include "client/protocol/url.h"
#include "client/protocol/web.h"

namespace stoker::client::rpc {
namespace {

constexpr std::chrono::milliseconds kBetweenPolls{100};
constexpr int kPollsForContact = 600;

Result<xml::Element> status_of_project(Caller& daemon, const std::string& url) {
  const auto reply = daemon.call("<get_project_status/>");
  STOKER_TRY(reply);
  for (const xml::Element& projects : reply->children) {
    for (const xml::Element& project : projects.children) {
      if (protocol::same_project(url, project.text_of("master_url"))) return project;
    }
  }
  return fail("{} is no longer attached; `stoker log` may say why", url);
}

bool contact_is_over(const xml::Element& project) {
  const bool tried = project.real_of("last_rpc_time") > 0 || project.integer_of("nrpc_failures") > 0;
  return tried && project.integer_of("sched_rpc_pending") != 1 &&
         !project.flag_of("scheduler_rpc_in_progress");
}

}  // namespace

Result<xml::Element> await_answer(Caller& daemon, std::string_view name) {
  constexpr int kInProgress = -204;
  for (;; std::this_thread::sleep_for(kBetweenPolls)) {
    const auto reply = daemon.call(fmt::format("<{}_poll/>", name));
    STOKER_TRY(reply);
    if (reply->children.empty()) return fail("the daemon's reply is empty");
    const xml::Element& answer = reply->children.front();
    const auto error = answer.integer_of("error_num").value_or(0);
    if (error == 0) return answer;
    if (error == kInProgress) continue;
    // An account manager's words come as `message`.
    const std::string message = one_line(answer.text_of("error_msg") + answer.text_of("message"));
    return message.empty() ? fail("error {}", error) : fail("{}", message);
  }
}

Result<xml::Element> call_and_poll(Caller& daemon, std::string_view name, const std::string& operation) {
  STOKER_TRY(daemon.call(operation));
  return await_answer(daemon, name);
}

Result<ProjectSite> find_project_site(Caller& daemon, std::string_view typed_url) {
  const auto typed = protocol::canonical_url(typed_url);
  STOKER_TRY(typed);
  const auto config = call_and_poll(daemon, "get_project_config",
                                    xml::Writer{"get_project_config"}.add("url", *typed).finish());
  if (!config) return fail("no BOINC project answers at {}: {}", *typed, config.error().message);
  if (config->flag_of("account_manager"))
    return fail("{0} is an account manager; run `stoker manager join {0}`", *typed);
  const std::string url = protocol::url_after_reply(*typed, config->text_of("master_url"));
  const std::string web_url = config->text_of("web_rpc_url_base");
  // A password's hash is as good as the password, so it never goes from https down to http.
  const bool use_web_url = web_url.starts_with("https:") || (!web_url.empty() && !url.starts_with("https:"));
  return ProjectSite{config->text_of("name"), url, use_web_url ? web_url : url};
}

Result<std::string> look_up_key(Caller& daemon, const ProjectSite& site, const std::string& address,
                                const std::string& password) {
  xml::Writer lookup{"lookup_account"};
  lookup.add("url", site.login_url)
      .add("email_addr", address)
      .add("passwd_hash", protocol::password_hash(address, password));
  const auto account = call_and_poll(daemon, "lookup_account", lookup.finish());
  if (!account) return fail("cannot log in as {}: {}", address, account.error().message);
  return account->text_of("authenticator");
}

Result<> attach_with_key(Caller& daemon, const ProjectSite& site, const std::string& key) {
  xml::Writer attach{"project_attach"};
  attach.add("project_url", site.url).add("authenticator", key).add("project_name", site.name);
  STOKER_TRY(daemon.call(attach.finish()));
  return {};
}

Result<Contact> await_contact(Caller& daemon, const std::string& url) {
  auto project = status_of_project(daemon, url);
  for (int poll = 0; project && !contact_is_over(*project) && poll < kPollsForContact; ++poll) {
    std::this_thread::sleep_for(kBetweenPolls);
    project = status_of_project(daemon, url);
  }
  STOKER_TRY(project);
  const bool over = contact_is_over(*project);
  Contact contact{.url = project->text_of("master_url"),
                  .name = one_line(project->text_of("project_name")),
                  .user = one_line(project->text_of("user_name")),
                  .tasks = static_cast<std::size_t>(project->integer_of("stoker_tasks").value_or(0)),
                  .message = over ? one_line(project->text_of("stoker_trouble")) : "no answer yet"};
  if (!over || project->integer_of("nrpc_failures") > 0) {
    contact.failure =
        fmt::format("Cannot reach {}: {}. The daemon keeps trying.", contact.name, contact.message);
  } else if (project->integer_of("hostid").value_or(0) <= 0) {
    contact.failure = fmt::format(
        "{} has not accepted this host: {}{} If the key is wrong, attach again with the right one.",
        contact.name, contact.message, contact.message.ends_with('.') ? "" : ".");
  }
  return contact;
}

std::string join_order(std::string_view typed_url, const std::string& login, const std::string& password) {
  xml::Writer order{kManagerOperation};
  // The password's hash is as good as the password.
  order.add("url", protocol::https_by_default(typed_url)).add("name", login);
  return order.add("password", "hash:" + protocol::password_hash(login, password)).finish();
}

}  // namespace stoker::client::rpc
