// A batch as the user gave it to `stoker run`, `stoker sweep` or `stoker submit`.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/units.h"
#include "base/xml/element.h"

namespace stoker::client {

using Variables = std::map<std::string, std::string>;

/// What each task gets, and how long it is borne with.
struct TaskTerms {
  std::vector<std::string> cards;  ///< As typed, until fit_to_host() has put ids in their place.
  std::optional<Bytes> video_memory;
  std::optional<Bytes> memory;
  std::optional<double> cpus;
  std::optional<Seconds> time_limit;
  int retries = 0;
  std::optional<int> halt_after;  ///< This many failed tasks.
  Variables environment;          ///< From `--env`.
  bool resumable = false;         ///< The program carries on from files of its own.
  bool operator==(const TaskTerms&) const = default;
};

/// What makes a batch a sweep: its tasks are points, and run where the user stands.
struct Sweep {
  Path folder;
  Variables environment;  ///< The caller's, for a daemon. It goes on top of the client's own.
  std::vector<std::string> names;
  std::vector<std::string> telling_names;        ///< Those of `names` that tell one point from another.
  std::vector<std::vector<std::string>> points;  ///< Each has a value for each of `names`.
  bool operator==(const Sweep&) const = default;
};

/// Every path is absolute.
struct BatchRequest {
  Path program;  ///< An executable, or a folder with an `app.xml`.
  std::vector<Path> inputs;
  std::vector<std::string> arguments;
  Path out;
  std::string class_name;  ///< Empty for the default.
  Path classes_file;
  std::optional<int> gpus;
  bool again = false;  ///< Redo what is done.
  bool keep = false;   ///< Skip what is done, even if its files have changed.
  bool confine = false;
  std::optional<int> per_card;
  bool isolate = false;  ///< Each task sees only its own cards. Those of a sweep always do.
  TaskTerms terms;
  std::optional<Sweep> sweep;
  std::string name;  ///< For a daemon, which chooses one if it is empty.

  // Not the user's: LocalProject sets them.
  int group = 0;        ///< As groups.h says.
  bool halted = false;  ///< It has had its `halt_after` failures.
  bool operator==(const BatchRequest&) const = default;
};

/// The `stoker_submit` element, which is also how the store keeps a batch. Values are percent-encoded, since
/// a file's name may hold any bytes.
[[nodiscard]] std::string to_xml(const BatchRequest& request);
[[nodiscard]] BatchRequest read_batch_request(const xml::Element& element);

}  // namespace stoker::client
