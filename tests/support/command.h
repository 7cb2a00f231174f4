// Runs a program the way a user would.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/scratch.h"

namespace stoker::test {

constexpr const char* kStoker = STOKER_OUTPUT_DIR "/bin/stoker";
constexpr const char* kStokerd = STOKER_OUTPUT_DIR "/bin/stokerd";

using Environment = std::map<std::string, std::string>;

struct Finished {
  int status = 0;  ///< The exit code, or 128 plus the signal.
  std::string out;
  std::string err;
};

/// A started program. If the test leaves it running, it is killed.
class Command {
 public:
  /// `environment` is added to the test's own. Unless it says otherwise, tuning is off, so that a card runs
  /// one task, and the user's state and the claims on cards lie in a folder that goes with this object.
  explicit Command(const std::vector<std::string>& arguments, const Environment& environment = {},
                   const Path& folder = ".");
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  ~Command();

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Both streams so far.
  [[nodiscard]] std::string output() const { return streams_.read("out") + streams_.read("err"); }
  void signal(int number) const;
  /// Whether wait() would return at once.
  [[nodiscard]] bool has_ended() const;
  Finished wait();

 private:
  Scratch streams_;
  pid_t pid_ = 0;
};

inline Finished run(const std::vector<std::string>& arguments, const Environment& environment = {},
                    const Path& folder = ".") {
  return Command{arguments, environment, folder}.wait();
}

/// Waits until `condition` holds. False if it still does not after a minute.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

}  // namespace stoker::test
