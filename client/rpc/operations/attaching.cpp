#include "client/protocol/url.h"
#include "client/protocol/web.h"
#include "client/rpc/operations/operations.h"

namespace stoker::client::operations {
namespace {

// BOINC's error numbers.
constexpr int kInProgress = -204;
constexpr int kHttpError = -184;
constexpr int kNoSuchPage = -224;
constexpr int kUnknownHost = -113;
constexpr int kNoConnection = -107;
constexpr int kUnreadable = -112;
constexpr int kAlreadyAttached = -130;
constexpr int kOtherFailure = -1;

/// The Manager's wizard has a page of its own for each.
int error_number_of(const HttpResponse& response) {
  if (response.ok()) return kUnreadable;
  if (response.unreached == HttpResponse::Unreached::kUnknownName) return kUnknownHost;
  if (response.unreached == HttpResponse::Unreached::kNoConnection) return kNoConnection;
  return response.kind == HttpResponse::Kind::kPermanent ? kNoSuchPage : kHttpError;
}

std::string poll_error(std::string_view root, int number, std::string_view message) {
  xml::Writer out{root};
  out.add("error_num", number);
  protocol::encode(out, "error_msg", std::string{message});
  return out.finish();
}

Result<std::string> config_reply(std::string_view page) {
  return protocol::read_project_config(page).map([](const protocol::ProjectConfig& config) {
    xml::Writer out{"project_config"};
    if (config.error != 0) out.add("error_num", config.error);
    out.add("name", config.name)
        .add("master_url", config.master_url)
        .add("web_rpc_url_base", config.web_rpc_url_base);
    out.add("min_passwd_length", config.min_password_length).flag("account_manager", config.account_manager);
    out.flag("uses_username", config.uses_username)
        .flag("account_creation_disabled", config.account_creation_disabled)
        .flag("client_account_creation_disabled", config.client_account_creation_disabled);
    protocol::encode(out, "error_msg", config.error_message);
    protocol::encode(out, "terms_of_use", protocol::terms_for_manager(config.terms_of_use));
    out.open("platforms");
    for (const std::string& platform : config.platforms)
      out.open("platform").add("platform_name", platform).close();
    return out.finish();
  });
}

Result<std::string> account_reply(std::string_view page) {
  return protocol::read_account_answer(page).map([](const protocol::AccountAnswer& answer) {
    if (answer.error != 0) return poll_error("account_out", answer.error, answer.message);
    return xml::Writer{"account_out"}.add("authenticator", answer.key).finish();
  });
}

/// A call to a project's web site. `NAME` starts it, and `NAME_poll` on the same connection asks how it went.
struct WebCall {
  std::string name;
  std::string root;
  std::function<std::string(const std::string& base_url, const xml::Element& arguments)> url;
  std::function<Result<std::string>(std::string_view page)> reply;
};

struct WebCallState {
  std::unique_ptr<Exchange> exchange;
  std::string answer;
};

Result<std::string> start_web_call(Http& http, const WebCall& call, const rpc::Call& request) {
  const auto base = protocol::canonical_url(request.operation.text_of("url"));
  STOKER_TRY(base);
  const auto state = std::make_shared<WebCallState>();
  request.kept[call.name] = state;
  state->answer = poll_error(call.root, kInProgress, "");
  state->exchange = http.start(
      {.url = call.url(*base, request.operation)}, [call, &own = *state](const HttpResponse& response) {
        const auto reply = response.ok() ? call.reply(response.body) : fail("{}", response.problem);
        own.answer = reply ? *reply : poll_error(call.root, error_number_of(response), reply.error().message);
        own.exchange.reset();
      });
  return std::string{rpc::kSuccess};
}

void add_web_call(rpc::Server& server, Http& http, const WebCall& call) {
  server.add(call.name, rpc::Access::kPassword, std::bind_front(start_web_call, std::ref(http), call));
  server.add(call.name + "_poll", rpc::Access::kPassword,
             [name = call.name](const rpc::Call& request) -> Result<std::string> {
               const auto state = request.kept.find(name);
               if (state == request.kept.end()) return fail("there is no {} to poll", name);
               return std::any_cast<std::shared_ptr<WebCallState>>(state->second)->answer;
             });
}

std::string lookup_url(const std::string& base, const xml::Element& arguments) {
  return protocol::lookup_account_url(base, arguments.text_of("email_addr"),
                                      arguments.text_of("passwd_hash"));
}

std::string creation_url(const std::string& base, const xml::Element& arguments) {
  using protocol::percent_encode;
  std::string url = fmt::format("{}create_account.php?email_addr={}", base,
                                percent_encode(lower_case(arguments.text_of("email_addr"))));
  for (const char* name : {"passwd_hash", "user_name", "team_name"}) {
    if (!arguments.text_of(name).empty())
      url += fmt::format("&{}={}", name, percent_encode(arguments.text_of(name)));
  }
  return arguments.flag_of("consented_to_terms") ? url + "&consent_flag=1&source=Stoker" : url;
}

/// What GUIs ask before they offer to attach. Stoker has no preset project, and fetches no list of projects.
void add_wizard_operations(rpc::Server& server, const Path& data_dir) {
  server.add("get_project_init_status", rpc::Access::kPassword, [](const rpc::Call&) -> Result<std::string> {
    return xml::Writer{"get_project_init_status"}.add("url", "").add("name", "").finish();
  });
  add_report(server, "get_all_projects_list", "projects", [data_dir](xml::Writer& out, const xml::Element&) {
    const std::string list = read_file(data_dir / "all_projects_list.xml").value_or("");
    out.raw(between(list, "<projects>", "</projects>").value_or(""));
  });
}

Result<> attach_as_asked(remote::Projects& projects, const xml::Element& arguments) {
  // BOINC's tools act on these very words.
  if (arguments.text_of("project_url").empty()) return fail("Missing URL");
  if (arguments.text_of("authenticator").empty()) return fail("Missing authenticator");
  STOKER_TRY(projects.attach(arguments.text_of("project_url"), arguments.text_of("authenticator"),
                             arguments.text_of("project_name")));
  return {};
}

std::string attach_reply(const Result<>& attached) {
  xml::Writer out{"project_attach_reply"};
  if (attached) return out.add("error_num", 0).finish();
  const std::string& why = attached.error().message;
  return out.add("message", why)
      .add("error_num", why.starts_with("Already attached") ? kAlreadyAttached : kOtherFailure)
      .finish();
}

}  // namespace

void add_attach_operations(rpc::Server& server, Parts& parts) {
  remote::Projects& projects = parts.projects;
  add_wizard_operations(server, parts.data_dir);
  add_web_call(
      server, projects.http(),
      {"get_project_config", "project_config",
       [](const std::string& base, const xml::Element&) { return protocol::project_config_url(base); },
       config_reply});
  add_web_call(server, projects.http(), {"lookup_account", "account_out", lookup_url, account_reply});
  add_web_call(server, projects.http(), {"create_account", "account_out", creation_url, account_reply});
  // Attaching is over by the time that it is answered. But the Manager ignores that answer, and believes the
  // poll.
  server.add("project_attach", rpc::Access::kPassword, [&](const rpc::Call& request) {
    const Result<> attached = attach_as_asked(projects, request.operation);
    request.kept["project_attach"] = attach_reply(attached);
    return attached.map([] { return std::string{rpc::kSuccess}; });
  });
  server.add(
      "project_attach_poll", rpc::Access::kPassword, [](const rpc::Call& request) -> Result<std::string> {
        const auto kept = request.kept.find("project_attach");
        return kept != request.kept.end() ? std::any_cast<std::string>(kept->second) : attach_reply({});
      });
}

}  // namespace stoker::client::operations
