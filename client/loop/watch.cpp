#include "client/loop/watch.h"

#include <uv.h>

namespace stoker::client {

/// Freed by libuv's close callback, a turn after its Watch ends, so a callback may end its own watch.
struct WatchState {
  uv_any_handle native{};
  std::function<void(Readiness)> callback;
};

namespace {

WatchState* new_state(std::function<void(Readiness)> callback) {
  auto* state = new WatchState{.callback = std::move(callback)};
  state->native.handle.data = state;
  return state;
}

void notify(void* state, Readiness ready = {}) { static_cast<WatchState*>(state)->callback(ready); }

}  // namespace

void CloseWatch::operator()(WatchState* state) const noexcept {
  uv_close(&state->native.handle, [](uv_handle_t* handle) { delete static_cast<WatchState*>(handle->data); });
}

Watch watch_fd(Loop& loop, int fd, Readiness wanted, std::function<void(Readiness)> callback) {
  Watch watch{new_state(std::move(callback))};
  if (uv_poll_init(loop.native(), &watch->native.poll, fd) != 0) std::abort();
  change_fd_watch(watch, wanted);
  return watch;
}

void change_fd_watch(const Watch& watch, Readiness wanted) {
  const int events = (wanted.read ? UV_READABLE : 0) | (wanted.write ? UV_WRITABLE : 0);
  uv_poll_start(&watch->native.poll, events, [](uv_poll_t* poll, int status, int ready) {
    // After a failure, the owner's next read or write tells it the cause.
    notify(poll->data, {status < 0 || (ready & UV_READABLE) != 0, status < 0 || (ready & UV_WRITABLE) != 0});
  });
}

Watch watch_signal(Loop& loop, int signal, std::function<void()> callback) {
  Watch watch{new_state([callback = std::move(callback)](Readiness) { callback(); })};
  uv_signal_init(loop.native(), &watch->native.signal);
  uv_signal_start(
      &watch->native.signal, [](uv_signal_t* own, int /*number*/) { notify(own->data); }, signal);
  return watch;
}

Watch watch_path(Loop& loop, const Path& path, std::function<void()> callback) {
  Watch watch{new_state([callback = std::move(callback)](Readiness) { callback(); })};
  uv_fs_event_init(loop.native(), &watch->native.fs_event);
  const auto on_event = [](uv_fs_event_t* own, const char* /*name*/, int /*events*/, int /*status*/) {
    notify(own->data);
  };
  if (uv_fs_event_start(&watch->native.fs_event, on_event, path.c_str(), 0) != 0) watch.reset();
  return watch;
}

}  // namespace stoker::client
