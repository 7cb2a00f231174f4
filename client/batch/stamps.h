// Short texts that change when a file or a folder does.
#pragma once

#include <string>

#include "base/files.h"

namespace stoker::client {

struct Stamp {
  /// A small file, which a script may well write again before each run, goes by its content; a large one by
  /// size and time, so that a batch starts at once. A folder goes by the files below it.
  std::string content;
  /// Changes with every write, and costs no reading.
  std::string touch;

  [[nodiscard]] bool is_folder() const { return content.starts_with("folder"); }
  /// Of a folder with too many files to look at. It is also how the first release stamped every folder.
  [[nodiscard]] bool is_blind() const { return content == "folder"; }
};

struct StampScope {
  Path out;  ///< Left out of any folder that it lies in.
  std::size_t most_entries = 0;
};

[[nodiscard]] Result<Stamp> stamp_of(const Path& path, const StampScope& scope);

/// Only Stamp::touch. Empty if there is no such file.
[[nodiscard]] std::string touch_of(const Path& path, const StampScope& scope);

/// Whether the file still begins with all that it held, as a log does. A large one only has to have grown.
[[nodiscard]] bool has_only_grown(const Path& file, const Stamp& before);

}  // namespace stoker::client
