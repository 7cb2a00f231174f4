// The page's own files. They are read at the start, so no request ever names a path on the disk.
#pragma once

#include "base/files.h"
#include "client/web/http/message.h"

namespace stoker::client::web {

class Assets {
 public:
  [[nodiscard]] static Result<Assets> load(const Path& folder);
  [[nodiscard]] Response answer(const Request& request) const;

 private:
  std::map<std::string, Response> by_path_;
};

}  // namespace stoker::client::web
