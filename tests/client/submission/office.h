// A user's folder, and the server to which the real `stoker` sends work from there.
#pragma once

#include <gmock/gmock.h>

#include "base/text.h"
#include "tests/client/submission/job_server.h"
#include "tests/support/fake_clock.h"

namespace stoker::test {

using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

/// It is linked to libstoker. Since nobody runs the wrapper here, it also stands in for that.
constexpr const char* kLinkedApp = STOKER_OUTPUT_DIR "/test-bin/scripted_app";

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class Office : public testing::Test {
 protected:
  [[nodiscard]] Command start(const Words& words) const {
    return Command{Words{kStoker} + words, environment, desk.path()};
  }
  /// Keeps the server answering meanwhile.
  Finished finish(Command& command) {
    EXPECT_TRUE(run_until(loop, [&] { return command.has_ended(); }));
    return command.wait();
  }
  Finished stoker(const Words& words) {
    Command command = start(words);
    return finish(command);
  }

  void pack_script(std::string_view body, const Words& options = {}) {
    desk.script("job.sh", body);
    const Finished packed =
        stoker(Words{"pack", "--out", "pack", "--wrapper", kLinkedApp, "job.sh"} + options);
    ASSERT_EQ(packed.status, 0) << packed.err;
  }

  [[nodiscard]] Words far(const std::string& command) const {
    return {command, "--project", server.url(), "--out", "r"};
  }
  /// `job.sh {out} {n}` for each of `values`.
  [[nodiscard]] Words sweep(const std::string& values, const Words& options = {}) const {
    return far("sweep") + options + Words{"--set", "n=" + values, "--", "./job.sh", "{out}", "{n}"};
  }

  /// The files in the folders of results, and what they hold.
  [[nodiscard]] std::map<Path, std::string> results(const Path& out) const {
    std::map<Path, std::string> found;
    for (const auto& entry : std::filesystem::recursive_directory_iterator{desk / out}) {
      const Path name = entry.path().lexically_relative(desk / out);
      if (entry.is_regular_file() && name.has_parent_path() && *name.begin() != ".stoker")
        found[name] = read_file(entry.path()).value();
    }
    return found;
  }

  Scratch desk;
  Environment environment{{"STOKER_ACCOUNT_KEY", JobServer::kKey}, {"STOKER_DIR", desk.path()}};
  client::Loop loop;
  JobServer server{loop, desk / "pack"};
};

/// For pack_script().
constexpr std::string_view kWritesItsValue = R"(echo "$2" > "$1/out")";

}  // namespace stoker::test
