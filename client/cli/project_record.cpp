#include "client/cli/project_record.h"

#include "base/text.h"
#include "base/xml/writer.h"
#include "client/cli/report.h"
#include "client/protocol/url.h"

namespace stoker::client {
namespace {

Result<xml::Element> choose_project(const xml::Element& all, const std::string& typed) {
  const auto url = protocol::canonical_url(typed);
  std::vector<std::string> known;
  for (const xml::Element& project : all.children) {
    const std::string own = project.text_of("master_url");
    const bool named = lower_case(project.text_of("project_name")) == lower_case(trim(typed));
    if (named || (url && protocol::same_project(*url, own))) return project;
    known.push_back(fmt::format("{} ({})", project.text_of("project_name"), own));
  }
  return fail("\"{}\" is not attached; {}", typed,
              known.empty() ? "no project is" : "choose from " + join(known, ", "));
}

}  // namespace

Result<xml::Element> find_project_record(rpc::Caller& daemon, const std::string& typed) {
  return find_project_records(daemon, {typed}).map([](const std::vector<xml::Element>& one) {
    return one.front();
  });
}

Result<std::vector<xml::Element>> find_project_records(rpc::Caller& daemon,
                                                       const std::vector<std::string>& typed) {
  const auto all = fetch_report(daemon, "<get_project_status/>");
  STOKER_TRY(all);
  std::vector<xml::Element> chosen;
  for (const std::string& name : typed)
    STOKER_TRY(
        choose_project(*all, name).map([&](const xml::Element& project) { chosen.push_back(project); }));
  for (const xml::Element& project : all->children) {
    if (typed.empty() && project.find("hostid") != nullptr) chosen.push_back(project);
  }
  if (chosen.empty()) return fail("no project is attached; `stoker attach URL` adds one");
  return chosen;
}

Result<xml::Element> call_on_project(rpc::Caller& daemon, std::string_view operation,
                                     const xml::Element& project) {
  return daemon.call(xml::Writer{operation}.add("project_url", project.text_of("master_url")).finish());
}

}  // namespace stoker::client
