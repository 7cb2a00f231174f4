#include "client/store/schema.h"

namespace stoker::client {
namespace {

constexpr std::string_view kEngineTables = R"sql(
CREATE TABLE named_value (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
)sql";

}  // namespace

std::vector<std::string> schema_steps() {
  return {std::string{kEngineTables}.append(remote_project_tables())};
}

}  // namespace stoker::client
