// Which projects a filter means. The history outlasts a project, so only the history can tell.
#pragma once

#include "client/store/database.h"

namespace stoker::client::history {

/// Each list has a newline at each end and between its items, for SQL's instr(). Both are empty without a
/// filter.
struct ProjectsMeant {
  std::string names;
  std::string urls;
  std::string mistake;  ///< If it means none.
};

/// `typed` is a name, or a URL in any of the forms that `stoker attach` takes.
[[nodiscard]] Result<ProjectsMeant> find_projects_meant(Database& db, const std::string& typed);

}  // namespace stoker::client::history
