// The daemon's log: lines on stdout, and the latest ones in memory for whoever asks over RPC.
#pragma once

#include <deque>

#include "base/log.h"
#include "client/loop/outlet.h"

namespace stoker::client {

class Journal {
 public:
  struct Message {
    int number = 0;  ///< Counts from 1.
    Time time;
    LogEntry entry;
  };

  explicit Journal(Loop& loop) : loop_(loop), out_(loop, stdout) {}

  [[nodiscard]] Log log() {
    return Log{[this](const LogEntry& entry) { add(entry); }};
  }
  [[nodiscard]] const std::deque<Message>& messages() const { return messages_; }

  /// `copy` gets the lines so far, and each new one before it goes to stdout.
  void copy_to(std::function<void(std::string_view line)> copy);

 private:
  void add(LogEntry entry);

  const Loop& loop_;
  Outlet out_;
  std::deque<Message> messages_;
  std::function<void(std::string_view)> copy_ = [](std::string_view) {};
};

}  // namespace stoker::client
