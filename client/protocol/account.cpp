#include "client/protocol/account.h"

#include "base/text.h"
#include "base/xml/writer.h"
#include "client/protocol/server_text.h"
#include "client/protocol/url.h"

namespace stoker::client::protocol {
namespace {

std::vector<Piece> pieces_or_none(std::string_view text) {
  return cut_into_pieces(text).value_or(std::vector<Piece>{});
}

std::string raw_content(const std::vector<Piece>& pieces, std::string_view name) {
  for (const Piece& piece : pieces) {
    if (piece.name == name) return std::string{trim(piece.content)};
  }
  return "";
}

void read_app_files(ProjectPreferences& preferences) {
  const xml::Element specific = parse_pieces(pieces_or_none(preferences.for_apps));
  for (const xml::Element* file : specific.find_all("app_file")) {
    const std::string open_name = file->text_of("open_name");
    const std::string name = fmt::format("{}_{}", open_name, file->text_of("timestamp"));
    if (!is_safe_name(open_name) || !is_safe_name(name)) continue;
    preferences.app_files.push_back({.name = name, .download_urls = {file->text_of("url")}});
    preferences.app_file_refs.push_back({.file = name, .open_name = open_name});
  }
}

}  // namespace

std::string account_file_name(std::string_view master_url) {
  return fmt::format("account_{}.xml", escaped_url(master_url));
}

Result<Account> read_account(std::string_view text) {
  const auto pieces = pieces_inside(text, "account");
  if (!pieces) {
    return fail("{}; it must be UTF-8 text with <master_url> and <authenticator> inside <account>",
                pieces.error().message);
  }
  const xml::Element root = parse_pieces(*pieces);
  for (const std::string_view name : {"master_url", "authenticator"}) {
    if (root.text_of(name).empty()) return fail("<{0}> is missing or not closed; write <{0}>...</{0}>", name);
  }
  const auto url = canonical_url(root.text_of("master_url"));
  STOKER_TRY(url);
  return Account{*url, root.text_of("authenticator"), root.text_of("project_name"),
                 raw_content(*pieces, "project_preferences"), raw_content(*pieces, "gui_urls")};
}

std::string write_account(const Account& account) {
  xml::Writer out{"account"};
  out.add("master_url", account.master_url).add("authenticator", account.key);
  out.add("project_name", account.project_name);
  out.open("project_preferences").raw(account.project_preferences).close();
  if (!account.gui_urls.empty()) out.open("gui_urls").raw(account.gui_urls);
  return out.finish();
}

ProjectPreferences read_project_preferences(std::string_view raw, std::string_view venue) {
  std::vector<Piece> pieces = pieces_or_none(raw);
  for (const Piece& piece : pieces_or_none(raw)) {
    if (piece.name == "venue" && between(piece.attributes, "name=\"", "\"") == venue) {
      pieces = pieces_or_none(piece.content);
    }
  }
  const xml::Element values = parse_pieces(pieces);
  ProjectPreferences preferences{.for_apps = raw_content(pieces, "project_specific")};
  if (const auto share = values.real_of("resource_share"); share >= 0) preferences.resource_share = *share;
  for (const auto& [flag, resource] : {std::pair{"no_cpu", "CPU"},
                                       {"no_cuda", "NVIDIA"},
                                       {"no_ati", "ATI"},
                                       {"no_intel_gpu", "intel_gpu"}}) {
    if (values.flag_of(flag)) preferences.refused.emplace_back(resource);
  }
  for (const xml::Element* resource : values.find_all("no_rsc"))
    preferences.refused.push_back(resource->text);
  read_app_files(preferences);
  return preferences;
}

std::vector<WebLink> read_web_links(std::string_view gui_urls, bool in_team) {
  std::vector<WebLink> links;
  for (const xml::Element& element : parse_pieces(pieces_or_none(gui_urls)).children) {
    const xml::Element* link = element.name == "ifteam" && in_team ? element.find("gui_url") : &element;
    if (link != nullptr && link->name == "gui_url") {
      links.push_back({link->text_of("name"), link->text_of("description"), link->text_of("url")});
    }
  }
  return links;
}

Time preferences_time(std::string_view raw) {
  return from_unix(parse_real(between(raw, "<mod_time>", "</mod_time>").value_or("")).value_or(0));
}

std::string global_preferences_file(std::string_view raw, std::string_view master_url,
                                    std::string_view scheduler_url) {
  xml::Writer out{"global_preferences"};
  if (raw.find("<source_project>") == std::string_view::npos) out.add("source_project", master_url);
  if (raw.find("<source_scheduler>") == std::string_view::npos) out.add("source_scheduler", scheduler_url);
  return out.raw(raw).finish();
}

}  // namespace stoker::client::protocol
