#include "client/web/site.h"

#include <algorithm>

#include "base/text.h"
#include "base/xml/characters.h"
#include "client/web/clock.h"
#include "client/web/origin.h"
#include "client/web/relay.h"
#include "client/web/reply.h"

namespace stoker::client::web {
namespace {

constexpr std::string_view kApiPrefix = "/api/";
constexpr std::string_view kTokenPrefix = "Bearer ";

Response with_safeguards(Response response) {
  response.headers.insert({
      {"Content-Security-Policy",
       "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
       "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
      {"Cross-Origin-Opener-Policy", "same-origin"},
      {"Cross-Origin-Resource-Policy", "same-origin"},
      {"X-Content-Type-Options", "nosniff"},
      {"Referrer-Policy", "same-origin"},
      {"Cache-Control", "no-store"},
  });
  return response;
}

Response login_needed() { return refusal(Status::kUnauthorized, "log in first"); }
Response post_needed() { return refusal(Status::kMethodNotAllowed, "this must be posted"); }

}  // namespace

Site::Site(SiteSettings settings, Assets assets)
    : settings_(std::move(settings)),
      assets_(std::move(assets)),
      started_(date_now()),
      logins_(settings_.password) {
  for (const Address& address : settings_.hosts) hosts_.emplace_back(address, settings_.state_folder);
}

Response Site::answer(const Request& request) {
  if (request.method != "GET" && request.method != "HEAD" && request.method != "POST")
    return with_safeguards(refusal(Status::kMethodNotAllowed, "only GET and POST are answered"));
  if (!request.path.starts_with(kApiPrefix)) return with_safeguards(assets_.answer(request));
  return with_safeguards(answer_api(request, std::string_view{request.path}.substr(kApiPrefix.size())));
}

Site::Visitor Site::visitor_of(const Request& request) const {
  const std::string header = request.headers["authorization"];
  Visitor visitor{.token = header.starts_with(kTokenPrefix) ? header.substr(kTokenPrefix.size()) : ""};
  visitor.logged_in = logins_.knows(visitor.token, uptime_now());
  visitor.may_watch = visitor.logged_in || (settings_.open_on_loopback && is_addressed_to_loopback(request));
  return visitor;
}

Response Site::answer_api(const Request& request, std::string_view name) {
  if (is_from_another_site(request))
    return refusal(Status::kForbidden, "another site's page may not use this one");
  const Visitor visitor = visitor_of(request);
  if (name == "session") return session(visitor);
  if (name == "login" || name == "logout") {
    if (request.method != "POST") return post_needed();
    if (name == "login") return log_in(request);
    logins_.log_out(visitor.token);
    return session(visitor_of(request));
  }
  if (!visitor.may_watch) return login_needed();
  return name == "hosts" ? overview() : ask_host(request, name, visitor);
}

Response Site::session(const Visitor& visitor) const {
  xml::Writer out{"report"};
  out.flag("logged_in", visitor.logged_in).flag("may_watch", visitor.may_watch);
  if (visitor.may_watch) {
    out.add("password_place", xml::with_valid_characters(settings_.password_place));
    out.add("demo_project", settings_.demo_project);
  }
  return {.body = out.finish()};
}

Response Site::log_in(const Request& request) {
  const auto token =
      logins_.log_in(std::string{trim(request.arguments["password"])}, request.peer, uptime_now());
  if (token) return {.body = xml::Writer{"report"}.add("token", *token).finish()};
  if (token.error() == Logins::Refusal::kWrong)
    return refusal(Status::kForbidden, "that is not the password");
  return refusal(Status::kTooManyRequests, "too many wrong passwords were tried; wait a minute");
}

Response Site::overview() {
  const Instant now = uptime_now();
  for (Host& host : hosts_) host.want_status(now);
  xml::Writer out{"report"};
  for (Host& host : hosts_) {
    host.write_status(out.open("hosts"), now);
    out.close();
  }
  return {.body = out.add("started", to_unix(started_)).add("now", to_unix(date_now())).finish()};
}

Response Site::ask_host(const Request& request, std::string_view name, const Visitor& visitor) {
  const Relay* relay = find_relay(name);
  const auto kinds = list_kinds();
  const auto kind = std::ranges::find(kinds, name, &ListKind::name);
  if (relay == nullptr && kind == kinds.end())
    return refusal(Status::kNotFound, fmt::format("there is no operation \"{}\"", name));
  const Need need = relay != nullptr ? relay->need : Need::kWatching;
  if (need != Need::kWatching && !visitor.logged_in) return login_needed();
  if (need == Need::kSteering && request.method != "POST") return post_needed();

  const std::string wanted = request.arguments["host"];
  const auto host = std::ranges::find(hosts_, wanted, [](const Host& one) { return one.address().name; });
  if (host == hosts_.end()) return refusal(Status::kNotFound, fmt::format("there is no host \"{}\"", wanted));
  if (const Result<> up = host->check_up(); !up) return reply_of(fail(up.error()));
  if (relay == nullptr) return reply_of(host->list_page(*kind, request.arguments));
  const Seconds silence = need == Need::kSteering ? rpc::kLongestSilence : kLongestLook;
  const auto reply = host->address().connect(silence).and_then(
      [&](rpc::Caller daemon) { return relay->run(daemon, request.arguments); });
  if (need == Need::kSteering) host->note_change();
  return reply_of(reply);
}

}  // namespace stoker::client::web
