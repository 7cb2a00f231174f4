#include "client/cli/progress.h"

#include <sys/ioctl.h>

#include <algorithm>
#include "base/printable.h"

namespace stoker::client {
namespace {

constexpr Seconds kRedraw{0.25};

std::string clear_line() { return own_controls("\r\x1b[K"); }

std::size_t terminal_width(int descriptor) {
  winsize size{};
  return ::ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressDisplay::ProgressDisplay(Loop& loop, std::function<Running()> running, const RunTally& tally,
                                 Outlet& outlet)
    : loop_(loop),
      running_(std::move(running)),
      tally_(tally),
      outlet_(outlet),
      terminal_(::isatty(outlet.descriptor()) != 0),
      timer_(loop, [this] { draw(); }),
      began_(loop.uptime()) {
  if (terminal_) timer_.start(kRedraw);
}

void ProgressDisplay::say(Outlet& outlet, std::string_view line) {
  outlet.write(fmt::format("{}{}\n", ::isatty(outlet.descriptor()) != 0 ? clear_line() : "", line));
}

void ProgressDisplay::task_ended(const LocalResult& result) {
  const Outcome& outcome = result.outcome;
  const bool failed = outcome.kind != Outcome::Kind::kSucceeded;
  if (terminal_ && !failed) return;
  say(outlet_,
      fmt::format("[{}/{}] {}: {}", tally_.ended(), tally_.admitted.queued, one_line(result.name),
                  failed ? "failed, " + one_line(outcome.message)
                         : fmt::format("done in {} on {}", to_string(outcome.run_time), outcome.ran_on)));
}

void ProgressDisplay::close() {
  timer_.stop();
  if (terminal_) outlet_.write(clear_line());
  outlet_.drain();
}

void ProgressDisplay::draw() {
  timer_.start(kRedraw);
  const auto [running, done] = running_();
  const auto total = static_cast<double>(tally_.admitted.queued);
  const double now = (static_cast<double>(tally_.ended()) + done) / std::max(total, 1.0);
  if (!time_left_)
    time_left_.emplace(began_, std::max(0.0, now * total - static_cast<double>(tally_.ended())), total);
  time_left_->note(loop_.uptime(), now * total, static_cast<double>(running));
  fraction_ = std::clamp(now, fraction_, 1.0);

  std::string text =
      fmt::format(" {:3.0f}%  {}/{} tasks", 100 * fraction_, tally_.ended(), tally_.admitted.queued);
  if (!tally_.failures.empty()) text += fmt::format(", {} failed", tally_.failures.size());
  if (const auto end = time_left_->end(); end > loop_.uptime())
    text += fmt::format(", about {} left", to_string(*end - loop_.uptime()));
  if (running > 1) text += fmt::format(", {} at once", running);
  const std::size_t columns = terminal_width(outlet_.descriptor()) - 1;
  const std::size_t width = std::min<std::size_t>(30, columns / 4);
  const std::string filled(static_cast<std::size_t>(fraction_ * static_cast<double>(width)), '#');
  const std::string line = fmt::format("[{:.<{}}]{}", filled, width, text);
  if (!outlet_.is_behind()) outlet_.write(clear_line() + line.substr(0, columns));
}

}  // namespace stoker::client
