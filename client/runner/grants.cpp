#include "client/runner/grants.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/text.h"
#include "client/runner/own_builds.h"

namespace stoker::client {
namespace {

constexpr std::array kDevicePrefixes{"null",  "zero",  "full", "random", "urandom", "nvidia", "nvhost",
                                     "nvmap", "nvgpu", "dri",  "kfd",    "accel",   "dxg",    "gdrdrv"};

std::string_view inherited(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

/// The system's own folders, and wherever else its administrator or the daemon's user has put libraries.
std::vector<Path> readable_roots(const Launch& launch) {
  std::vector<Path> roots{system_folders().begin(), system_folders().end()};
  for (const Path& file : list_folder("/etc/ld.so.conf.d")) {
    const std::string lines = read_file(file).value_or("");
    for (const std::string_view line : split(lines, '\n')) {
      if (!line.starts_with("/usr/") && !line.starts_with("/lib")) roots.emplace_back(trim(line));
    }
  }
  for (const VisibleCard& card : launch.assignment.cards) {
    if (card.opencl) roots.push_back(Path{card.opencl->icd_library}.parent_path());
  }
  for (const std::string_view folder : split(inherited("LD_LIBRARY_PATH"), ':')) roots.emplace_back(folder);
  std::erase_if(roots, [](const Path& root) { return root.is_relative(); });
  return roots;
}

class GrantList {
 public:
  explicit GrantList(const Path& data_dir) : closed_(client_secrets(data_dir)) {}

  /// What does not exist is passed over.
  void add(const Path& named, Grant::Access access) { add(named, real_path(named), access); }
  /// For a path that an app may have had a hand in. One that has become a link by now gets no rule.
  void add(const Path& named, const Path& real, Grant::Access access) {
    if (real.empty()) return;
    const Path normal = named.lexically_normal();
    all.push_back({real, normal.has_filename() ? normal : normal.parent_path(), access});
  }

  void add_all_but(const Path& named, std::span<const Path> secrets, Grant::Access access) {
    const Path real = real_path(named);
    if (real.empty() || is_closed(real)) return;
    for (const Path& part : all_but(real, secrets)) add(named / part.lexically_relative(real), part, access);
  }

  [[nodiscard]] bool is_closed(const Path& real) const {
    return std::ranges::any_of(closed_, [&](const Path& secret) { return lies_within(real, secret); });
  }

  std::vector<Grant> all;

 private:
  std::vector<Path> closed_;
};

void add_devices(GrantList& list) {
  // CUDA does not start unless it can name its threads there. Landlock still bars other processes' memory and
  // files.
  list.add("/proc", Grant::Access::kUse);
  list.add("/dev/tty", Grant::Access::kUse);  // An app has none but one that it has made itself.
  for (const Path& device : list_folder("/dev")) {
    const auto names = [name = device.filename().native()](const char* prefix) {
      return name.starts_with(prefix);
    };
    if (std::ranges::any_of(kDevicePrefixes, names)) list.add(device, Grant::Access::kUse);
  }
}

}  // namespace

Grants grants_for(const Launch& launch, const RunnerSettings& settings) {
  using enum Grant::Access;
  const Confinement& own = *launch.job.confinement;
  const std::vector<Path> closed = client_secrets(settings.data_dir);
  const std::vector<Path> secrets = closed_to_apps(settings.data_dir);

  GrantList list{settings.data_dir};
  for (const Path& path : {launch.slot, own.project_dir, cache_folder(launch, settings.data_dir)})
    list.add(path, kOwn);
  add_devices(list);
  // Anyone may have put a link in its place.
  const Path pipes = pipe_folder(launch);
  if (const Path real = real_path(pipes); real == real_path(pipes.parent_path()) / pipes.filename())
    list.add(pipes, real, kUse);
  for (const Path& path : own.readable) list.add(path, kRead);
  for (const Path& path : own.opened.write) list.add_all_but(path, closed, kOwn);
  for (const Path& path : own.opened.read) list.add_all_but(path, closed, kRead);
  for (const BuildPart& part : parts_of_builds(own.builds)) {
    const auto holds = [&](const Path& secret) { return lies_within(secret, part.real); };
    if (!list.is_closed(part.real) && std::ranges::none_of(secrets, holds))
      list.add(part.named, part.real, kRead);
  }
  std::vector<Path> precious = secrets;
  precious.push_back(real_path(settings.keeper_program));
  for (const Path& root : readable_roots(launch)) {
    list.add_all_but(root, secrets, kRead);
    precious.push_back(real_path(root));
  }

  Grants grants{std::move(list.all)};
  for (const Path& folder : temporary_folders()) {
    if (std::ranges::any_of(precious, [&](const Path& path) { return lies_within(path, folder); }))
      grants.unfit_to_share.push_back(folder);
  }
  return grants;
}

std::vector<Path> temporary_folders() {
  std::vector<Path> folders = real_paths({"/tmp", "/var/tmp", "/dev/shm"});
  folders.erase(std::unique(folders.begin(), folders.end()), folders.end());
  return folders;
}

Path pipe_folder(const Launch& launch) {
  if (!launch.mps_folder.empty() || launch.assignment.cards.empty()) return launch.mps_folder;
  const Path named = inherited("CUDA_MPS_PIPE_DIRECTORY");
  const Path hosts = (named.is_absolute() ? named : Path{"/tmp/nvidia-mps"}) / "control";
  return path_exists(hosts) ? hosts.parent_path() : Path{};
}

Path cache_folder(const Launch& launch, const Path& data_dir) {
  return data_dir / "stoker_cache" / launch.job.confinement->project_dir.filename();
}

std::vector<Path> all_but(const Path& root, std::span<const Path> secrets) {
  if (std::ranges::none_of(secrets, [&](const Path& secret) { return lies_within(secret, root); }))
    return {root};
  if (std::ranges::count(secrets, root) > 0) return {};
  std::vector<Path> parts;
  for (const Path& entry : list_folder(root)) {
    // A link may lead anywhere. Its target is allowed, or not, under its own name.
    std::error_code error;
    if (!std::filesystem::is_symlink(entry, error))
      std::ranges::move(all_but(entry, secrets), std::back_inserter(parts));
  }
  return parts;
}

}  // namespace stoker::client
