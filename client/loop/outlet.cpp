#include "client/loop/outlet.h"

#include <fmt/format.h>
#include <poll.h>

#include <climits>
#include <utility>

#include "base/text.h"

namespace stoker::client {
namespace {

constexpr Seconds kBetweenOutletTries{0.1};
constexpr int kLastPatienceMs = 1000;

/// Also if it has failed, since a write then returns at once.
bool has_room(std::FILE* stream, int patience_ms) {
  pollfd wanted{.fd = ::fileno(stream), .events = POLLOUT};
  return TEMP_FAILURE_RETRY(::poll(&wanted, 1, patience_ms)) != 0;
}

}  // namespace

Outlet::Outlet(Loop& loop, std::FILE* stream) : stream_(stream), retry_(loop, [this] { pass_on(0); }) {}

Outlet::~Outlet() { pass_on(kLastPatienceMs); }

void Outlet::write(std::string line) {
  bytes_waiting_ += line.size();
  waiting_.push_back(std::move(line));
  pass_on(0);
  for (; bytes_waiting_ > kMostBytesWaiting; waiting_.pop_front()) {
    bytes_waiting_ -= waiting_.front().size();
    ++lines_dropped_;
  }
}

void Outlet::pass_on(int patience_ms) {
  while (!waiting_.empty()) {
    if (!has_room(stream_, patience_ms)) return retry_.start(kBetweenOutletTries);
    std::string text;
    if (lines_dropped_ > 0) {
      text = fmt::format("({} dropped here, while nothing read this output)\n",
                         count_of(std::exchange(lines_dropped_, 0), "line"));
    } else {
      text = waiting_.front().substr(0, PIPE_BUF);  // A pipe that has room has no more for certain.
      bytes_waiting_ -= text.size();
      if (waiting_.front().erase(0, text.size()).empty()) waiting_.pop_front();
    }
    std::fwrite(text.data(), 1, text.size(), stream_);
    std::fflush(stream_);
  }
}

}  // namespace stoker::client
