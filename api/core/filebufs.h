// Finds libstdc++'s std::filebuf objects in this process; streams.h says why. All memory is read through
// /proc/self/mem, so what another thread frees meanwhile gives an error and not a crash.
#pragma once

#include <cstdio>
#include <map>
#include <set>
#include <string>

namespace stoker::api {

/// The unwritten bytes of the std::filebuf that owns each of `files`. Those without an owner are left out.
[[nodiscard]] std::map<std::FILE*, std::string> read_filebufs(const std::set<std::FILE*>& files);

}  // namespace stoker::api
