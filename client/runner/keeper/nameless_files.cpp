#include "client/runner/keeper/nameless_files.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>

namespace stoker::client::keeper {

void NamelessFiles::serve_from(const char* folder) {
  // With O_EXCL the file can never be given a name. The filter forbids nothing, so it need not be watertight.
  constexpr std::uint32_t kNameless = O_TMPFILE | O_EXCL;
  constexpr std::uint32_t kFlagsAt = offsetof(seccomp_data, args) + 2 * sizeof(std::uint64_t);
  std::array<sock_filter, 7> rules{
      {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 4), BPF_STMT(BPF_LD | BPF_W | BPF_ABS, kFlagsAt),
       BPF_STMT(BPF_ALU | BPF_AND | BPF_K, kNameless), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kNameless, 0, 1),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{rules.size(), rules.data()};
  folder_ = ::open(folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder_ < 0 || ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return;
  // Without the second flag, older kernels slow the app down with a defence against speculation.
  requests_ =
      static_cast<int>(::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                 SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter));
}

void NamelessFiles::answer() const {
  seccomp_notif request{};
  if (::ioctl(requests_, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0) return;
  const auto flags = static_cast<int>(request.data.args[2]);
  // The keeper is under the filter too, and so must leave O_EXCL out.
  const int file = ::openat(folder_, ".", O_TMPFILE | (flags & (O_ACCMODE | O_APPEND)), 0600);
  seccomp_notif_addfd gift{.id = request.id,
                           .srcfd = static_cast<std::uint32_t>(file),
                           .newfd_flags = static_cast<std::uint32_t>(flags & O_CLOEXEC)};
  const int given = file < 0 ? -1 : ::ioctl(requests_, SECCOMP_IOCTL_NOTIF_ADDFD, &gift);
  seccomp_notif_resp reply{.id = request.id, .val = given < 0 ? 0 : given, .error = given < 0 ? -errno : 0};
  ::ioctl(requests_, SECCOMP_IOCTL_NOTIF_SEND, &reply);
  if (file >= 0) ::close(file);
}

}  // namespace stoker::client::keeper
