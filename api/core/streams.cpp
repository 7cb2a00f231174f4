#include "api/core/streams.h"

#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

#include <iostream>
#include <map>

#include "api/core/filebufs.h"
#include "api/support/error.h"

// glibc's list of open streams, which is part of its ABI but of none of its headers.
extern "C" {
extern std::FILE* _IO_list_all;
void _IO_list_lock();
void _IO_list_unlock();
}

namespace stoker::api {
namespace {

struct AllStreamsLock {
  AllStreamsLock() { _IO_list_lock(); }
  AllStreamsLock(const AllStreamsLock&) = delete;
  AllStreamsLock& operator=(const AllStreamsLock&) = delete;
  ~AllStreamsLock() { _IO_list_unlock(); }
};

struct Unbuffered {
  int fd;
  ino_t inode;
};

/// Returns the files that C has never written to, as is so for those of C++. fflush(NULL) would also wait for
/// a thread that is reading, perhaps for ever.
std::map<std::FILE*, Unbuffered> flush_c_streams() {
  std::map<std::FILE*, Unbuffered> unbuffered;
  const AllStreamsLock lock;
  int error = 0;
  for (std::FILE* file = _IO_list_all; file != nullptr; file = file->_chain) {
    struct stat status {};
    if (__fwritable(file) == 0 || fstat(file->_fileno, &status) != 0) continue;
    if (S_ISREG(status.st_mode)) {
      if (__fpending(file) > 0 && std::fflush(file) != 0) error = errno;
      if (__fbufsize(file) == 0 && file->_fileno > STDERR_FILENO) {
        unbuffered[file] = {file->_fileno, status.st_ino};
      }
    } else if (__fpending(file) > 0) {
      std::fflush(file);
    }
  }
  errno = error;
  if (error != 0) throw_errno("write", "the app's output");
  return unbuffered;
}

}  // namespace

void flush_standard_streams() {
  std::cout.flush();
  std::clog.flush();
  std::wcout.flush();
  std::wclog.flush();
}

std::vector<Unwritten> Streams::drain() {
  flush_standard_streams();
  const auto unbuffered = flush_c_streams();
  std::set<std::FILE*> wanted;
  for (const auto& [file, opened] : unbuffered) {
    if (!ownerless_.contains({file, opened.inode})) wanted.insert(file);
  }
  auto held = read_filebufs(wanted);
  std::vector<Unwritten> unwritten;
  for (std::FILE* file : wanted) {
    const Unbuffered& opened = unbuffered.at(file);
    if (const auto found = held.find(file); found == held.end()) {
      ownerless_.emplace(file, opened.inode);
    } else if (!found->second.empty()) {
      unwritten.push_back({opened.fd, std::move(found->second)});
    }
  }
  return unwritten;
}

void Streams::write_out() noexcept {
  const stoker_status status = guard([&] {
    for (const Unwritten& rest : drain()) {
      if (write(rest.fd, rest.bytes.data(), rest.bytes.size()) < 0) throw_errno("write", "the app's output");
    }
  });
  if (status != STOKER_OK) warn(stoker_last_error());
}

}  // namespace stoker::api
