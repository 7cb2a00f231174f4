// Lines for a stream whose reader may stop: a pager, a terminal after Ctrl-S, a stuck collector of logs. They
// wait here, and the loop goes on. Making the descriptor non-blocking was turned down, since the shell and
// other programs share that flag.
#pragma once

#include <cstdio>
#include <deque>
#include <string>

#include "client/loop/loop.h"

namespace stoker::client {

class Outlet {
 public:
  /// Past this, the oldest lines go, and one in their place says so.
  static constexpr std::size_t kMostBytesWaiting = 1 << 20;

  Outlet(Loop& loop, std::FILE* stream);
  /// Gives a reader that is only slow its time.
  ~Outlet();

  /// It adds no newline.
  void write(std::string line);
  /// Waits until the reader has taken them all.
  void drain() { pass_on(-1); }
  [[nodiscard]] bool is_behind() const { return !waiting_.empty(); }
  [[nodiscard]] int descriptor() const { return ::fileno(stream_); }

 private:
  void pass_on(int patience_ms);

  std::FILE* stream_;
  std::deque<std::string> waiting_;
  std::size_t bytes_waiting_ = 0;
  std::size_t lines_dropped_ = 0;
  Timer retry_;
};

}  // namespace stoker::client
