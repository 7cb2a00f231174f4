#include "client/protocol/account.h"

#include <algorithm>

#include "base/text.h"
#include "base/xml/scanner.h"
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
  xml::Scanner scanner{preferences.for_apps};
  while (const auto tag = scanner.next()) {
    if (!tag->opens("app_file")) continue;
    const auto file = scanner.element(*tag);
    if (!file) return;
    const std::string open_name = plain_name(file->text_of("open_name"));
    const std::string name = fmt::format("{}_{}", open_name, file->text_of("timestamp"));
    if (!is_safe_name(open_name) || !is_safe_name(name)) continue;
    preferences.app_files.push_back({.name = name, .download_urls = {file->text_of("url")}});
    preferences.app_file_refs.push_back({.file = name, .open_name = open_name});
  }
}

void take_preference(const xml::Tag& tag, const std::string& value, ProjectPreferences& preferences) {
  if (const auto share = parse_real(value); tag.name == "resource_share" && share >= 0)
    preferences.resource_share = *share;
  if (tag.name == "no_rsc") preferences.refused.push_back(value);
  for (const auto& [flag, resource] : {std::pair{"no_cpu", "CPU"},
                                       {"no_cuda", "NVIDIA"},
                                       {"no_ati", "ATI"},
                                       {"no_intel_gpu", "intel_gpu"}}) {
    if (tag.name == flag && tag.is_set(value)) preferences.refused.emplace_back(resource);
  }
}

/// Takes what stands in the block of that venue, or without one what stands in none. A block that is not
/// closed ends at the next.
void read_preference_set(std::string_view raw, std::optional<std::string_view> venue,
                         ProjectPreferences& preferences) {
  xml::Scanner scanner{raw};
  bool counts = !venue;
  while (const auto tag = scanner.next()) {
    if (tag->name == "venue") {
      counts = tag->opens("venue") ? venue == tag->attribute("name").value_or("") : !venue;
      if (counts && venue) preferences.refused.clear();
    } else if (tag->opens("project_specific")) {
      const auto content = scanner.raw(*tag);
      if (!content) return;
      if (counts) preferences.for_apps = trim(*content);
    } else if (const auto value = scanner.value(*tag); value && counts) {
      take_preference(*tag, *value, preferences);
    }
  }
}

}  // namespace

bool is_account_key(std::string_view text) {
  return !text.empty() && std::ranges::none_of(text, [](unsigned char c) { return c <= ' ' || c > '~'; });
}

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
  ProjectPreferences preferences;
  read_preference_set(raw, std::nullopt, preferences);
  read_preference_set(raw, venue, preferences);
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

bool preferences_are_newer(std::string_view offered, std::string_view held, Time now) {
  // A time in the future would shut out every later change.
  return preferences_time(offered) > std::min(now, preferences_time(held));
}

bool preferences_come_from(std::string_view raw, std::string_view url) {
  const auto source = canonical_url(between(raw, "<source_project>", "</source_project>").value_or(""));
  return source && same_project(*source, url);
}

std::string global_preferences_file(std::string_view raw, std::string_view master_url,
                                    std::string_view scheduler_url) {
  xml::Writer out{"global_preferences"};
  if (raw.find("<source_project>") == std::string_view::npos) out.add("source_project", master_url);
  if (raw.find("<source_scheduler>") == std::string_view::npos) out.add("source_scheduler", scheduler_url);
  return out.raw(raw).finish();
}

}  // namespace stoker::client::protocol
