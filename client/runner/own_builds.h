// Finds what one of the owner's own programs needs in order to start, wherever it was built.
//
// An app can write links and programs in its project's folder, so none of them proves that the owner wants a
// file opened; for `app_info.xml` itself, see app_info_origin.h. So only code is ever found: programs,
// scripts, libraries and a Python's installation. Data needs the owner's word, in `stoker.xml`.
#pragma once

#include <span>

#include "base/files.h"

namespace stoker::client {

struct BuildPart {
  Path named;  ///< As a link, a script's first line or a run path has it.
  Path real;
};

/// The `builds` that are code, their interpreters, and the libraries that they find through their run paths.
[[nodiscard]] std::vector<BuildPart> parts_of_builds(std::span<const Path> builds);

/// Nothing unless it is an ELF program or library, or begins with "#!" and may be read by all.
[[nodiscard]] UniqueFd open_program(const Path& path);

}  // namespace stoker::client
