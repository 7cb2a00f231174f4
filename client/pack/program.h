// What a program's file says about the hosts that can run it.
//
// The file is read, and not given to `ldd`, which runs code of the program's and knows only this host.
#pragma once

#include <span>

#include "base/files.h"

namespace stoker::client::pack {

struct Program {
  Path file;
  std::string platform;     ///< BOINC's name. Empty for a script, or for data.
  std::string interpreter;  ///< Of a script: "/bin/sh", or "python3" after `env`.
  std::vector<std::string> libraries;
  int glibc = 0;              ///< The least version; 2.34 is 234.
  std::string glibcxx;        ///< The same for libstdc++, as in "3.4.29".
  bool speaks_boinc = false;  ///< It is linked to libstoker, or to BOINC's library.
};

[[nodiscard]] Result<Program> read_program(const Path& file);

/// What may keep it from running on other hosts. `packed` are the files that travel with it.
[[nodiscard]] std::vector<std::string> portability_warnings(const Program& program,
                                                            std::span<const Program> packed);

}  // namespace stoker::client::pack
