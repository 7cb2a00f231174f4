// A program that finds no HOME, as behind BOINC's wrapper, looks its home up in /etc/passwd. A confined app
// is therefore shown a copy of that file, in which its home is its project's cache.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "base/files.h"

namespace stoker::client {

/// `list`, with `home` for that user. Unchanged if the format cannot hold such a path.
[[nodiscard]] std::string user_list_with_home(std::string_view list, uid_t user, const Path& home);

/// Makes the copy for the apps whose home is `cache`, where none of them can write, and returns its path.
[[nodiscard]] Result<Path> write_user_list(const Path& cache);

}  // namespace stoker::client
