#include "base/app_reach.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/beneath.h"

namespace stoker {
namespace {

constexpr Bytes kLargestSettingsFile = mib(1);

Path folder_holding(const Path& file) {
  std::error_code error;
  return std::filesystem::absolute(file, error).lexically_normal().parent_path();
}

bool every_app_may_read(const Path& real, const Path& data_dir) {
  const auto holds = [&](const Path& folder) { return lies_within(real, folder); };
  return std::ranges::any_of(system_folders(), holds) &&
         std::ranges::none_of(closed_to_apps(data_dir), holds);
}

}  // namespace

std::span<const char* const> system_folders() {
  // The last is often a link into /run.
  static constexpr std::array kFolders{"/bin",
                                       "/cvmfs",
                                       "/etc",
                                       "/gnu",
                                       "/lib",
                                       "/lib32",
                                       "/lib64",
                                       "/nix",
                                       "/opt",
                                       "/run/nvidia",
                                       "/run/opengl-driver",
                                       "/run/systemd/resolve",
                                       "/sbin",
                                       "/snap",
                                       "/sys",
                                       "/usr",
                                       "/etc/resolv.conf"};
  return kFolders;
}

std::vector<Path> client_secrets(const Path& data_dir) {
  // Debian's BOINC keeps the password in /etc, and links to it.
  return real_paths(
      {data_dir, data_dir / "gui_rpc_auth.cfg", data_dir / "acct_mgr_login.xml", "/etc/boinc-client"});
}

std::vector<Path> closed_to_apps(const Path& data_dir) {
  const char* home = std::getenv("HOME");
  std::vector<Path> closed = real_paths({"/home", "/root", home != nullptr ? home : ""});
  std::ranges::move(client_secrets(data_dir), std::back_inserter(closed));
  return closed;
}

bool app_can_replace(const Path& file) {
  return (file.filename() == "app_config.xml" || file.filename() == "app_info.xml") &&
         folder_holding(file).parent_path().filename() == "projects";
}

bool is_debris(const Path& file) {
  struct stat status {};
  return ::stat(file.c_str(), &status) == 0 &&
         (!S_ISREG(status.st_mode) || Bytes{status.st_size} > kLargestSettingsFile);
}

Result<std::string> read_settings_file(const Path& file) {
  if (!app_can_replace(file)) return read_file(file);
  std::error_code error;
  const Path real = std::filesystem::canonical(file, error);
  if (error) return fail_code(error, "read", file.native());
  if (is_debris(real)) return fail("it is not a plain file of at most {}", to_string(kLargestSettingsFile));
  const Path folder = folder_holding(file);
  Path root = real_path(folder);
  if (root.empty() || !lies_within(real, root)) {
    if (!every_app_may_read(real, folder.parent_path().parent_path()))
      return fail("it is a link that an app may have made, and leads out of an app's reach");
    root = "/";
  }
  // Whatever has been put in its way since then is refused here.
  const Path name = real.lexically_relative(root);
  const Bytes size = std::min(size_beneath(root, name).value_or(Bytes{}), kLargestSettingsFile);
  return read_beneath(root, name, static_cast<std::size_t>(size.count));
}

const char* mend_for_unread(const Path& file) {
  return app_can_replace(file) ? "put a readable file in its place, or a link to one in /etc, /opt or /usr"
                               : "make it readable";
}

bool lies_within(const Path& path, const Path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

Path real_path(const Path& path) {
  std::error_code error;
  return std::filesystem::canonical(path, error);
}

std::vector<Path> real_paths(std::initializer_list<Path> paths) {
  std::vector<Path> reals;
  for (const Path& path : paths) {
    if (Path real = real_path(path); real.has_relative_path()) reals.push_back(std::move(real));
  }
  return reals;
}

}  // namespace stoker
