// How the client tells a keeper to give its app temporary folders of its own.
//
// The file at kViewFd holds steps, each as three texts that end in NUL: a ViewStep, a path and an argument.
// The client does all the deciding, so that the keeper stays small. Only the keeper can find out whether the
// host allows a mount namespace, so the steps cover both answers.
#pragma once

#include <cstddef>

namespace stoker::client::keeper {

enum class ViewStep : char {
  kCover = 'c',      ///< The folder in the argument takes the place of the path.
  kMemory = 'm',     ///< A new tmpfs does. The argument holds its options.
  kTerminals = 't',  ///< A new set of pseudo-terminals does.
  /// What the argument names on the host is made to appear at the path, unless it has gone.
  kKeep = 'k',
  kKeepReadOnly = 'r',
  kSeal = 's',  ///< The mount at the path becomes read-only.
  /// These two add the path to the ruleset. The argument holds Landlock's rights, in decimal.
  kAllowIfPrivate = 'P',
  kAllowIfShared = 'S',
  kServeIfShared = 'N',  ///< From the folder at the path: see nameless_files.h.
};

constexpr std::size_t kMostViewSteps = 900;

}  // namespace stoker::client::keeper
