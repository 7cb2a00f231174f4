#include "client/store/lock.h"

#include <fcntl.h>

namespace stoker::client {

Result<UniqueFd> lock_data_dir(const Path& data_dir) {
  STOKER_TRY(make_folders(data_dir));
  auto file = open_file(data_dir / "lockfile", O_WRONLY | O_CREAT, 0644);
  STOKER_TRY(file);
  struct flock whole {
    .l_type = F_WRLCK, .l_whence = SEEK_SET
  };
  if (::fcntl(file->get(), F_SETLK, &whole) == 0) return file;
  if (errno != EAGAIN && errno != EACCES) return fail_errno("lock", data_dir.native());
  ::fcntl(file->get(), F_GETLK, &whole);
  return fail("another client (process {}) is working in {}; stop it first, or choose another folder",
              whole.l_pid, data_dir.native());
}

}  // namespace stoker::client
