// The files and folders that a task was given, and whether they are still as the task found them.
//
// An argument does not say whether it names an input or an output. So each file is looked at before the task
// and after it, and one that has changed under every task that named it is taken for an output. Tracing what
// a task opens was turned down: it needs ptrace or a preloaded library, and a container may allow neither.
#pragma once

#include <set>
#include <span>
#include <unordered_map>

#include "client/batch/arguments.h"
#include "client/batch/listing.h"
#include "client/batch/stamps.h"

namespace stoker::client {

/// The letters are stored.
struct GivenFile {
  enum class Role : char {
    kOwn = 'o',       ///< The program or the INPUT, whose content the task's row compares.
    kScript = 's',    ///< A script or a file of settings, by its name: never an output.
    kArgument = 'a',  ///< A whole argument, or what follows its `=`.
    kInText = 't',    ///< A word in a longer argument. That it comes or goes means nothing.
  };
  /// What became of it while the task ran.
  enum class Fate : char {
    kUnknown = '?',
    kSteady = '=',
    kChanged = '!',
    kCreated = '+',
    kSteadyUntilStop = '.',  ///< Of an interrupted task, until it resumes.
  };

  std::string word;  ///< As the argument has it.
  Role role = Role::kArgument;
  Fate fate = Fate::kUnknown;
  Stamp stamp;
};
using GivenFiles = std::vector<GivenFile>;

/// Never empty: that stands for a task of the first release, which noted none.
[[nodiscard]] std::string encode_given(const GivenFiles& files);
[[nodiscard]] GivenFiles decode_given(std::string_view text);

[[nodiscard]] bool looks_like_script(std::string_view name);

/// Finds the files of one batch's tasks. It reads the disk, once for each file.
class GivenFinder {
 public:
  explicit GivenFinder(const BatchRequest& request);

  /// Those that exist of what the arguments name, with `values` filled in.
  [[nodiscard]] Result<GivenFiles> named(const Placeholders& values);

  /// `given`, as a task finds them that starts now, with those that have appeared. It costs a stat() for each
  /// file; folders, which would cost more, are taken as they were last seen.
  [[nodiscard]] std::string look_at_start(const std::string& given, const Placeholders& values,
                                          const std::map<std::string, Stamp>& folders) const;

  /// `before`, with their fates now that the task has ended, and the files that have appeared.
  [[nodiscard]] GivenFiles look_again(GivenFiles before, const Placeholders& values) const;

  [[nodiscard]] StampScope scope(GivenFile::Role role) const;
  /// Empty if a task cannot reach a file of the user's by that word.
  [[nodiscard]] Path path_of(std::string_view word) const;

 private:
  /// Those that exist now and are not among `known`, without stamps.
  [[nodiscard]] GivenFiles appeared(const GivenFiles& known, const Placeholders& values) const;
  [[nodiscard]] Result<GivenFiles> stamp_words(const std::string& argument);

  Path folder_;  ///< Where a sweep's tasks run.
  FolderListing listing_{folder_};
  Path out_;
  std::vector<std::string> templates_;
  std::unordered_map<std::string, GivenFiles> by_argument_;
};

/// What the earlier tasks have shown about each word.
struct GivenEvidence {
  std::set<std::string> steady;   ///< Some task left it alone, so it is an input.
  std::set<std::string> written;  ///< It changed under some task.
  std::set<std::string> created;  ///< It appeared under some task.
  std::set<std::string>
      unfinished;  ///< A task that is not done names it. The others tell only of those that are.
  std::set<std::pair<std::string, std::string>> left;  ///< With its content, as some task has left it.
  void add(const GivenFiles& files, bool done);
};

struct GivenVerdict {
  bool changed = false;
  bool differs = false;              ///< For an unfinished task: perhaps only by its own doing.
  std::vector<std::string> outputs;  ///< Not compared, since the tasks seem to write there.
  std::string example;               ///< A word that has changed.
};

[[nodiscard]] GivenVerdict compare_done(const GivenFiles& then, const GivenFiles& now,
                                        const GivenEvidence& evidence, const GivenFinder& finder);
[[nodiscard]] GivenVerdict compare_unfinished(const GivenFiles& then, const GivenFiles& now,
                                              const GivenEvidence& evidence, const GivenFinder& finder);

}  // namespace stoker::client
