#pragma once

#include <string>
#include <string_view>

#include "base/files.h"

namespace stoker::test {

/// A temporary folder that goes away with the test.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] Path operator/(const Path& name) const { return path_ / name; }

  /// Makes the file and any folders above it.
  Path write(const Path& name, std::string_view content) const;
  /// An executable shell script with this body.
  Path script(const Path& name, std::string_view body) const;
  /// The content, or the error's text.
  [[nodiscard]] std::string read(const Path& name) const;

 private:
  Path path_;
};

}  // namespace stoker::test
