#include "client/protocol/web.h"

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"
#include "client/protocol/server_text.h"
#include "client/protocol/url.h"

namespace stoker::client::protocol {
namespace {

void add_once(std::vector<std::string>& list, std::string_view item) {
  if (!item.empty() && std::ranges::count(list, item) == 0) list.emplace_back(item);
}

}  // namespace

std::vector<std::string> read_scheduler_urls(std::string_view page) {
  constexpr std::size_t kMostSchedulers = 64;
  std::vector<std::string> urls;
  for (const std::string_view tag : split(page, '<')) {
    if (urls.size() == kMostSchedulers) break;
    if (tag.starts_with("scheduler>")) add_once(urls, trim(tag.substr(tag.find('>') + 1)));
    if (tag.starts_with("link") && between(tag, "rel=\"", "\"") == "boinc_scheduler") {
      add_once(urls, between(tag, "href=\"", "\"").value_or(""));
    }
  }
  return urls;
}

std::string project_config_url(std::string_view master_url) {
  return fmt::format("{}get_project_config.php", master_url);
}

Result<ProjectConfig> read_project_config(std::string_view text) {
  constexpr std::size_t kMostPlatforms = 256;
  const auto pieces = pieces_inside(text, "project_config");
  if (!pieces) return fail("the answer does not describe a BOINC project: {}", pieces.error().message);
  const xml::Element root = parse_pieces(*pieces);
  ProjectConfig config{
      .name = root.text_of("name"),
      .master_url = root.text_of("master_url"),
      .web_rpc_url_base = root.text_of("web_rpc_url_base"),
      .min_password_length = static_cast<int>(root.integer_of("min_passwd_length").value_or(0)),
      .account_manager = root.flag_of("account_manager"),
      .uses_username = root.flag_of("uses_username"),
      .account_creation_disabled = root.flag_of("account_creation_disabled"),
      .client_account_creation_disabled = root.flag_of("client_account_creation_disabled"),
      .terms_of_use = std::string{between(text, "<terms_of_use>", "</terms_of_use>").value_or("")},
      .error = static_cast<int>(root.integer_of("error_num").value_or(0)),
      .error_message = root.text_of("error_msg")};
  if (const xml::Element* platforms = root.find("platforms")) {
    for (const xml::Element& platform : platforms->children) {
      if (config.platforms.size() == kMostPlatforms) break;
      add_once(config.platforms, platform.text_of("platform_name"));
    }
  }
  return config;
}

std::string terms_for_manager(std::string_view as_written) {
  std::string text = replace_all(as_written, "\r\n", "\n");
  const std::size_t written_size = text.size();
  for (const auto& [escape, character] :
       {std::pair{"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}, {"&amp;", "&"}})
    text = replace_all(text, escape, character);
  // Plain text that needs an escape would lose its lines.
  const bool mistaken_for_html =
      text.size() == written_size && text.find_first_of("&<>\r") != std::string::npos;
  return mistaken_for_html ? replace_all(text, "\n", "<br>\n") : text;
}

std::string password_hash(std::string_view address, std::string_view password) {
  return md5_hex(std::string{password} + lower_case(address));
}

std::string lookup_account_url(std::string_view base_url, std::string_view address, std::string_view hash) {
  return fmt::format("{}lookup_account.php?email_addr={}&passwd_hash={}", base_url,
                     percent_encode(lower_case(address)), percent_encode(hash));
}

Result<AccountAnswer> read_account_answer(std::string_view text) {
  for (const std::string_view name : {"account_out", "error"}) {
    const xml::Element root = pieces_inside(text, name).map(parse_pieces).value_or(xml::Element{});
    AccountAnswer answer{root.text_of("authenticator"),
                         static_cast<int>(root.integer_of("error_num").value_or(0)),
                         root.text_of("error_msg")};
    if (!answer.key.empty() || answer.error != 0) return answer;
  }
  return fail("the answer holds neither an account key nor an error");
}

}  // namespace stoker::client::protocol
