// The output that the app has written and the kernel has not yet seen.
//
// C's streams can all be flushed. Nothing lists C++'s file streams, but libstdc++ opens a FILE for each, and
// the std::filebuf that owns such a FILE can be found in the process's memory. It is only read, never called,
// since another thread may be using it. Unwinding the stack at a stop was turned down: it does nothing for an
// app that is killed, and aborts one that has a thread.
#pragma once

#include <sys/types.h>

#include <cstdio>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace stoker::api {

/// What a C++ file stream will write next.
struct Unwritten {
  int fd;
  std::string bytes;
};

/// std::cout and its like, for an app that has untied them from C's streams.
void flush_standard_streams();

class Streams {
 public:
  /// Flushes what can be flushed, and returns the rest. Throws if a file takes no more.
  [[nodiscard]] std::vector<Unwritten> drain();
  /// For a process that is about to exit without destructors.
  void write_out() noexcept;

 private:
  std::set<std::pair<std::FILE*, ino_t>> ownerless_;  ///< Searched for in vain, and so C's own.
};

}  // namespace stoker::api
