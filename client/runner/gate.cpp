#include "client/runner/gate.h"

#include <sys/socket.h>

#include <array>

namespace stoker::client {

void Gate::attach(UniqueFd socket) {
  socket_ = std::move(socket);
  if (socket_) watch_ = watch_fd(loop_, socket_.get(), {.read = true}, [this](Readiness) { read(); });
}

void Gate::open() {
  open_ = true;
  let_through();
}

void Gate::revoke() { ::shutdown(socket_.get(), SHUT_WR); }

void Gate::wake() { say("wake"); }

void Gate::let_through() {
  if (!open_ || !waiting_) return;
  waiting_ = false;
  say("go");
  events_.passed();
}

void Gate::say(std::string_view word) { ::send(socket_.get(), word.data(), word.size(), MSG_NOSIGNAL); }

void Gate::read() {
  // An app that floods the socket gets no more than this in one turn of the loop.
  for (int turn = 0; turn < 64 && watch_; ++turn) {
    // A message stays in the socket until it is answered, so a crash in between leaves it to the next client.
    std::array<char, 1024> packet;
    const ssize_t size = ::recv(socket_.get(), packet.data(), packet.size(), MSG_PEEK);
    // ECONNRESET only says that the app left a `wake` unread. Its own last words are still to come.
    if (size < 0 && errno == ECONNRESET) continue;
    if (size < 0) return;
    if (size == 0) return watch_.reset();
    const std::string_view message{packet.data(), static_cast<std::size_t>(size)};
    in_use_ = true;
    if (message == "acquire") {
      waiting_ = true;
      let_through();
      events_.reached();
    } else if (message == "release" && open_) {
      events_.released();
    } else if (message.starts_with("status ")) {
      events_.status(message);
    }
    while (::recv(socket_.get(), packet.data(), 1, 0) < 0 && errno == ECONNRESET) {
    }
  }
}

}  // namespace stoker::client
