#include "client/history/queries/projects.h"

#include "base/text.h"
#include "base/xml/characters.h"
#include "client/protocol/url.h"

namespace stoker::client::history {

Result<ProjectsMeant> find_projects_meant(Database& db, const std::string& typed) {
  if (typed.empty()) return ProjectsMeant{};
  constexpr std::string_view kKnown = R"sql(
    SELECT project, url FROM origin UNION SELECT project, url FROM credit
    UNION SELECT DISTINCT project, '' FROM total WHERE project != '' UNION SELECT 'local', 'local'
    ORDER BY 1)sql";
  const auto typed_url = protocol::canonical_url(typed);
  ProjectsMeant meant{.urls = "\n"};
  std::vector<std::string> choices;
  STOKER_TRY(db.query(kKnown, {}, [&](Row& row) {
    const std::string name = row.text();
    const std::string url = row.text();
    if (choices.empty() || choices.back() != name) choices.push_back(name);
    if (lower_case(name) != lower_case(typed) && !(typed_url && protocol::same_project(*typed_url, url)))
      return;
    meant.names += (meant.names.empty() ? "\n" : "") + name + '\n';
    if (!url.empty()) meant.urls += url + '\n';
  }));
  if (meant.names.empty()) {
    meant.mistake = xml::with_valid_characters(
        fmt::format("the history has no project \"{}\"; choose from {}", typed, join(choices, ", ")));
  }
  return meant;
}

}  // namespace stoker::client::history
