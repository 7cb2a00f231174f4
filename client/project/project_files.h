// The files in one project's folder: which are there, which are on their way, and when each may go.
//
// A file stays while something holds it or it is sticky. Only files that the server named are ever deleted.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_map>

#include "client/project/context.h"
#include "client/project/file_table.h"

namespace stoker::client::remote {

class ProjectFiles {
 public:
  explicit ProjectFiles(const ProjectContext& project);

  /// Reads the next few from the store. Nothing may be swept, or looked for by another name than those given
  /// to load_named(), until all are loaded().
  [[nodiscard]] Result<> load_more();
  [[nodiscard]] Result<> load_named(std::span<const protocol::FileRef> refs);
  [[nodiscard]] bool loaded() const { return bookmark_.at_end; }

  /// Takes what a reply says about a file, and gives one that had failed another chance.
  void describe(const protocol::FileInfo& info);
  void add_users_own(const std::string& name);
  void unstick(const std::string& name);
  /// Marks a file that a task will write.
  void expect_output(const std::string& name);

  [[nodiscard]] const ProjectFile* find(const std::string& name) const;
  /// Looks on the disk, and has a file that has gone count as absent, so that download() fetches it again.
  const ProjectFile& look_again(const std::string& name, bool with_size = false);
  void hold(std::span<const protocol::FileRef> refs);
  void release(std::span<const protocol::FileRef> refs);
  /// Deletes what nothing holds, and fetches what is sticky, once the records say so on the disk.
  void sweep_when_saved();
  /// Lets the next sweep take sticky files too.
  void unstick_all();

  enum class Progress { kDone, kPending, kFailed };
  /// Starts the download if it is needed. A program counts as there only once its signature has been checked.
  Progress download(const std::string& name, bool is_program, std::optional<Bytes> task_bound = {});
  /// Notes the size and MD5 of an output.
  void produced(const protocol::FileInfo& measured);
  /// Starts the upload if it is needed. An output that was never produced counts as done.
  Progress upload(const std::string& name);
  /// For a transfer that is pending: calls back when it has ended, well or badly.
  void when_settled(const std::string& name, std::function<void()> then);
  /// Frees the disk space of an output that the server has.
  void drop_uploaded(const std::string& name);

  void retry(const std::string& name);
  void retry_all();
  /// False if no such transfer is queued.
  bool abort_transfer(const std::string& name);

  [[nodiscard]] const TransferQueue& downloads() const { return downloads_; }
  [[nodiscard]] const TransferQueue& uploads() const { return uploads_; }
  /// Also lets those go whose time is up.
  [[nodiscard]] std::vector<protocol::StickyFile> list_sticky();

 private:
  void enter(ProjectFile&& stored);
  /// Looks once after each start of the client.
  void check_still_there(ProjectFile& file) const;
  void check_on_disk(ProjectFile& file, bool with_size) const;
  void attempted(const Transfer& transfer, const AttemptEnd& end, Seconds retry_in);
  void sweep();
  void settle(const std::string& name);
  [[nodiscard]] Result<> remove_content(const std::string& name) const;
  void save(const ProjectFile& file) const { table_.put(file); }

  const ProjectContext& project_;
  FileTable table_;
  Bookmark bookmark_;
  std::unordered_map<std::string, ProjectFile> files_;
  std::set<std::string> maybe_unheld_;  ///< Spares sweep() a walk over all files.
  bool swept_ = false;                  ///< The first sweep does take that walk.
  int unsaved_sweeps_ = 0;
  std::map<std::string, std::vector<std::function<void()>>> waiting_;  ///< By file.
  TransferQueue downloads_;
  TransferQueue uploads_;
  Lifeline lifeline_;
};

}  // namespace stoker::client::remote
