// A user's working folder, from which the real programs are run.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>

#include "base/text.h"
#include "tests/simgpu/install.h"
#include "tests/support/command.h"

namespace stoker::test {

using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

constexpr const char* kScriptedApp = STOKER_OUTPUT_DIR "/test-bin/scripted_app";

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

struct Desk : Scratch {
  /// Each input holds its own name.
  explicit Desk(const Words& inputs = {}) {
    for (const std::string& name : inputs) write(name, name);
  }

  void use_rig(const std::string& rig) { environment = install_rig(rig, *this / "rig"); }
  /// Also those of the machine that the test runs on.
  void hide_cards() { use_rig(R"({"cards": []})"); }

  [[nodiscard]] Command start(const Words& words) const { return Command{words, environment, path()}; }
  [[nodiscard]] Finished stoker(const Words& words) const { return start(Words{kStoker} + words).wait(); }
  /// `stoker run --out r ...`
  [[nodiscard]] Finished run(const Words& words) const { return stoker(Words{"run", "--out", "r"} + words); }

  /// How often `line` stands in the file `log`.
  [[nodiscard]] long logged(std::string_view line) const {
    const std::string log = read("log");
    return std::ranges::count(split(log, '\n'), line);
  }
  [[nodiscard]] bool await(std::string_view line) const {
    return eventually([&] { return logged(line) > 0; });
  }
  [[nodiscard]] bool await_file(const Path& name) const {
    return eventually([&] { return path_exists(*this / name); });
  }

  /// Until no process has a slot below this folder as its working directory.
  [[nodiscard]] bool await_no_task() const {
    return eventually([&] {
      return std::ranges::none_of(list_folder("/proc"), [&](const Path& process) {
        std::error_code error;
        const Path folder = std::filesystem::read_symlink(process / "cwd", error);
        return folder.native().starts_with(path().native()) && folder.parent_path().filename() == "slots";
      });
    });
  }

  Environment environment;
};

}  // namespace stoker::test
