// Carries out the steps of view_wire.h.
#pragma once

#include <span>

#include "client/runner/keeper/nameless_files.h"
#include "client/runner/keeper/view_wire.h"

namespace stoker::client::keeper {

class View {
 public:
  /// Before the keeper opens anything, since only the open descriptor says that there are steps.
  View();

  [[nodiscard]] bool wanted() const { return !steps_.empty(); }
  /// Moves the calling process into a view of its own. After a failure the process is good for nothing: it
  /// may be stuck in a namespace in which it has no rights.
  [[nodiscard]] bool enter() const;
  /// Carries out the steps of this kind, which is one of the two that add to the ruleset.
  void allow(ViewStep kind) const;

  /// Readies the keeper for an app that has to share the host's folders.
  void fall_back();
  [[nodiscard]] const NamelessFiles& nameless_files() const { return nameless_files_; }

  struct Step {
    ViewStep kind;
    const char* path;
    const char* argument;
    int tree;  ///< A copy of the argument's mounts, which is taken before anything is covered.
  };

 private:
  std::span<Step> steps_;
  NamelessFiles nameless_files_;
};

}  // namespace stoker::client::keeper
