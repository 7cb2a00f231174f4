#include "client/gui/operations.h"
#include "client/protocol/url.h"
#include "client/protocol/web.h"

namespace stoker::client::gui {
namespace {

// BOINC's error numbers.
constexpr int kInProgress = -204;
constexpr int kHttpError = -184;
constexpr int kUnreadable = -112;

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
        .flag("account_creation_disabled", config.account_creation_disabled);
    protocol::encode(out, "terms_of_use", config.terms_of_use);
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

/// A call to a project's web site. `NAME` starts it, in place of any earlier one, and `NAME_poll` asks how it
/// went.
struct WebCall {
  std::string name;
  std::string root;
  std::function<std::string(const std::string& base_url, const xml::Element& arguments)> url;
  std::function<Result<std::string>(std::string_view page)> reply;

  std::unique_ptr<Exchange> exchange;
  std::string answer;
};

void add_web_call(rpc::Server& server, Http& http, WebCall described) {
  const auto call = std::make_shared<WebCall>(std::move(described));
  server.add(
      call->name, rpc::Access::kPassword, [&http, call](const rpc::Request& request) -> Result<std::string> {
        const auto base = protocol::canonical_url(request.operation.text_of("url"));
        STOKER_TRY(base);
        call->answer = poll_error(call->root, kInProgress, "");
        call->exchange = http.start(
            {.url = call->url(*base, request.operation)}, [&own = *call](const HttpResponse& response) {
              const auto reply = response.ok() ? own.reply(response.body) : fail("{}", response.problem);
              own.answer = reply ? *reply
                                 : poll_error(own.root, response.ok() ? kUnreadable : kHttpError,
                                              reply.error().message);
              own.exchange.reset();
            });
        return std::string{rpc::kSuccess};
      });
  server.add(call->name + "_poll", rpc::Access::kPassword,
             [call](const rpc::Request&) -> Result<std::string> {
               if (call->answer.empty()) return fail("there is no {} to poll", call->name);
               // An account key is handed out once, and not kept for whoever asks next.
               return call->exchange ? call->answer : std::exchange(call->answer, "");
             });
}

}  // namespace

void add_attach_operations(rpc::Server& server, remote::Projects& projects) {
  add_web_call(
      server, projects.http(),
      {"get_project_config", "project_config",
       [](const std::string& base, const xml::Element&) { return protocol::project_config_url(base); },
       config_reply});
  add_web_call(server, projects.http(),
               {"lookup_account", "account_out",
                [](const std::string& base, const xml::Element& arguments) {
                  return protocol::lookup_account_url(base, arguments.text_of("email_addr"),
                                                      arguments.text_of("passwd_hash"));
                },
                account_reply});
  server.add(
      "project_attach", rpc::Access::kPassword, [&](const rpc::Request& request) -> Result<std::string> {
        const xml::Element& arguments = request.operation;
        // BOINC's tools act on these very words.
        if (arguments.text_of("project_url").empty()) return fail("Missing URL");
        if (arguments.text_of("authenticator").empty()) return fail("Missing authenticator");
        STOKER_TRY(projects.attach(arguments.text_of("project_url"), arguments.text_of("authenticator"),
                                   arguments.text_of("project_name")));
        return std::string{rpc::kSuccess};
      });
  // Attaching is over by the time that it is answered.
  server.add("project_attach_poll", rpc::Access::kPassword, [](const rpc::Request&) {
    return Result<std::string>{poll_error("project_attach_reply", 0, "")};
  });
}

}  // namespace stoker::client::gui
