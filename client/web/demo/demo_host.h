// One of the demo's daemons: a real stokerd in a scratch folder, kept off this machine's GPUs.
#pragma once

#include <optional>

#include "base/files.h"
#include "client/runner/mps/child.h"

namespace stoker::client::web {

class DemoHost {
 public:
  /// `prefix` holds bin/. `dir` becomes the data directory.
  DemoHost(Path prefix, Path dir) : prefix_(std::move(prefix)), dir_(std::move(dir)) {}
  DemoHost(const DemoHost&) = delete;
  DemoHost& operator=(const DemoHost&) = delete;
  ~DemoHost() { stop(); }

  /// Returns before the daemon answers.
  [[nodiscard]] Result<> start(const std::string& project_url);
  [[nodiscard]] Result<> await_answer();
  /// Hands the daemon a batch of `count` ranges. With `one_wrong`, the first has an input that makes it fail.
  [[nodiscard]] Result<> submit(const std::string& name, const std::string& plan_class, int count,
                                bool one_wrong) const;
  void stop();

  [[nodiscard]] const Path& dir() const { return dir_; }

 private:
  [[nodiscard]] Result<mps::Child> spawn(const std::string& program, std::vector<std::string> words) const;
  [[nodiscard]] Path log() const { return dir_ / "demo.log"; }
  [[nodiscard]] Failure failure(std::string_view what) const;

  Path prefix_;
  Path dir_;
  std::optional<mps::Child> daemon_;
};

}  // namespace stoker::client::web
