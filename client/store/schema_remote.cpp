#include "client/store/schema.h"

namespace stoker::client {

std::string_view remote_project_tables() { return ""; }

}  // namespace stoker::client
