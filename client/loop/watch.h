// Callbacks for descriptors, signals and files. Each lasts as long as its Watch.
#pragma once

#include <functional>
#include <memory>

#include "base/files.h"
#include "client/loop/loop.h"

namespace stoker::client {

struct WatchState;
struct CloseWatch {
  void operator()(WatchState* state) const noexcept;
};
using Watch = std::unique_ptr<WatchState, CloseWatch>;

struct Readiness {
  bool read = false;
  bool write = false;
};

/// Calls back while `fd` is ready as `wanted`, or has failed. Makes it non-blocking. A descriptor has one
/// watch at a time, which must end before the descriptor is closed.
[[nodiscard]] Watch watch_fd(Loop& loop, int fd, Readiness wanted, std::function<void(Readiness)> callback);
void change_fd_watch(const Watch& watch, Readiness wanted);

[[nodiscard]] Watch watch_signal(Loop& loop, int signal, std::function<void()> callback);

/// Calls back when a file is written, or a folder's entries change. Null if the kernel refuses.
[[nodiscard]] Watch watch_path(Loop& loop, const Path& path, std::function<void()> callback);

}  // namespace stoker::client
