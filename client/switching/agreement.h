// What Stoker remembers of the last time that it and BOINC had the same work.
#pragma once

#include "client/switching/boinc_folder.h"

namespace stoker::client::switching {

struct Agreement {
  std::set<std::string> seen;  ///< The MD5 of each state file that has nothing new for Stoker.
  Roll roll;

  [[nodiscard]] static Result<Agreement> load(Store& store);
  [[nodiscard]] Result<> save(Store& store) const;
};

}  // namespace stoker::client::switching
