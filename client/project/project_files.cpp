#include "client/project/project_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/beneath.h"
#include "client/project/host_record.h"
#include "client/project/outputs.h"

namespace stoker::client::remote {
namespace {

/// A file may serve as a program and as an input, and is then described once as each.
void keep_what_is_not_repeated(protocol::FileInfo& info, const protocol::FileInfo& before) {
  if (info.signature.empty()) info.signature = before.signature;
  if (info.certificate.empty()) info.certificate = before.certificate;
  if (info.max_size <= 0) info.max_size = before.max_size;
  info.executable = info.executable || before.executable;
}

}  // namespace

ProjectFiles::ProjectFiles(const ProjectContext& project)
    : project_(project),
      table_(project.records, project.folder_name),
      downloads_(project.transfers, Direction::kDown, std::bind_front(&ProjectFiles::attempted, this)),
      uploads_(project.transfers, Direction::kUp, std::bind_front(&ProjectFiles::attempted, this)) {}

Result<> ProjectFiles::load_more() {
  constexpr int kFilesInASlice = 4000;
  return table_.load_on(bookmark_, kFilesInASlice, std::bind_front(&ProjectFiles::enter, this));
}

Result<> ProjectFiles::load_named(std::span<const protocol::FileRef> refs) {
  if (loaded()) return {};
  for (const protocol::FileRef& ref : refs) {
    if (!files_.contains(ref.file))
      STOKER_TRY(table_.load_named(ref.file, std::bind_front(&ProjectFiles::enter, this)));
  }
  return {};
}

/// One that has been read by its name may have changed since, and stays as it is.
void ProjectFiles::enter(ProjectFile&& stored) {
  if (stored.sticky_until) {
    // One that came from BOINC's client has no lifetime to bound it.
    const Seconds left = *stored.sticky_until - project_.loop.now();
    const Seconds lifetime = stored.info.sticky_lifetime;
    stored.sticky_ends = project_.loop.uptime() + (lifetime > Seconds{} ? std::min(left, lifetime) : left);
  }
  std::string name = stored.info.name;
  files_.emplace(std::move(name), std::move(stored));
}

void ProjectFiles::check_still_there(ProjectFile& file) const {
  if (!file.seen_on_disk) check_on_disk(file, true);
}

void ProjectFiles::check_on_disk(ProjectFile& file, bool with_size) const {
  with_size = !std::exchange(file.seen_on_disk, true) || with_size;
  if (file.status != ProjectFile::Status::kPresent || file.output || file.users_own) return;
  // By its path, as that takes no descriptor, and only a size is learnt.
  struct stat status {};
  const bool there = ::lstat((project_.folder() / file.info.name).c_str(), &status) == 0;
  const bool size_counts = with_size && project_.settings.check_file_sizes && file.info.size > Bytes{};
  if (there && S_ISREG(status.st_mode) && (!size_counts || status.st_size == file.info.size.count)) return;
  if (!there) (void)make_folders(project_.folder());  // If that fails, so does the download.
  file.status = ProjectFile::Status::kAbsent;
  file.since = project_.loop.now();
}

const ProjectFile& ProjectFiles::look_again(const std::string& name, bool with_size) {
  ProjectFile& file = files_.at(name);
  const ProjectFile::Status before = file.status;
  check_on_disk(file, with_size);
  if (file.status == before) return file;
  project_.log.info("The file {} is missing or has the wrong size, so it is fetched again", name);
  if (file.holders == 0) maybe_unheld_.insert(name);
  return file;
}

void ProjectFiles::describe(const protocol::FileInfo& info) {
  ProjectFile& file = files_[info.name];
  if (file.users_own) return;
  look_again(info.name);
  const protocol::FileInfo before = std::exchange(file.info, info);
  keep_what_is_not_repeated(file.info, before);
  // The check that comes before a download also sets the mode. A program has had it set.
  if (info.executable && !before.executable && !file.output && !file.signature_checked)
    file.status = ProjectFile::Status::kAbsent;
  if (file.output && file.status != ProjectFile::Status::kAbsent) {
    file.info.size = before.size;
    file.info.md5 = before.md5;
  }
  file.sticky_until.reset();
  if (info.sticky_lifetime > Seconds{}) file.sticky_until = project_.loop.now() + info.sticky_lifetime;
  file.sticky_ends = project_.loop.uptime() + info.sticky_lifetime;
  if (file.since == Time{}) file.since = project_.loop.now();
  file.error = 0;
  if (file.holders == 0) maybe_unheld_.insert(info.name);
  if (downloads_.contains(info.name)) download(info.name, false);
  if (uploads_.contains(info.name)) upload(info.name);
  save(file);
}

void ProjectFiles::add_users_own(const std::string& name) {
  table_.erase(name);
  files_[name] = {.info = {.name = name}, .status = ProjectFile::Status::kPresent, .users_own = true};
}

void ProjectFiles::unstick(const std::string& name) {
  const auto file = files_.find(name);
  if (file == files_.end() || !std::exchange(file->second.info.sticky, false)) return;
  maybe_unheld_.insert(name);
  save(file->second);
}

void ProjectFiles::unstick_all() {
  for (const auto& [name, file] : files_) unstick(name);
}

void ProjectFiles::expect_output(const std::string& name) {
  ProjectFile& file = files_.at(name);
  file.output = true;
  file.status = ProjectFile::Status::kAbsent;
  save(file);
}

const ProjectFile* ProjectFiles::find(const std::string& name) const {
  const auto file = files_.find(name);
  return file == files_.end() ? nullptr : &file->second;
}

void ProjectFiles::hold(std::span<const protocol::FileRef> refs) {
  for (const protocol::FileRef& ref : refs) {
    ProjectFile& file = files_[ref.file];
    file.info.name = ref.file;
    ++file.holders;
  }
}

void ProjectFiles::release(std::span<const protocol::FileRef> refs) {
  for (const protocol::FileRef& ref : refs) {
    const auto file = files_.find(ref.file);
    if (file != files_.end() && --file->second.holders <= 0) maybe_unheld_.insert(ref.file);
  }
}

void ProjectFiles::sweep_when_saved() {
  ++unsaved_sweeps_;
  project_.records.when_saved(lifeline_.guard([this] {
    if (--unsaved_sweeps_ == 0) sweep();
  }));
}

void ProjectFiles::sweep() {
  std::optional<Error> shortage;
  if (!std::exchange(swept_, true)) {
    for (const auto& [name, file] : files_) {
      if (file.holders == 0) maybe_unheld_.insert(name);
    }
  }
  for (const std::string& name : std::exchange(maybe_unheld_, {})) {
    ProjectFile& file = files_.at(name);
    if (file.holders > 0 || file.users_own) continue;
    check_still_there(file);
    const bool there = file.status != ProjectFile::Status::kAbsent;
    if (file.info.sticky && (there || (!file.output && download(name, false) != Progress::kFailed))) continue;
    downloads_.cancel(name);
    uploads_.cancel(name);
    // What was neither fetched nor written for the project may be the user's.
    if (const Result<> removed = there || file.output ? remove_content(name) : Result<>{}; !removed) {
      maybe_unheld_.insert(name);
      shortage = removed.error();
      continue;
    }
    discard_partial_download(project_.folder(), name);
    table_.erase(name);
    waiting_.erase(name);
    files_.erase(name);
  }
  if (shortage) project_.engine.shortages().wait(*shortage, lifeline_.guard([this] { sweep_when_saved(); }));
}

ProjectFiles::Progress ProjectFiles::download(const std::string& name, bool is_program,
                                              std::optional<Bytes> task_bound) {
  ProjectFile& file = files_.at(name);
  check_still_there(file);
  file.is_program = file.is_program || is_program;
  const bool needs_signature = file.is_program && !file.users_own && !project_.settings.unsigned_apps_ok;
  if (file.status != ProjectFile::Status::kAbsent && (!needs_signature || file.signature_checked)) {
    return Progress::kDone;
  }
  if (file.error != 0) return Progress::kFailed;
  Transfer transfer{Direction::kDown, project_.folder(), file.info, {}, file.since};
  if (task_bound && file.task_bound != Bytes{})
    file.task_bound = *task_bound > Bytes{} ? std::max(task_bound, file.task_bound) : Bytes{};
  if (file.info.size <= Bytes{}) transfer.bound = file.task_bound.value_or(Bytes{});
  transfer.room = [&host = project_.host] {
    const DiskUsage disk = host.disk();
    return DownloadRoom{disk.allowed - disk.used, disk.free};
  };
  if (needs_signature) transfer.signed_by = project_.state.code_sign_key;
  if (!project_.settings.check_file_sizes) transfer.file.size = {};
  transfer.file.executable = transfer.file.executable || file.is_program;
  downloads_.add(std::move(transfer));
  return Progress::kPending;
}

void ProjectFiles::produced(const protocol::FileInfo& measured) {
  ProjectFile& file = files_.at(measured.name);
  file.info.size = measured.size;
  file.info.md5 = measured.md5;
  file.status = ProjectFile::Status::kPresent;
  file.since = project_.loop.now();
  save(file);
}

ProjectFiles::Progress ProjectFiles::upload(const std::string& name) {
  const ProjectFile& file = files_.at(name);
  if (file.status != ProjectFile::Status::kPresent) return Progress::kDone;
  if (file.error != 0) return Progress::kFailed;
  if (file.info.gzip_when_done) {
    if (const Result<> taken = take_compressed_output(project_.folder(), name); !taken) {
      project_.engine.shortages().wait(taken.error(), lifeline_.guard([this, name] { settle(name); }));
      return Progress::kPending;
    }
  }
  if (file.info.upload_urls.empty()) return Progress::kDone;  // It is meant to stay on this host.
  uploads_.add({Direction::kUp, project_.folder(), file.info, {}, file.since});
  return Progress::kPending;
}

void ProjectFiles::when_settled(const std::string& name, std::function<void()> then) {
  waiting_[name].push_back(std::move(then));
}

void ProjectFiles::settle(const std::string& name) {
  if (const auto waiting = waiting_.extract(name)) {
    for (const auto& then : waiting.mapped()) then();
  }
}

void ProjectFiles::drop_uploaded(const std::string& name) {
  const ProjectFile* file = find(name);
  // Before the first sweep, a task that has yet to be read may hold it too.
  if (swept_ && file != nullptr && file->status == ProjectFile::Status::kUploaded && !file->info.sticky &&
      file->holders == 1) {
    (void)remove_content(name);  // Otherwise it goes with its task.
  }
}

void ProjectFiles::retry(const std::string& name) {
  (uploads_.contains(name) ? uploads_ : downloads_).retry(name);
}

void ProjectFiles::retry_all() {
  downloads_.retry_all();
  uploads_.retry_all();
}

bool ProjectFiles::abort_transfer(const std::string& name) {
  const bool up = uploads_.contains(name);
  if (!up && !downloads_.contains(name)) return false;
  (up ? uploads_ : downloads_).cancel(name);
  attempted({.direction = up ? Direction::kUp : Direction::kDown, .file = {.name = name}},
            {AttemptEnd::Kind::kFailed, protocol::kTransferAborted, "the user stopped it"}, {});
  return true;
}

std::vector<protocol::StickyFile> ProjectFiles::list_sticky() {
  std::vector<protocol::StickyFile> sticky;
  for (const auto& [name, file] : files_) {
    if (file.sticky_until && file.sticky_ends < project_.loop.uptime()) unstick(name);
    if (file.info.sticky) look_again(name);
    const int status = file.error != 0 ? file.error : (file.status == ProjectFile::Status::kAbsent ? 0 : 1);
    if (file.info.sticky) sticky.push_back({name, file.info.size, status});
  }
  std::ranges::sort(sticky, {}, &protocol::StickyFile::name);
  return sticky;
}

void ProjectFiles::attempted(const Transfer& transfer, const AttemptEnd& end, Seconds retry_in) {
  const std::string& name = transfer.file.name;
  const bool up = transfer.direction == Direction::kUp;
  const std::string_view verb = up ? "upload" : "download";
  ProjectFile& file = files_.at(name);
  if (end.kind == AttemptEnd::Kind::kDone) {
    project_.log.info("Finished the {} of {}", verb, name);
    file.status = up ? ProjectFile::Status::kUploaded : ProjectFile::Status::kPresent;
    file.seen_on_disk = true;
    if (!up) file.signature_checked = transfer.signed_by.has_value();
    save(file);
  } else if (end.kind == AttemptEnd::Kind::kFailed) {
    project_.log.notice("Cannot {} {}: {}", verb, name, end.why);
    file.error = end.code;
    file.why = end.why;
  } else if (end.shortage != Shortage::kNone) {
    return;  // The user has been told, once for all files.
  } else {
    return project_.log.info("Cannot {} {} now ({}); next try in {}", verb, name, end.why,
                             to_string(retry_in));
  }
  settle(name);
}

Result<> ProjectFiles::remove_content(const std::string& name) const {
  // Freeing a large file's blocks is slow, and happens at the last close. So the name goes at once, where
  // it cannot race with a new download, and the close goes to a worker.
  auto file = std::make_shared<Result<UniqueFd>>(open_beneath(project_.folder(), name, O_RDONLY));
  if (!*file && file->error().shortage != Shortage::kNone) return fail(file->error());
  remove_beneath(project_.folder(), name);
  if (!*file || Bytes{::lseek((*file)->get(), 0, SEEK_END)} <= mib(16)) return {};
  project_.loop.in_background(
      [file] {
        (*file)->reset();
        return true;
      },
      [](bool) {});
  return {};
}

}  // namespace stoker::client::remote
