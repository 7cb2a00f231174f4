// The two lines to the client: BOINC's channels in shared memory, and Stoker's gate (docs/app-protocol.md).
// Either may be absent, and then says nothing and takes nothing. Both last as long as the process.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "api/support/files.h"

namespace stoker::api {

enum class Channel { kControl = 0, kHeartbeat = 4, kStatus = 5, kFilesUp = 6, kFilesDown = 7 };

class Channels {
 public:
  Channels() = default;
  /// A `key` of -1 means the slot's boinc_mmap_file; any other is a System V key.
  Channels(const Path& slot, int key);

  [[nodiscard]] bool attached() const { return memory_ != nullptr; }
  /// Empty if there is no message.
  std::string take(Channel channel);
  /// False if the client has not yet taken the last message.
  bool put(Channel channel, std::string_view text);

 private:
  char* memory_ = nullptr;
};

class Gate {
 public:
  /// Takes the descriptor that STOKER_GATE_FD names, and keeps it from the app's children.
  [[nodiscard]] static Gate inherit();

  [[nodiscard]] bool present() const { return fd_ >= 0; }
  void send(std::string_view message) const;
  /// The next message; an empty one if none came in time; nothing at end of file.
  [[nodiscard]] std::optional<std::string> receive(std::chrono::milliseconds patience) const;

 private:
  int fd_ = -1;
};

}  // namespace stoker::api
