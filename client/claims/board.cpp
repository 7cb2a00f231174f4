#include "client/claims/board.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>

#include "base/text.h"

namespace stoker::client::claims {
namespace {

/// Of the places that a service with a private /tmp can write to, the only one that every system has.
constexpr const char* kSharedFolder = "/dev/shm/stoker-claims";
constexpr std::array<std::string_view, 3> kRoleNames{"claim", "use", "leaving"};
/// Only while the kernel refuses a watch, or the host is short of something.
constexpr Seconds kLookAgainAfter{2};
/// Each takes a descriptor, and any user can make them.
constexpr std::size_t kMostNotices = 256;

/// Equal for processes that share their namespace of this kind.
std::string own_namespace(const char* kind) {
  struct stat status {};
  return std::to_string(::stat((Path{"/proc/self/ns"} / kind).c_str(), &status) == 0 ? status.st_ino : 0);
}

Result<UniqueFd> open_fifo(const Path& path, int access) {
  auto fifo = open_file(path, access | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY);
  struct stat status {};
  if (fifo && (::fstat(fifo->get(), &status) != 0 || !S_ISFIFO(status.st_mode)))
    return fail("{} is no FIFO", path.native());
  return fifo;
}

/// It gets its name only once it is held open, or it could be taken for a dead one's.
Result<UniqueFd> make_fifo(const Path& path) {
  const Path draft = path.parent_path() / ("." + path.filename().native());
  if (::mkfifo(draft.c_str(), 0600) != 0) return fail_errno("write to", path.parent_path().native());
  Result<UniqueFd> fifo = open_fifo(draft, O_RDWR);
  if (fifo && (::fchmod(fifo->get(), 0644) != 0 || ::rename(draft.c_str(), path.c_str()) != 0))
    fifo = fail_errno("make", path.native());
  if (!fifo) ::unlink(draft.c_str());
  return fifo;
}

bool has_writer(const UniqueFd& reader) {
  std::array<char, 4096> ignored{};
  return ::read(reader.get(), ignored.data(), ignored.size()) != 0;
}

}  // namespace

std::string Notice::author() const {
  return pid != 0 ? fmt::format("process {}", pid) : "in another container";
}

Path board_folder() {
  const char* named = std::getenv("STOKER_CLAIMS_DIR");
  return named != nullptr && *named != '\0' ? named : kSharedFolder;
}

Board::Board(Loop& loop, Path folder, Log log, std::function<void()> changed)
    : loop_(loop),
      folder_(std::move(folder)),
      log_(std::move(log)),
      changed_(loop, std::move(changed)),
      pid_space_(own_namespace("pid")),
      signature_(fmt::format("{}_{}_{:08x}", ::getpid(), pid_space_, std::random_device{}())) {}

Board::~Board() { post({}); }

void Board::set_cards(std::span<const coproc::Device> devices) {
  keys_.clear();
  // A sandbox or a container with a network of its own is another host, even if it can see this one's
  // /dev/shm.
  const std::string host = folder_ == kSharedFolder ? "@" + own_namespace("net") : "";
  for (const coproc::Device& device : devices) {
    if (device.kind != coproc::DeviceKind::kCpu)
      keys_[device.id] = (device.uuid.empty() ? to_string(device.id) : device.uuid) + host;
  }
}

void Board::post(const Postings& notices) {
  std::erase_if(own_, [&](const auto& own) {
    if (notices.contains(own.first)) return false;
    ::unlink((folder_ / own.second.name).c_str());
    return true;
  });
  for (const auto& posting : notices) {
    if (keys_.contains(posting.first) && !own_.contains(posting)) put_up(posting, own_[posting]);
  }
}

std::vector<Notice> Board::read() {
  if (keys_.empty()) return {};
  const auto entries = prepare_folder().and_then([this] {
    // Anew each time, since the folder may be a new one: systemd clears a user's files out of /dev/shm.
    watch_ = watch_path(loop_, folder_, [this] { changed_.start(); });
    return read_folder(folder_);
  });
  if (entries) {
    if (!watch_) changed_.start(kLookAgainAfter);
    std::set<std::string> names;
    for (const Path& entry : *entries) names.insert(entry.filename());
    for (auto& [posting, own] : own_) {
      if (names.erase(own.name) == 0) put_up(posting, own);
    }
    std::erase_if(others_, [&](const auto& other) { return !names.contains(other.first); });
    for (const std::string& name : names) {
      if (const auto notice = parse(name); !notice || !is_alive(name, *notice)) others_.erase(name);
    }
  } else {
    trouble(entries.error());
    std::erase_if(others_, [](const auto& other) { return !has_writer(other.second.reader); });
  }
  std::vector<Notice> notices;
  for (const auto& [name, other] : others_) notices.push_back(other.notice);
  return notices;
}

std::optional<Notice> Board::parse(std::string_view name) const {
  const auto parts = split(name, '_');
  if (parts.size() != 5) return std::nullopt;
  const auto* role = std::ranges::find(kRoleNames, parts[0]);
  const auto card = std::ranges::find_if(keys_, [&](const auto& one) { return one.second == parts[1]; });
  if (role == kRoleNames.end() || card == keys_.end()) return std::nullopt;
  return Notice{card->first, static_cast<Role>(role - kRoleNames.begin()),
                parts[3] == pid_space_ ? static_cast<int>(parse_integer(parts[2]).value_or(0)) : 0};
}

Result<> Board::prepare_folder() const {
  if (::mkdir(folder_.c_str(), 0777) != 0)
    return errno == EEXIST ? Result<>{} : fail_errno("make", folder_.native());
  return ::chmod(folder_.c_str(), 01777) == 0 ? Result<>{} : fail_errno("share", folder_.native());
}

void Board::put_up(const Postings::value_type& posting, Own& own) {
  const auto key = keys_.find(posting.first);
  if (key == keys_.end()) return;
  // No name is used twice: a reader who still holds the earlier FIFO would find it dead, and remove this one.
  own.name = fmt::format("{}_{}_{}-{}", kRoleNames.at(raw(posting.second)), key->second, signature_, ++made_);
  auto fifo = prepare_folder().and_then([&] { return make_fifo(folder_ / own.name); });
  if (!fifo) return trouble(fifo.error());
  own.writer = std::move(*fifo);
}

bool Board::is_alive(const std::string& name, const Notice& notice) {
  if (!others_.contains(name)) {
    if (others_.size() >= kMostNotices) return false;
    auto reader = open_fifo(folder_ / name, O_RDONLY);
    if (!reader && reader.error().shortage != Shortage::kNone) trouble(reader.error());
    if (!reader) return false;
    Watch watch = watch_fd(loop_, reader->get(), {.read = true}, [this](Readiness) { changed_.start(); });
    others_[name] = {notice, std::move(*reader), std::move(watch)};
  }
  if (has_writer(others_.at(name).reader)) return true;
  ::unlink((folder_ / name).c_str());  // Another user's stays, and does no harm.
  return false;
}

void Board::trouble(const Error& error) {
  // A folder that is read-only stays so, and Shortages has its own words for the rest.
  if (error.shortage != Shortage::kNone && error.shortage != Shortage::kDisk) {
    if (!changed_.pending()) changed_.start(kLookAgainAfter);
  } else if (!std::exchange(told_of_trouble_, true)) {
    log_.notice(
        "{}, so batches and daemons on this host may use one card at the same time; set STOKER_CLAIMS_DIR to "
        "a folder that all of them can write to",
        error.message);
  }
}

}  // namespace stoker::client::claims
