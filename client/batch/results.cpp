#include "client/batch/results.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>

#include "base/beneath.h"
#include "base/text.h"
#include "client/runner/slot.h"

namespace stoker::client {
namespace {

namespace fs = std::filesystem;
using Copy = fs::copy_options;

constexpr std::size_t kLastLines = 5;
constexpr std::size_t kLongestNote = 256 << 20;
// Notes in the slot, for a delivery that is repeated.
constexpr std::string_view kClearedName = "stoker_cleared";
constexpr std::string_view kLogsCopiedName = "stoker_logs_copied";
/// Once a replacement is whole: its folder's inode, and its names, each after a slash.
constexpr std::string_view kGatheredName = "stoker_gathered";

Result<std::vector<std::string>> last_words_in(const Path& folder) {
  const auto tail = read_tail(folder / kStderrName, 2000);
  if (!tail && tail.error().shortage != Shortage::kNone) return fail(tail.error());
  if (!tail || trim(*tail).empty()) return std::vector<std::string>{};
  const auto lines = split(trim(*tail), '\n');
  const auto shown = static_cast<std::ptrdiff_t>(std::min(lines.size(), kLastLines));
  return std::vector<std::string>{lines.end() - shown, lines.end()};
}

/// A FIFO, a socket or a device holds nothing, and is left out.
Result<> copy_tree(const Path& from, const Path& to, Copy how = Copy::none) {
  STOKER_TRY(remove_stubborn_tree(to));
  std::error_code error;
  const fs::file_status status = fs::symlink_status(from, error);
  if (fs::is_other(status)) return {};
  const fs::perms needed = fs::is_directory(status) ? fs::perms::owner_all : fs::perms::owner_read;
  if (!error && (status.permissions() & needed) != needed)
    fs::permissions(from, needed, fs::perm_options::add, error);
  if (!fs::is_directory(status)) {
    fs::copy(from, to, Copy::copy_symlinks | how, error);
  } else if (fs::create_directory(to, from, error)) {
    const auto entries = read_folder(from);
    STOKER_TRY(entries);
    for (const Path& entry : *entries) STOKER_TRY(copy_tree(entry, to / entry.filename(), how));
  }
  if (error) return fail_code(error, "write", to.native());
  return {};
}

/// From another file system it is copied. The original then goes with the slot, after the copy is synced.
Result<> hand_over(const Path& from, const Path& to) {
  STOKER_TRY(remove_stubborn_tree(to));
  if (::rename(from.c_str(), to.c_str()) == 0) return {};
  // Nor can a folder be moved that the app has made read-only.
  return errno == EXDEV || errno == EACCES ? copy_tree(from, to) : fail_errno("write", to.native());
}

Result<> empty_slot_into(Delivery& delivery, const Path& target) {
  const auto entries = read_folder(delivery.slot);
  // A slot that could not be listed must not pass for an empty one.
  if (!entries) return delivery.succeeded || path_exists(delivery.slot) ? fail(entries.error()) : Result<>{};
  for (const Path& entry : *entries) {
    const std::string name = entry.filename();
    const bool is_log = name == kStdoutName || name == kStderrName;
    if (name == "in" || is_bookkeeping(name) || (delivery.keeps_slot && !is_log)) continue;
    // The program's own file of that name is worth more than what it printed.
    const bool taken = is_log && delivery.written_in_place && !path_exists(delivery.slot / kLogsCopiedName) &&
                       path_exists(target / name);
    const Path to = target / (taken ? "stoker_" + name : name);
    STOKER_TRY(delivery.keeps_slot ? copy_tree(entry, to) : hand_over(entry, to));
    delivery.names.push_back(name);
  }
  if (delivery.keeps_slot) STOKER_TRY(create_file(delivery.slot / kLogsCopiedName));
  return {};
}

Result<> clear_stale(const Delivery& delivery) {
  // On a repeat, those names may already be this run's.
  const Path cleared = delivery.slot / kClearedName;
  if (delivery.stale.empty() || path_exists(cleared)) return {};
  for (const std::string& name : delivery.stale) STOKER_TRY(remove_stubborn_tree(delivery.folder / name));
  if (path_exists(delivery.slot) && !delivery.keeps_slot) STOKER_TRY(create_file(cleared));
  return {};
}

Result<> gather(Delivery& delivery) {
  const Path& target = delivery.attempt.empty() ? delivery.folder : delivery.attempt;
  const bool all_its_own = delivery.written_in_place || !delivery.attempt.empty();
  delivery.lost = delivery.succeeded &&
                  (!path_exists(delivery.slot) || (delivery.written_in_place && !path_exists(target)));
  if (delivery.lost) delivery.succeeded = false;
  // Some names may have been moved before a crash.
  const bool is_repeat = path_exists(delivery.stale.empty() ? target : delivery.slot / kClearedName);
  STOKER_TRY(make_folders(target));
  if (!all_its_own) STOKER_TRY(clear_stale(delivery));
  STOKER_TRY(empty_slot_into(delivery, target));
  STOKER_TRY(sync_outputs(target, {}));
  if (!all_its_own && !is_repeat) return {};
  return read_folder(target).map([&](const std::vector<Path>& entries) {
    delivery.names.clear();
    for (const Path& entry : entries) delivery.names.push_back(entry.filename());
  });
}

std::string inode_of(const Path& folder) {
  struct stat status {};
  return ::lstat(folder.c_str(), &status) == 0 ? std::to_string(status.st_ino) : "none";
}

Result<> carry_over_users_files(const Delivery& delivery) {
  const auto entries = read_folder(delivery.folder);
  if (!entries) return path_exists(delivery.folder) ? fail(entries.error()) : Result<>{};
  for (const Path& entry : *entries) {
    const std::string name = entry.filename();
    if (std::ranges::count(delivery.stale, name) + std::ranges::count(delivery.names, name) > 0) continue;
    if (copy_tree(entry, delivery.attempt / name, Copy::create_hard_links)) continue;
    STOKER_TRY(copy_tree(entry, delivery.attempt / name));
    STOKER_TRY(sync_outputs(delivery.attempt, {}));
  }
  return sync_path(delivery.attempt);
}

Result<> change_places(const Path& attempt, const Path& folder, const Path& aside) {
  if (::renameat2(AT_FDCWD, attempt.c_str(), AT_FDCWD, folder.c_str(), RENAME_EXCHANGE) == 0) return {};
  // NFS cannot do it in one step.
  if (path_exists(folder)) STOKER_TRY(remove_tree(aside).and_then([&] { return move_path(folder, aside); }));
  return move_path(attempt, folder);
}

/// A task may have made a link from its `{out}`, which is about to have another name.
Result<> aim_links_at_folder(const Delivery& delivery) {
  const std::string before = delivery.attempt / "";
  std::vector<std::pair<Path, Path>> links;
  std::error_code error;
  for (fs::recursive_directory_iterator
           at{delivery.attempt, fs::directory_options::skip_permission_denied, error},
       end;
       !error && at != end; at.increment(error)) {
    std::error_code is_no_link;
    const std::string target = at->is_symlink(is_no_link) ? fs::read_symlink(*at, is_no_link).native() : "";
    if (target.starts_with(before)) links.emplace_back(*at, delivery.folder / target.substr(before.size()));
  }
  for (const auto& [link, target] : links) {
    const Path draft = link.parent_path() / "stoker_link";
    fs::remove(draft, error);
    fs::create_symlink(target, draft, error);
    if (!error) STOKER_TRY(move_path(draft, link));
  }
  return {};
}

Result<> replace_results(Delivery& delivery) {
  const Path note = delivery.slot / kGatheredName;
  if (delivery.slot.empty() || !size_beneath(delivery.slot, kGatheredName)) {
    if (!delivery.slot.empty()) STOKER_TRY(remove_stubborn_tree(note));
    STOKER_TRY(aim_links_at_folder(delivery));
    STOKER_TRY(gather(delivery));
    if (!delivery.succeeded) return {};
    STOKER_TRY(
        replace_file(note, fmt::format("{}/{}", inode_of(delivery.attempt), join(delivery.names, "/"))));
  }
  const auto noted = read_tail(note, kLongestNote);
  STOKER_TRY(noted);
  const std::vector<std::string_view> fields = split(*noted, '/');
  delivery.names = {fields.begin() + 1, fields.end()};
  const Path aside = delivery.attempt.parent_path().parent_path() / "replaced" / delivery.attempt.filename();
  if (inode_of(delivery.attempt) == fields.front()) {
    STOKER_TRY(carry_over_users_files(delivery));
    STOKER_TRY(make_folders(aside.parent_path()));
    STOKER_TRY(change_places(delivery.attempt, delivery.folder, aside));
  }
  // DIR has been copied since, and nothing tells which folder is which.
  delivery.lost = inode_of(delivery.folder) != fields.front();
  if (delivery.lost) delivery.succeeded = false;
  if (delivery.lost) return {};
  STOKER_TRY(sync_path(delivery.folder.parent_path()));
  // What stays only takes room.
  (void)remove_stubborn_tree(delivery.attempt);
  (void)remove_stubborn_tree(aside);
  return {};
}

}  // namespace

Result<> deliver_results(Delivery& delivery) {
  STOKER_TRY(delivery.succeeded && !delivery.attempt.empty() ? replace_results(delivery) : gather(delivery));
  if (delivery.succeeded) return {};
  return last_words_in(delivery.place()).map([&](std::vector<std::string> lines) {
    delivery.last_words = std::move(lines);
  });
}

}  // namespace stoker::client
