// A file that a project has named, and its row in the store.
#pragma once

#include <optional>
#include <string>

#include "client/project/record_store.h"
#include "client/protocol/records.h"

namespace stoker::client::remote {

struct ProjectFile {
  enum class Status { kAbsent, kPresent, kUploaded };

  protocol::FileInfo info;
  Status status = Status::kAbsent;
  bool output = false;
  bool signature_checked = false;
  Time since;  ///< When its transfer was first wanted.
  std::optional<Time> sticky_until;

  // Not stored.
  Instant sticky_ends;  ///< Counts only with `sticky_until`.
  int holders = 0;
  bool users_own = false;  ///< Listed in `app_info.xml`.
  bool is_program = false;
  std::optional<Bytes>
      task_bound;             ///< The widest disk bound of the tasks that have waited for it. 0 is none.
  bool seen_on_disk = false;  ///< Since the client started.
  int error = 0;              ///< BOINC's number, once its transfer has failed for good.
  std::string why;
};

/// One project's files.
class FileTable {
 public:
  FileTable(RecordStore& records, std::string project) : records_(records), project_(std::move(project)) {}

  void put(const ProjectFile& file) const;
  void erase(const std::string& name) const;

  using Each = std::function<void(ProjectFile&&)>;
  [[nodiscard]] Result<> load(const Each& each) const;
  [[nodiscard]] Result<> load_on(Bookmark& bookmark, int most, const Each& each) const;
  [[nodiscard]] Result<> load_named(const std::string& name, const Each& each) const;
  /// Fails, and names the record, if one was too damaged to be migrated.
  [[nodiscard]] Result<> check() const;

 private:
  RecordStore& records_;
  std::string project_;
};

}  // namespace stoker::client::remote
