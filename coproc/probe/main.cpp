// stoker-probe: asks one driver one question and writes the answer to descriptor 3. To watch it by hand:
//
//     stoker-probe cuda libcuda.so.1 3>&1
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <span>
#include <thread>

#include "base/text.h"
#include "coproc/icd.h"
#include "coproc/probe/nvml_events.h"
#include "coproc/probe/probes.h"
#include "coproc/probe_process.h"
#include "coproc/sysfs.h"
#include "coproc/wire.h"

namespace stoker::coproc {
namespace {

void send_answer(std::string_view text) {
  while (!text.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(::write(kProbeSocket, text.data(), text.size()));
    if (size <= 0) ::_exit(1);
    text.remove_prefix(size);
  }
}

void prepare_for_bad_drivers() {
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  std::signal(SIGSEGV, SIG_DFL);
  ::fcntl(kProbeSocket, F_SETFD, FD_CLOEXEC);  // Drivers start helpers.
  // The client may die while a driver holds the main thread.
  std::thread{[] {
    pollfd client{.fd = kProbeSocket, .events = POLLRDHUP};
    TEMP_FAILURE_RETRY(::poll(&client, 1, -1));
    ::_exit(1);
  }}.detach();
}

/// Answers each byte from the client with a line. A card is "ID=UUID" for NVML, or "ID=BYTES=ADDRESS" for
/// sysfs.
void serve_readings(std::span<const std::string> cards) {
  Report ignored;
  std::optional<Driver> nvidia;
  SysfsSensors sensors;
  for (char request = 0; TEMP_FAILURE_RETRY(::read(kProbeSocket, &request, 1)) == 1;) {
    const Seconds now = std::chrono::steady_clock::now().time_since_epoch();
    std::vector<Reading> readings;
    for (const std::string& card : cards) {
      const auto parts = split(card, '=');
      const auto address = parse_pci_address(parts.back());
      if (!address && !nvidia &&
          !STOKER_CALL(nvidia.emplace("libnvidia-ml.so.1", ignored), nvml, nvmlInit_v2))
        nvidia.reset();
      if (!address && !nvidia) continue;
      const Bytes memory{parts.size() > 2 ? parse_integer(parts[1]).value_or(0) : 0};
      Reading reading =
          address ? sensors.read(*address, now, memory) : read_nvml(*nvidia, std::string{parts.back()});
      if (reading == Reading{}) continue;
      reading.device = parse_device_id(parts.front()).value_or(DeviceId{});
      readings.push_back(std::move(reading));
    }
    send_answer(encode(readings));
  }
}

/// NVML has no descriptor to wait on beside the socket, but a signal ends its wait. It is sent until the
/// request has been read, since one may come just before the wait.
void interrupt_on_requests() {
  struct sigaction nothing {};
  nothing.sa_handler = [](int) {};
  nothing.sa_flags = SA_RESTART;
  ::sigaction(SIGUSR1, &nothing, nullptr);
  ::sigaddset(&nothing.sa_mask, SIGUSR1);
  ::pthread_sigmask(SIG_UNBLOCK, &nothing.sa_mask, nullptr);
  std::thread{[listener = ::pthread_self()] {
    for (pollfd client{.fd = kProbeSocket, .events = POLLIN};
         TEMP_FAILURE_RETRY(::poll(&client, 1, -1)) > 0;) {
      ::pthread_kill(listener, SIGUSR1);
      std::this_thread::sleep_for(std::chrono::milliseconds{20});
    }
  }}.detach();
}

/// Tells of events as they come. Each byte from the client asks for all that has happened until then.
void serve_events(std::span<const std::string> uuids) {
  constexpr unsigned kMillisecondsToWait =
      8000;  // Within the client's patience, should a driver sleep through the signal.
  Report ignored;
  const Driver driver{"libnvidia-ml.so.1", ignored};
  if (!STOKER_CALL(driver, nvml, nvmlInit_v2)) return;
  NvmlEvents cards{driver};
  send_answer(encode(cards.listen_to(uuids)));
  interrupt_on_requests();
  for (;;) {
    EventNews news;
    cards.take_events(kMillisecondsToWait, news.events);
    std::array<char, 256> requests{};
    const ssize_t asked =
        ::recv(kProbeSocket, requests.data(), requests.size(), cards.listens() ? MSG_DONTWAIT : 0);
    if (asked == 0 || (asked < 0 && errno != EAGAIN && errno != EINTR)) return;
    if (asked > 0) {
      news.answered = static_cast<int>(asked);
      cards.take_events(0, news.events);
      cards.ask_cards(news.events);
    }
    if (asked > 0 || !news.events.empty()) send_answer(encode(news));
  }
}

std::optional<Report> answer(const std::vector<std::string>& words) {
  const auto is = [&](std::string_view verb, std::size_t arguments) {
    return words.size() > arguments && words[0] == verb;
  };
  // A MIG slice may stand in place of a device's number, and is then the only device.
  const auto number = [&](std::size_t i) {
    if (words[i].starts_with("MIG-")) ::setenv("CUDA_VISIBLE_DEVICES", words[i].c_str(), 1);
    return static_cast<int>(parse_integer(words[i]).value_or(0));
  };
  // After an ICD's other arguments may come a mask for its devices.
  const auto mask_at = [&](std::size_t i) {
    if (i < words.size() && !words[i].empty()) ::setenv(kAffinityMask, words[i].c_str(), 1);
  };
  if (is("cuda", 1)) return probe_cuda(words[1]);
  if (is("nvml", 1)) return probe_nvml(words[1]);
  if (is("opencl", 1)) {
    mask_at(2);
    return probe_icd(words[1]);
  }
  if (is("loader", 1)) return probe_loader(words[1]);
  if (is("host", 0)) return probe_host();
  const bool with_kernel = words[0].ends_with("-kernel");
  if (is("cuda-context", 1) || is("cuda-kernel", 1)) return try_cuda(number(1), with_kernel);
  if (is("opencl-context", 3) || is("opencl-kernel", 3)) {
    mask_at(4);
    return try_opencl(words[1], number(2), number(3), with_kernel);
  }
  return std::nullopt;
}

int run_probe(const std::vector<std::string>& words) {
  if (words.empty() || ::fcntl(kProbeSocket, F_GETFD) < 0) {
    fmt::print(stderr, "stoker-probe is Stoker's own helper; run `stoker devices` instead.\n");
    return 2;
  }
  prepare_for_bad_drivers();
  if (words.front() == "readings") {
    serve_readings(std::span{words}.subspan(1));
    return 0;
  }
  if (words.front() == "events") {
    serve_events(std::span{words}.subspan(1));
    return 0;
  }
  if (words.front() == "parking") {
    const auto order = decode_parking_order(words.back());
    if (order) send_answer(encode(carry_out(*order)));
    return order ? 0 : 2;
  }
  const auto report = answer(words);
  if (report) send_answer(encode(*report));
  return report ? 0 : 2;
}

}  // namespace
}  // namespace stoker::coproc

int main(int argc, char** argv) {
  // Drivers' exit handlers are slow, and some crash.
  ::_exit(stoker::coproc::run_probe({argv + 1, argv + argc}));
}
