#include "client/manager/membership.h"

#include "base/xml/repair.h"
#include "client/manager/entries.h"
#include "client/protocol/codec.h"
#include "client/protocol/signature.h"
#include "client/protocol/url.h"

namespace stoker::client::manager {
namespace {

Failure mistake_in(const char* file, int line, std::string problem, std::string mend) {
  return fail("{}", to_string(Diagnostic{{file, line}, std::move(problem), std::move(mend)}));
}

/// Hands each entry of the file to `take`, whose error is a clause about that entry.
Result<> read_placed_file(const Path& data_dir, const char* file, std::string_view root,
                          const std::function<Result<>(const Entry&)>& take) {
  const auto text = read_file(data_dir / file).map(xml::tidy_typed_file);
  STOKER_TRY(text);
  const Entries entries = read_entries(*text, root);
  if (!entries) {
    return mistake_in(file, entries.error().where.line, entries.error().problem,
                      fmt::format("write each element with its end tag, all inside <{}>", root));
  }
  for (const Entry& entry : *entries) {
    if (const Result<> taken = take(entry); !taken) {
      const int line = 1 + static_cast<int>(std::count(text->data(), entry.tag.whole.data(), '\n'));
      return fail("{}: {}", to_string(SourceLine{file, line}), taken.error().message);
    }
  }
  return {};
}

Result<> take_site_entry(Site& site, const Entry& entry) {
  const std::string_view name = entry.name();
  if (name == "name") site.name = entry.text();
  if (name == "send_gui_rpc_info") site.gets_gui_rpc_password = entry.is_set();
  if (name == "cookie_required") site.cookie_required = entry.is_set();
  if (name == "cookie_failure_url") site.cookie_failure_url = entry.text();
  if (name == "signing_key") {
    site.signing_key = entry.text();
    if (!protocol::next_key("", site.signing_key, ""))
      return fail("the signing key cannot be read; copy it whole, with its line breaks");
  }
  if (name == "url")
    STOKER_TRY(manager_url(entry.text()).map([&](const std::string& url) { site.url = url; }));
  return {};
}

/// Other tools print an MD5 in capitals, and md5sum adds "  -".
std::string plain_hash(const std::string& typed) {
  constexpr std::size_t kDigits = 32;
  const std::string hash = lower_case(typed.substr(0, typed.find_first_of(" \t")));
  return hash.size() == kDigits && hash.find_first_not_of("0123456789abcdef") == std::string::npos ? hash
                                                                                                   : typed;
}

Result<> take_login_entry(Membership& membership, const Entry& entry) {
  const std::string_view name = entry.name();
  if (name == "login") membership.credentials.login = entry.text();
  if (name == "password_hash") membership.credentials.password_hash = plain_hash(entry.text());
  if (name == "authenticator") membership.credentials.authenticator = entry.text();
  if (name == "previous_host_cpid") membership.previous_host_id = entry.text();
  if (name == "next_rpc_time") membership.next_call = from_unix(parse_real(entry.raw).value_or(0));
  if (name == "opaque") membership.opaque = trim(entry.raw);
  if (name == "user_name") membership.user_name = entry.text();
  if (name == "team_name") membership.team_name = entry.text();
  if (name == "user_keywords") membership.keywords = read_keywords(entry.raw);
  Switches::fields(membership.switches, [&](std::string_view field, bool& on) {
    if (name == field) on = entry.is_set();
  });
  return {};
}

std::string site_text(const Site& site) {
  xml::Writer out{"acct_mgr"};
  out.add("name", site.name).add("url", site.url);
  out.flag("send_gui_rpc_info", site.gets_gui_rpc_password).flag("cookie_required", site.cookie_required);
  protocol::encode(out, "cookie_failure_url", site.cookie_failure_url);
  // BOINC compares it with each reply's byte for byte, and decodes nothing in it.
  const std::string key = replace_all(xml::escape(site.signing_key), "&#13;", "\r");
  return out.open("signing_key").raw(key).finish();
}

std::string login_text(const Membership& membership) {
  using protocol::encode;
  xml::Writer out{"acct_mgr_login"};
  encode(out, "authenticator", membership.credentials.authenticator);
  encode(out, "login", membership.credentials.login);
  encode(out, "password_hash", membership.credentials.password_hash);
  encode(out, "previous_host_cpid", membership.previous_host_id);
  encode(out, "next_rpc_time", membership.next_call);
  out.open("opaque").raw(membership.opaque).close();
  protocol::encode_fields(out, membership.switches);
  encode(out, "user_name", membership.user_name);
  encode(out, "team_name", membership.team_name);
  encode(out, "user_keywords", membership.keywords);
  return out.finish();
}

}  // namespace

Result<std::string> manager_url(std::string_view typed) {
  return protocol::canonical_url(typed).map_error([](const Error& error) {
    return Error{replace_all(error.message, "a project's URL", "an account manager's URL")};
  });
}

void Membership::take(const Reply& reply) {
  site.signing_key = reply.signing_key;
  switches = reply.switches;
  if (!reply.name.empty()) site.name = reply.name;
  if (!reply.authenticator.empty()) credentials = {.authenticator = reply.authenticator};
  if (!reply.opaque.empty()) opaque = reply.opaque;
  if (reply.user_name) user_name = *reply.user_name;
  if (reply.team_name) team_name = *reply.team_name;
  if (reply.states_keywords) keywords = reply.keywords;
}

Result<Membership> load_membership(const Path& data_dir) {
  Membership membership;
  if (!path_exists(data_dir / kUrlFile)) return membership;
  STOKER_TRY(read_placed_file(data_dir, kUrlFile, "acct_mgr",
                              std::bind_front(take_site_entry, std::ref(membership.site))));
  if (membership.site.url.empty())
    return mistake_in(kUrlFile, 0, "it has no <url>", "write the manager's address as <url>...</url>");
  if (!path_exists(data_dir / kLoginFile)) return membership;
  STOKER_TRY(read_placed_file(data_dir, kLoginFile, "acct_mgr_login",
                              std::bind_front(take_login_entry, std::ref(membership))));
  if (membership.credentials.complete()) return membership;
  return mistake_in(kLoginFile, 0, "it names no account",
                    "write <authenticator>, or both <login> and <password_hash>");
}

Result<> save_membership(const Path& data_dir, const Membership& membership, const Membership& before) {
  // Wherever this is cut short, one manager's password must not lie beside another's URL.
  if (membership.site.url != before.site.url) STOKER_TRY(erase_membership(data_dir));
  STOKER_TRY(replace_file(data_dir / kLoginFile, login_text(membership), 0600));
  if (membership.site == before.site && path_exists(data_dir / kUrlFile)) return {};
  return replace_file(data_dir / kUrlFile, site_text(membership.site));
}

Result<> erase_membership(const Path& data_dir) {
  return remove_tree(data_dir / kUrlFile).and_then([&] { return remove_tree(data_dir / kLoginFile); });
}

}  // namespace stoker::client::manager
