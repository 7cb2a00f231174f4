// The files that go with a task: its INPUT, and those below the user's folder that its arguments name.
//
// Other absolute paths stay as they are. To send those too was turned down: they tend to be data sets that
// every host has mounted, or files that nobody meant to put on a web server.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "client/batch/tables.h"
#include "client/submission/uploads.h"

namespace stoker::client::submission {

struct Luggage {
  struct Item {
    Path place;                     ///< Relative, and without "..".
    std::optional<InputFile> file;  ///< None for a folder.
    bool executable = false;
  };
  std::vector<Item> input;  ///< The INPUT first, under its own name, and then what is in it.
  std::vector<Item> named;
  /// The absolute paths among the arguments that now lie at a place.
  std::map<std::string, Path> moved;
};

/// Whether it is a path that every host must have itself. `folder` is where the user stands.
[[nodiscard]] bool stays_behind(const Path& word, const Path& folder);

/// `argument`, with what `spell` makes of its place for each path that has moved.
[[nodiscard]] std::string with_new_places(std::string_view argument, const Luggage& luggage,
                                          const std::function<std::string(const Path&)>& spell);

/// It reads each file once.
class LuggageFinder {
 public:
  /// `folder` is where the user stands.
  LuggageFinder(const BatchRequest& request, Path folder) : out_(request.out), folder_(std::move(folder)) {}

  [[nodiscard]] Result<Luggage> find(const LocalTask& row);

  /// Of all tasks so far.
  [[nodiscard]] const std::optional<InputFile>& largest() const { return largest_; }
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  [[nodiscard]] Result<> add(const Path& source, const Path& place, std::vector<Luggage::Item>& items);
  [[nodiscard]] Result<InputFile> describe(const Path& source);

  Path out_;
  Path folder_;
  std::map<Path, InputFile> known_;
  std::optional<InputFile> largest_;
  std::set<std::string> sent_;
  std::set<std::string> left_;
};

}  // namespace stoker::client::submission
