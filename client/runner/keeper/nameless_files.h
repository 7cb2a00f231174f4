// Keeps tmpfile() working for an app that can have neither a /tmp of its own nor the host's. It ignores
// TMPDIR, but its file has no name, so any folder will do: a seccomp filter hands that one kind of call to
// the keeper, which answers with a file in the slot. Doing so for named files was turned down, as it takes
// every call that has a path.
#pragma once

namespace stoker::client::keeper {

class NamelessFiles {
 public:
  /// For all processes that the keeper starts from now on. Where the host refuses, their call just fails.
  void serve_from(const char* folder);
  /// Readable when an app waits for answer(), or -1.
  [[nodiscard]] int requests() const { return requests_; }
  void answer() const;

 private:
  int folder_ = -1;
  int requests_ = -1;
};

}  // namespace stoker::client::keeper
