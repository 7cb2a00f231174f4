#include "client/host/readings.h"

#include <sys/socket.h>

#include <algorithm>

#include "client/loop/lifeline.h"
#include "client/loop/watch.h"
#include "coproc/wire.h"

namespace stoker::client {
namespace {

constexpr Seconds kReadEvery{2};
constexpr Seconds kReadHurriedEvery{0.25};
constexpr Seconds kRestartProbeAfter{10};

}  // namespace

/// One probe, asked for a line at a time and replaced when it dies or stalls.
class LiveReadings::Feed {
 public:
  Feed(LiveReadings& owner, std::vector<std::string> arguments)
      : owner_(owner),
        arguments_(std::move(arguments)),
        timer_(owner.loop_, [this] { waiting_ ? give_up() : ask(); }) {
    timer_.start();
  }

  [[nodiscard]] const std::vector<coproc::Reading>& latest() const { return latest_; }
  [[nodiscard]] bool heard() const { return heard_; }

  void hurry() {
    if (probe_ && !waiting_) timer_.start();
  }

 private:
  void ask() {
    if (!probe_) {
      probe_.emplace(owner_.options_, arguments_);
      if (probe_->socket() < 0) return wait_out(probe_->start_error());
      watch_ = watch_fd(owner_.loop_, probe_->socket(), {.read = true}, [this](Readiness) { receive(); });
    }
    if (::send(probe_->socket(), "\n", 1, MSG_NOSIGNAL | MSG_DONTWAIT) != 1) return give_up();
    waiting_ = true;
    timer_.start(owner_.options_.time_limit);
  }

  void receive() {
    const auto line = probe_->read_line();
    if (line && !*line) return;
    auto readings = line ? coproc::decode_readings(**line) : fail(line.error());
    if (!readings) return give_up();
    publish(std::move(*readings), owner_.hurried_ ? kReadHurriedEvery : kReadEvery);
  }

  void wait_out(const Error& shortage) {
    owner_.shortages_.wait(shortage, lifeline_.guard([this] { ask(); }));
    probe_.reset();
  }

  void give_up() {
    watch_.reset();
    probe_.reset();
    publish({}, kRestartProbeAfter);
  }

  /// May destroy this feed.
  void publish(std::vector<coproc::Reading> readings, Seconds next) {
    latest_ = std::move(readings);
    waiting_ = false;
    heard_ = true;
    timer_.start(next);
    owner_.tell();
  }

  LiveReadings& owner_;
  std::vector<std::string> arguments_;
  Timer timer_;
  std::optional<coproc::ProbeProcess> probe_;
  Watch watch_;
  bool waiting_ = false;
  bool heard_ = false;
  std::vector<coproc::Reading> latest_;
  Lifeline lifeline_;
};

LiveReadings::LiveReadings(Loop& loop, Shortages& shortages, Callback callback, coproc::ProbeOptions options)
    : loop_(loop), shortages_(shortages), callback_(std::move(callback)), options_(std::move(options)) {}

LiveReadings::~LiveReadings() = default;

void LiveReadings::set_devices(const std::vector<coproc::Device>& devices) {
  Requests requests{{"readings"}, {"readings"}};
  for (const coproc::Device& device : devices) {
    if (device.uuid.starts_with("GPU-") || device.uuid.starts_with("MIG-")) {
      requests.front().push_back(fmt::format("{}={}", to_string(device.id), device.uuid));
    } else if (device.pci) {
      requests.back().push_back(
          fmt::format("{}={}={}", to_string(device.id), device.memory.count, to_string(*device.pci)));
    }
  }
  std::erase_if(requests, [](const auto& arguments) { return arguments.size() == 1; });
  if (std::exchange(requests_, requests) != requests) restart();
}

void LiveReadings::set_wanted(bool wanted) {
  if (std::exchange(wanted_, wanted) != wanted) restart();
}

void LiveReadings::set_hurried(bool hurried) {
  if (std::exchange(hurried_, hurried) || !hurried) return;
  for (const auto& feed : feeds_) feed->hurry();
}

bool LiveReadings::has_heard_all() const {
  return std::ranges::all_of(feeds_, [](const auto& feed) { return feed->heard(); });
}

void LiveReadings::restart() {
  feeds_.clear();
  if (!wanted_) return;
  for (const auto& arguments : requests_) feeds_.push_back(std::make_unique<Feed>(*this, arguments));
}

void LiveReadings::tell() {
  std::vector<coproc::Reading> all;
  for (const auto& feed : feeds_) all.insert(all.end(), feed->latest().begin(), feed->latest().end());
  Callback{callback_}(all);
}

}  // namespace stoker::client
